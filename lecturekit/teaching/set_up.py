"""The first cell of a student's notebook, which installs this package where it is missing."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from lecturekit.book_sources import EDITION

WHEEL = f"lecturekit-{version('lecturekit')}-py3-none-any.whl"

# The package is never asked for by its bare name, which on PyPI could be a stranger's.
CODE = """\
# @title Set-up: run this first. It installs lecturekit if that is missing.
SITE = {site}  # the book's address
REPOSITORY = {repository}
WHEEL = {wheel}


def install_lecturekit(*others):
    import importlib.util
    import site
    import subprocess
    import sys
    from pathlib import Path

    needed = ["lecturekit", "ipywidgets", "lark", "matplotlib", *others]
    if all(map(importlib.util.find_spec, needed)):
        return
    beside = [Path(folder, WHEEL).resolve() for folder in (".", "..")]
    places = [path.as_uri() for path in beside if path.is_file()]
    places += [f"{{SITE}}/{edition}/{{WHEEL}}"] if SITE else []
    places += [f"git+{{REPOSITORY}}"] if REPOSITORY else []
    for place in places:
        print("Installing lecturekit, which takes up to a few minutes, from", place)
        pip = [sys.executable, "-m", "pip", "install", f"lecturekit[teaching] @ {{place}}", *others]
        done = subprocess.run(pip, capture_output=True, text=True, errors="replace")
        if done.returncode == 0:
            if site.ENABLE_USER_SITE:  # pip may just have made this folder
                site.addsitedir(site.getusersitepackages())
            importlib.invalidate_caches()
            print("Installed. If a slider is missing, reload this page and run all cells again.")
            return
        print(done.stderr[-2000:])
    raise ImportError(
        f"lecturekit could not be installed. Download {{WHEEL}} from the book's page "
        "'Running the notebooks', put it beside this notebook, and run this cell again."
    )


install_lecturekit({others})"""


def set_up_code(site: str, repository: str = "", others: Sequence[str] = ()) -> str:
    """Code that installs from a wheel nearby, or the site, or the repository, and `others` too."""
    return CODE.format(
        site=json.dumps(site.rstrip("/")),
        repository=json.dumps(repository),
        wheel=json.dumps(WHEEL),
        edition=EDITION,
        others=", ".join(map(json.dumps, others)),
    )


def folded() -> dict[str, Any]:
    """Metadata that folds a cell's code in Jupyter and, with a first line `# @title`, in Colab."""
    return {"cellView": "form", "jupyter": {"source_hidden": True}}
