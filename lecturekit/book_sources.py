"""Copy the book's sources and notebooks to a reader's folder, and keep what the reader edits."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from lecturekit.files import write_whole

PACKAGE = Path(__file__).parent
# A wheel carries the book inside the package; a checkout has it alongside.
SOURCES = PACKAGE / "_book" if (PACKAGE / "_book").is_dir() else PACKAGE.parent
PARTS = ("_config.yml", "_toc.yml", "LICENSE", "LICENSE-TEXT", "book/**/*")
RECORD = ".lecturekit-copied.json"
# The students' edition has this name in the site, in a reader's folder, and as a git branch.
EDITION = "notebooks"


def copy_sources(folder: Path) -> list[Path]:
    """Bring the sources in `folder` up to date. Return those left alone as the reader's own."""
    return [] if folder.resolve() == SOURCES.resolve() else _copy(SOURCES, PARTS, folder)


def copy_edition(folder: Path) -> list[Path]:
    """The same, for the notebooks of the site in `folder`, which go where no build writes."""
    return _copy(folder / "_build/html" / EDITION, ["**/*"], folder / EDITION)


def _copy(origin: Path, parts: Iterable[str], folder: Path) -> list[Path]:
    record = folder / RECORD
    try:
        # What each file held when it was copied tells an edit from an older edition.
        copied = dict(json.loads(record.read_bytes()))
    except (FileNotFoundError, TypeError, ValueError):
        copied = {}
    kept = []
    for source in sorted(path for part in parts for path in origin.glob(part) if path.is_file()):
        name = source.relative_to(origin).as_posix()
        if "__pycache__" in name or ".ipynb_checkpoints" in name:
            continue
        target, wanted = folder / name, _digest(source)
        found = _digest(target) if target.exists() else None
        if found not in (None, wanted, copied.get(name)):
            kept.append(target)
            continue
        if found != wanted:
            write_whole(target, source.read_bytes())
        copied[name] = wanted
    write_whole(record, json.dumps(copied, indent=1).encode())
    return kept


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
