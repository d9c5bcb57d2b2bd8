"""CPU time and memory, here and in R, and the check that a faster answer is no worse."""

import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

RUNS = 5
BRIEF, LONG = 0.1, 2  # the seconds that the runs of one side should take, at least and at most


@dataclass(frozen=True)
class Race:
    """Seconds for one piece of work. `target` is the least ratio that we aim for."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None = 1

    @property
    def ratio(self):
        return self.theirs / self.ours


def timed(work, runs=RUNS):
    """The least CPU time of several runs, and the result. Quick work gets more, and slow fewer."""
    times = []
    while sum(times) < (LONG if len(times) < runs else BRIEF):
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return min(times), result


def peak_bytes(work):
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def require(holds, claim):
    if not holds:
        sys.exit(f"The page is unchanged, because it is not true that {claim}.")


def printed(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


@cache
def r_version(package):
    """The version of an R package, or "" if it is not installed."""
    code = f"if (nzchar(system.file(package='{package}'))) cat(format(packageVersion('{package}')))"
    return printed("Rscript", "-e", code) if shutil.which("Rscript") else ""


def timed_in_r(job, *arrays, runs=RUNS):
    """As `timed`, for a job of peers.R. Its arguments and its result are flat arrays."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(i)) for i in range(len(arrays))]
        for array, file in zip(arrays, files, strict=True):
            np.asarray(array, float).tofile(file)
        output = printed("Rscript", Path(__file__).with_name("peers.R"), job, str(runs), *files)
    seconds, *result = map(float, output.split())
    return seconds, np.array(result)
