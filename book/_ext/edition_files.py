"""What goes with the students' notebooks: the package, Binder's settings, and a zip of it all."""

import re
import zipfile
from base64 import urlsafe_b64encode
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

from lecturekit.book_sources import PACKAGE, SOURCES
from lecturekit.teaching.set_up import WHEEL

README = """\
# {title}: the notebooks

Open any notebook in JupyterLab, VS Code or Colab, and run all its cells. The first cell installs
`lecturekit` if that is missing. It needs Python 3.11 or later. Start with `{front}`.

These files are made from the book's sources, so send corrections to the book{site}.
The text is licensed under CC BY 4.0, and the code under the MIT licence.
"""
WHEEL_TAGS = (
    b"Wheel-Version: 1.0\nGenerator: lecturekit\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
)


def package_files() -> list[Path]:
    """The package's code and data. The book's sources are left out, as they may hold drafts."""
    return [
        path
        for path in sorted(PACKAGE.rglob("*"))
        if path.is_file()
        and not any(p in ("_book", "__pycache__") or p[0] == "." for p in _parts(path))
    ]


def _parts(path: Path) -> tuple[str, ...]:
    return path.relative_to(PACKAGE.parent).parts


def pinned() -> set[str]:
    """The libraries that the notebooks may import."""
    return set(re.findall(r"^\w+(?=[=>]=)", _requirements(), re.M))


def _requirements() -> str:
    return (SOURCES / "requirements.txt").read_text(encoding="utf-8")


def write_companions(folder: Path, title: str, front: str, site: str) -> None:
    """Make the folder a repository that Binder can start."""
    pins = re.findall(r"^(?!jupyterlab-myst)\w.*\n", _requirements(), re.M)
    readme = README.format(title=title, front=front, site=f", at {site}" if site else "")
    (folder / "requirements.txt").write_text(f"./{WHEEL}[teaching]\n{''.join(pins)}", "utf-8")
    (folder / "README.md").write_text(readme, "utf-8")
    for name in ("runtime.txt", "LICENSE", "LICENSE-TEXT"):
        (folder / name).write_bytes((SOURCES / name).read_bytes())
    write_wheel(folder / WHEEL)


def write_wheel(path: Path) -> None:
    """Pack the installed package, which ran the pages. That needs no checkout and no network."""
    installed = distribution("lecturekit")
    about = f"lecturekit-{installed.version}.dist-info"
    files = {"/".join(_parts(file)): file.read_bytes() for file in package_files()}
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE", "licenses/LICENSE-TEXT"):
        files[f"{about}/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{about}/WHEEL"] = WHEEL_TAGS
    record = [
        f"{name},sha256={urlsafe_b64encode(sha256(data).digest()).decode().rstrip('=')},{len(data)}"
        for name, data in files.items()
    ]
    files[f"{about}/RECORD"] = "\n".join([*record, f"{about}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            # With no date, the same package gives the same bytes, and its branch does not grow.
            wheel.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def write_zip(folder: Path) -> None:
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder.parent))
