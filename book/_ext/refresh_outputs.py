"""Run notebooks and save their text outputs, which nbval then holds them to.

    python book/_ext/refresh_outputs.py [NOTEBOOK ...]

With no argument it runs every notebook of the book. The same code gives the same file, byte for
byte, and cell ids stay as they are. A notebook that fails is left as it was.
"""

import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from lecturekit.files import write_whole

BOOK = Path(__file__).resolve().parent.parent
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
# Pictures, widgets and the listings of show_source would swell every diff.
NOT_KEPT = ("image/", "application/vnd.jupyter.widget", "text/markdown")
EDITOR_STATE = (
    *("collapsed", "editable", "execution", "jupyter"),
    *("scrolled", "slideshow", "trusted", "user_expressions"),
)


def notebooks() -> list[Path]:
    return sorted(p for p in BOOK.rglob("*.ipynb") if ".ipynb_checkpoints" not in p.parts)


def refresh(path: Path) -> str:
    """Rewrite one notebook, and return what went wrong, if anything."""
    notebook = nbformat.read(path, as_version=4)
    notebook.nbformat_minor = 5
    notebook.metadata.update(METADATA)
    notebook.cells = [cell for cell in notebook.cells if cell.source.strip()]
    client = NotebookClient(notebook, timeout=600, resources={"metadata": {"path": path.parent}})
    try:
        client.execute()
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        return re.sub(r"\x1b\[[\d;]*m", "", str(error))
    notebook.metadata.pop("widgets", None)
    notebook.metadata.update(METADATA)
    for number, cell in enumerate(notebook.cells):
        cell.setdefault("id", f"cell-{number}")  # a notebook from before format 4.5 has none
        for key in EDITOR_STATE:
            cell.metadata.pop(key, None)
        if cell.cell_type == "code":
            cell.outputs = text_only(cell.outputs)
            if warned := [out.text for out in cell.outputs if out.get("name") == "stderr"]:
                return f"This cell wrote to stderr:\n{cell.source}\n\n{''.join(warned)}"
    write_whole(path, f"{nbformat.writes(notebook)}\n".encode())
    return ""


def text_only(outputs: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    kept: list[nbformat.NotebookNode] = []
    for output in outputs:
        for part in (output.get("data", {}), output.get("metadata", {})):
            for mime in [mime for mime in part if mime.startswith(NOT_KEPT)]:
                del part[mime]
        # Where a kernel cuts printed text into pieces depends on the clock.
        if kept and output.output_type == "stream" and kept[-1].get("name") == output.name:
            kept[-1].text += output.text
        else:
            kept.append(output)
    return kept


def main(arguments: list[str]) -> int:
    paths = [Path(argument) for argument in arguments] or notebooks()
    if missing := [str(path) for path in paths if not path.is_file()]:
        print(f"No such notebook: {', '.join(missing)}", file=sys.stderr)
        return 1
    os.environ.pop("LECTUREKIT_MODE", None)
    failed = False
    with ProcessPoolExecutor(2) as pool:
        for path, problem in zip(paths, pool.map(refresh, paths), strict=True):
            print(f"{path}: {'FAILED' if problem else 'refreshed'}\n{problem}".strip(), flush=True)
            failed |= bool(problem)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
