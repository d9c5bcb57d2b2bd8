"""Write the students' version of a set."""

import copy
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell
from nbgrader.utils import compute_checksum, is_grade, is_solution

from lecturekit.files import write_whole

from ..set_up import folded, set_up_code
from .errors import HomeworkError
from .source import Source


def release(source: Source, out: Path, site: str = "") -> list[Path]:
    """Write the notebook and its data files to `out`, and return their paths.

    With the address of the book's `site`, a first cell installs the package from there.
    """
    target = out / source.path.name
    if target.exists() and not _is_blank(target):
        raise HomeworkError(
            f"{target} is there already, and may hold solutions or answers. "
            "Move it, or choose another --out."
        )
    notebook = copy.deepcopy(source.released)
    if site:
        notebook.cells.insert(0, new_code_cell(set_up_code(site), id="set-up", metadata=folded()))
        if notebook.nbformat_minor < 5:  # its cells have no ids
            del notebook.cells[0]["id"]
    files = {out / name: path.read_bytes() for name, path in source.files().items()}
    files = {target: f"{nbformat.writes(notebook)}\n".encode(), **files}
    for path, content in files.items():
        write_whole(path, content)
    return list(files)


def _is_blank(path: Path) -> bool:
    """Whether a file is an earlier release in which nobody has answered anything."""
    try:
        cells = nbformat.read(path, as_version=4).cells
        managed = [cell for cell in cells if is_grade(cell) or is_solution(cell)]
        return bool(managed) and all(
            cell.metadata.nbgrader.get("checksum") == compute_checksum(cell) for cell in managed
        )
    except (ValueError, AttributeError, TypeError, KeyError, nbformat.ValidationError):
        return False
