"""Launch buttons lead to the book's own repository, or are absent."""

import subprocess
from urllib.parse import parse_qsl

import pytest
from bs4 import BeautifulSoup
from lk_launch import NOT_OURS, launch_links, repository
from nbformat.v4 import new_markdown_cell
from small_book import build, rebuild
from sphinx.errors import ConfigError

OURS = "https://github.com/a-course/the.book"


def clone(folder, remote, name="origin"):
    for command in (["init", "-q"], ["remote", "add", name, remote]):
        subprocess.run(["git", "-C", folder, *command], check=True)
    return folder


@pytest.mark.parametrize(
    ("remote", "expected"),
    [
        (OURS, OURS),
        (f"{OURS}.git/", OURS),
        ("https://name:token@github.com/a-course/the.book.git", OURS),
        ("git@github.com:a-course/the.book.git", OURS),
        ("git@github.com:2026/book.git", "https://github.com/2026/book"),
        ("ssh://git@ssh.github.com:443/a-course/the.book.git", OURS),
        ("git@gitlab.com:a/course/the.book.git", "https://gitlab.com/a/course/the.book"),
        ("https://notgithub.com/a-course/the.book", ""),
        ("https://example.org/github.com/a-course/the.book", ""),
        ("../github.com/a-course/the.book", ""),
    ],
)
def test_only_a_remote_on_a_public_host_is_used_and_never_its_token(tmp_path, remote, expected):
    assert repository("", clone(tmp_path, remote)) == expected


@pytest.mark.parametrize("unset", ["", None, NOT_OURS])
def test_someone_elses_repository_is_never_used(tmp_path, unset):
    (tmp_path / "copy").mkdir()
    assert repository(unset, clone(tmp_path, OURS, "upstream")) == ""
    assert repository(unset, clone(tmp_path, OURS) / "copy") == ""


def test_a_setting_that_is_no_repository_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="OWNER/NAME"):
        repository("https://github.com/a-course", tmp_path)


def test_a_setting_may_name_any_host_but_loses_its_token(tmp_path):
    setting = "https://me:token@git.example.edu:8443/a/book.git"
    assert repository(setting, tmp_path) == "https://git.example.edu:8443/a/book"


SERVICES = {"binderhub_url": "B/", "colab_url": "C", "jupyterhub_url": "H"}


@pytest.mark.parametrize(
    ("url", "spec", "colab"),
    [
        (OURS, "gh/a-course/the.book", "C/github/a-course/the.book/blob/notebooks/em/a%20b.ipynb"),
        ("https://gitlab.com/a/b/the.book", "gl/a%2Fb%2Fthe.book", None),
        ("https://x.edu/a/the.book", "git/https%3A%2F%2Fx.edu%2Fa%2Fthe.book", None),
    ],
)
def test_each_service_is_offered_only_for_a_host_that_it_can_read(url, spec, colab):
    links = dict(launch_links(SERVICES, url, "notebooks", "em/a b.ipynb"))
    assert links["Binder"] == f"B/v2/{spec}/notebooks?urlpath=lab/tree/em/a%20b.ipynb"
    assert links.get("Colab") == colab
    hub, _, query = links["JupyterHub"].partition("?")
    assert hub == "H/hub/user-redirect/git-pull"
    opened = "lab/tree/the.book/em/a b.ipynb"
    assert dict(parse_qsl(query)) == {"repo": url, "branch": "notebooks", "urlpath": opened}


def links(folder, name):
    page = BeautifulSoup((folder / f"_build/html/{name}.html").read_bytes(), "html.parser")
    return {link["href"] for link in page.select("a[href^=http]")}


@pytest.mark.slow
@pytest.mark.parametrize(("setting", "remote"), [("", OURS), (OURS, "git@github.com:other/book")])
def test_a_notebook_launches_from_the_setting_or_else_the_remote(tmp_path, setting, remote):
    run = build(clone(tmp_path, remote), [new_markdown_cell("# Page")], repository=setting)
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "_build/html/notebooks/page.ipynb").is_file()
    assert links(tmp_path, "book/page") == {
        "https://mybinder.org/v2/gh/a-course/the.book/notebooks?urlpath=lab/tree/page.ipynb",
        "https://colab.research.google.com/github/a-course/the.book/blob/notebooks/page.ipynb",
        OURS,
    }
    assert links(tmp_path, "front") == {OURS}


@pytest.mark.slow
def test_on_another_host_binder_opens_the_source_until_the_edition_is_published(tmp_path):
    url, binder = "https://x.edu/a/b", "https://mybinder.org/v2/git/https%3A%2F%2Fx.edu%2Fa%2Fb"
    assert (
        build(clone(tmp_path, url), [new_markdown_cell("# Page")], repository=url).returncode == 0
    )
    assert links(tmp_path, "book/page") == {f"{binder}/HEAD?urlpath=lab/tree/book/page.ipynb"}
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "commit", "-qm", "Notebooks", "--allow-empty"], check=True)
    subprocess.run([*git, "update-ref", "refs/remotes/origin/notebooks", "HEAD"], check=True)
    assert rebuild(tmp_path).returncode == 0
    assert links(tmp_path, "book/page") == {f"{binder}/notebooks?urlpath=lab/tree/page.ipynb"}
