"""A chapter of the students' edition in plain JupyterLab, with no MyST extension."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

PATIENCE = 180_000
CHAPTER = "hardy-weinberg.ipynb"
ANSWER = "0.5 [250. 500. 250.]"  # printed by the code of a solution


@pytest.fixture(scope="module")
def lab(site, tmp_path_factory):
    """The address and token of a JupyterLab whose folder holds only the chapter, and the folder."""
    home = tmp_path_factory.mktemp("lab")
    (folder := home / "work").mkdir()
    shutil.copy(site / "notebooks/likelihood" / CHAPTER, folder)
    places = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    places["JUPYTER_CONFIG_PATH"] = str(Path(__file__).parents[2] / "book/_ext/plain_lab")
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", "--no-browser", "--ip=127.0.0.1"]
    offline = ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    with subprocess.Popen([*command, *offline], cwd=folder, env=os.environ | places) as server:
        try:
            deadline = time.monotonic() + PATIENCE / 1000
            # The server writes this page once its address is on file.
            while not list(home.glob("RUNTIME/jpserver-*-open.html")):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            about = json.loads(next(home.glob("RUNTIME/jpserver-*.json")).read_bytes())
            yield about["url"], about["token"], folder
        finally:
            server.terminate()


def opened(chromium, lab, name, workspace):
    url, token, _ = lab
    # Tall enough for the whole chapter, since JupyterLab draws only the cells in view.
    tab = chromium.new_page(viewport={"width": 1100, "height": 9000})
    tab.set_default_timeout(PATIENCE)
    expect.set_options(timeout=PATIENCE)
    tab.route(lambda address: not address.startswith(url), lambda route: route.abort())
    tab.goto(f"{url}lab/workspaces/{workspace}/tree/{name}?token={token}")
    tab.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    return tab, tab.locator(".jp-Notebook:visible")


def run_all(tab, page):
    tab.get_by_role("menuitem", name="Run", exact=True).click()
    tab.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    page.locator(".noUi-handle").first.wait_for()
    expect(page.get_by_text("[*]:")).to_have_count(0)
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)


def test_a_chapter_reads_before_it_is_run(chromium, lab):
    tab, page = opened(chromium, lab, CHAPTER, "reading")
    for words in ("Example 9: Hardy-Weinberg", "About 57.5% of the alleles", "Exercise 3"):
        expect(page).to_contain_text(words, use_inner_text=True)
    expect(page.locator(".jp-RenderedLatex mjx-container")).to_have_count(8)
    assert page.locator(".myst, mjx-merror").count() == 0
    for markup in (":::", "<!--", "$", "{eq}", "{eval}", "import lecturekit", "\\theta", ANSWER):
        expect(page).not_to_contain_text(markup, use_inner_text=True)
    assert page.locator(".jp-RenderedImage img").evaluate("image => image.naturalWidth") > 1000
    page.get_by_text("Solution", exact=True).last.click()
    for words in ("The pooled counts are", ANSWER, "no evidence that the model is right"):
        expect(page.locator("details[open]")).to_contain_text(words, use_inner_text=True)


def test_in_a_duplicate_the_slider_moves_and_an_unsaved_edit_is_checked(chromium, lab):
    folder = lab[2]
    copy = shutil.copy(folder / CHAPTER, folder / "hardy-weinberg-Copy1.ipynb")
    tab, page = opened(chromium, lab, copy.name, "running")
    run_all(tab, page)
    assert page.inner_text().count("✓ checked") == 8 and ANSWER not in page.inner_text()

    handle, picture = page.locator(".noUi-handle").first, page.locator("img.widget-image").first
    first = picture.get_attribute("src")
    handle.press("ArrowRight")
    expect(picture).not_to_have_attribute("src", first)
    assert picture.evaluate("async image => { await image.decode(); return image.naturalWidth }")

    cell = page.locator(".jp-CodeCell").nth(5)  # the derivative of the log-likelihood
    cell.locator(".jp-InputPlaceholder .jp-Placeholder-content").click()
    editor = cell.locator(".cm-content")
    expect(editor).to_contain_text("eq-hw-score")
    true = "\n".join(editor.locator(".cm-line").all_text_contents())
    editor.fill(true.replace(r"{\theta} - \frac", r"{\theta} + \frac"))
    editor.press("Control+Enter")
    output = cell.locator(".jp-OutputArea")
    expect(output).to_contain_text("(eq-hw-score) is false")
    assert "✓" not in output.inner_text() and "Traceback" not in output.inner_text()
    assert r"{\\theta} + \\frac{n_2" not in copy.read_text(encoding="utf-8")
    editor.fill(true)
    editor.press("Control+Enter")
    expect(output).to_contain_text("✓ checked")
