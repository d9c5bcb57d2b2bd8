"""Workers change nothing, and only a person sees a progress bar."""

import io
import os
import random
import subprocess
import sys
from importlib import import_module

import joblib
import nbformat
import numpy as np
import pytest
from jupyter_client.manager import run_kernel
from nbclient import NotebookClient
from scipy import stats

from lecturekit import models
from lecturekit.simulation import bootstrap, running, simulate

LONG_RUN = """
from lecturekit.simulation import running, simulate
running.PATIENCE = 0
fits = simulate(lambda x: x, lambda rng: rng.random(), reps=7)
"""


def study(n_jobs):
    """Lambdas, failures, and sums long enough for a threaded BLAS to split."""
    runs = [
        simulate(
            lambda x: models.uniform_maximum(x),
            lambda rng: rng.poisson(1, 2) * (rng.random(50_000) @ rng.random(50_000)),
            reps=40,
            rng=0,
            n_jobs=n_jobs,
        ),
        bootstrap(lambda x: models.normal(x), np.arange(15) ** 2, reps=60, rng=0, n_jobs=n_jobs),
    ]
    assert runs[0].failed.any()
    return [[r.params.tobytes(), r.intervals.tobytes(), r.causes, repr(r)] for r in runs]


def workers(n_jobs):
    return set(simulate(lambda _: os.getpid(), lambda rng: None, reps=20, n_jobs=n_jobs)[0])


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_two_workers_give_the_results_of_one(backend):
    alone = study(1)
    with joblib.parallel_config(backend):
        assert study(2) == alone
        assert (os.getpid() in workers(2)) == (backend == "threading")
        with pytest.raises(ZeroDivisionError):
            simulate(lambda x: 1 / 0, lambda rng: None, reps=4, n_jobs=2)


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_sampler_with_its_own_generator_repeats_nothing_on_two_workers(make):
    def study(n_jobs):
        own, buffer = make(1), np.empty(1)

        def sampler(_):
            buffer[0] = own.random()
            return buffer

        return simulate(np.mean, sampler, reps=300, n_jobs=n_jobs)[0]

    assert study(2).tolist() == study(1).tolist() and len(set(study(2))) == 300


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_an_estimator_with_its_own_generator_is_kept_from_the_workers(make):
    def study(n_jobs):
        own = make(1)
        return bootstrap(lambda x: own.random(), [1, 2, 3], reps=300, rng=0, n_jobs=n_jobs)[0]

    with pytest.warns(RuntimeWarning, match="no workers are used"):
        assert study(2).tolist() == study(1).tolist()


def test_a_frozen_distribution_holds_a_generator_too():
    noise = stats.norm()
    with pytest.warns(RuntimeWarning, match="no workers are used"):
        fits = simulate(lambda _: noise.rvs(), lambda rng: None, reps=200, n_jobs=2)
    assert len(set(fits[0])) == 200


def test_a_singular_sample_is_a_failed_fit():
    fits = simulate(
        lambda a: np.linalg.solve([[a]], [1]), lambda rng: rng.integers(2), reps=40, rng=0
    )
    assert 0 < fits.failed.sum() < 40 and "LinAlgError" in repr(fits)


@pytest.mark.slow
def test_dask_gives_the_results_of_one_worker_and_of_two(tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    distributed = import_module("distributed")
    alone, pair = study(1), study(2)
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health pages remain
            local_directory=str(tmp_path),
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config("dask"),
    ):
        assert study(-1) == alone == pair
        assert workers(-1) <= set(client.run(os.getpid).values())


def test_import_loads_none_of_the_libraries_that_run_a_simulation():
    libraries = {"joblib", "threadpoolctl", "tqdm", "dask", "scipy.linalg"}
    code = f"import sys, lecturekit.simulation; print({libraries} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "set()"


@pytest.mark.parametrize(
    ("terminal", "patience", "shown"), [(True, 0, True), (True, 1e6, False), (False, 0, False)]
)
def test_only_a_long_run_in_a_terminal_shows_a_bar(monkeypatch, terminal, patience, shown):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(running, "PATIENCE", patience)
    simulate(lambda x: x, lambda rng: rng.random(), reps=7)
    assert "0/7" in stream.getvalue() if shown else stream.getvalue() == ""


@pytest.mark.slow
def test_a_live_notebook_shows_a_bar():
    messages = []
    with run_kernel() as client:  # JupyterLab, too, allows input
        client.execute_interactive(LONG_RUN, allow_stdin=True, output_hook=messages.append)
    assert any("0/7" in str(m["content"]) for m in messages if m["msg_type"] == "display_data")


@pytest.mark.slow
def test_a_notebook_that_a_build_or_nbval_runs_shows_nothing(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(LONG_RUN)])
    NotebookClient(notebook).execute()
    assert notebook.cells[0].outputs == []
    nbformat.write(notebook, tmp_path / "long.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "long.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout and done.returncode == 0, done.stdout
