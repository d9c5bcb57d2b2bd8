import errno
import sys
from pathlib import Path

import pytest

from lecturekit import book_sources, cli


@pytest.fixture
def sources(tmp_path, monkeypatch):
    """A stand-in book of two pages."""
    folder = tmp_path / "sources"
    (folder / "book/__pycache__").mkdir(parents=True)
    for name in ("_toc.yml", "book/a.md", "book/b.md", "book/__pycache__/c.pyc"):
        (folder / name).write_text("first edition")
    monkeypatch.setattr(book_sources, "SOURCES", folder)
    return folder


def test_a_new_edition_replaces_only_files_that_the_reader_left_alone(sources, tmp_path):
    copy = tmp_path / "new/copy"
    assert book_sources.copy_sources(copy) == []
    (copy / "book/a.md").write_text("my notes")
    for name in ("a", "b"):
        (sources / f"book/{name}.md").write_text("second edition")
    for _ in range(2):
        assert book_sources.copy_sources(copy) == [copy / "book/a.md"]
    found = {path.name: path.read_text() for path in (copy / "book").iterdir()}
    assert found == {"a.md": "my notes", "b.md": "second edition"}


def test_a_copy_cut_short_by_a_full_disk_is_not_taken_for_an_edit(sources, tmp_path, monkeypatch):
    def fill_up(path, content):
        path.write_text("fir")
        raise OSError(errno.ENOSPC, "No space left on device")

    copy = tmp_path / "copy"
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="No space left"):
        patch.setattr(Path, "write_bytes", fill_up)
        cli.main(["book", str(copy)])
    assert list(copy.iterdir()) == []
    assert book_sources.copy_sources(copy) == []
    assert (copy / "_toc.yml").read_text() == "first edition"


def test_a_rebuild_in_a_clone_replaces_no_notebook_that_was_worked_in(sources, monkeypatch, capsys):
    monkeypatch.setattr(cli, "JUPYTER_BOOK", [sys.executable, "-c", ""])
    (built := sources / "_build/html/notebooks/em").mkdir(parents=True)
    for edition in ("first", "second"):
        for name in ("a.ipynb", "b.ipynb"):
            (built / name).write_text(edition)
        cli.main(["book", str(sources)])
        if edition == "first":
            (sources / "notebooks/em/a.ipynb").write_text("my work")
    found = {path.name: path.read_text() for path in sources.glob("notebooks/em/*")}
    assert found == {"a.ipynb": "my work", "b.ipynb": "second"}
    assert "Kept your version" in capsys.readouterr().out
    assert not (sources / book_sources.RECORD).exists()


@pytest.mark.parametrize("record", ["", "7", "{}"])
def test_a_file_that_was_there_before_is_kept_whatever_the_record_holds(sources, tmp_path, record):
    (tmp_path / "_toc.yml").write_text("mine")
    (tmp_path / book_sources.RECORD).write_text(record)
    assert book_sources.copy_sources(tmp_path) == [tmp_path / "_toc.yml"]
    assert (tmp_path / "_toc.yml").read_text() == "mine"


def test_a_failed_build_is_an_error_and_the_kept_files_are_named(
    sources, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(cli, "JUPYTER_BOOK", [sys.executable, "-c", "raise SystemExit(1)"])
    (tmp_path / "_toc.yml").write_text("mine")
    with pytest.raises(SystemExit, match="the build failed"):
        cli.main(["book", str(tmp_path)])
    assert f"Kept your version of {tmp_path / '_toc.yml'}" in capsys.readouterr().out


@pytest.mark.parametrize(("folder", "message"), [("notes", "is a file"), ("notes/in", "notes")])
def test_a_file_in_the_place_of_the_folder_is_refused(tmp_path, folder, message):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(SystemExit, match=message):
        cli.main(["book", str(tmp_path / folder)])
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize("module", ["jupyter_book", "pandas"])
def test_a_missing_library_is_named_before_anything_is_copied(
    sources, tmp_path, monkeypatch, module
):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SystemExit, match=f"{module} not found"):
        cli.main(["book", str(tmp_path / "copy")])
    assert not (tmp_path / "copy").exists()
