"""The display modes in real hosts, all on loopback. `SCREENSHOTS=folder` keeps a picture of each."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.widget.browser.driver import drawn, jupyter_server, open_notebook, part, run_cell

pytestmark = pytest.mark.slow

LOAD = """import lineage_widget as lw
lineage = lw.from_sql('''
CREATE TABLE bronze.orders AS SELECT id, cents FROM shop.orders;
CREATE TABLE gold.sales AS SELECT id, cents / 100 AS euros FROM bronze.orders WHERE id > 0''')
"""
#: Two live widgets, of which the first is a bare Lineage, then the two modes without a kernel.
CELLS = [
    LOAD + "lineage",
    'w = lineage.show("sales.euros", height=380)\nw',
    'lineage.show("sales.euros", mode="html", height=420)',
    'lineage.show("sales.euros", mode="static")',
]
PICTURE = "img[alt^='Lineage']"
FRAME = "iframe[title='Data lineage']"


@pytest.fixture(autouse=True)
def patient():
    expect.set_options(timeout=30_000)
    yield
    expect.set_options(timeout=None)


def keep(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def notebook(path, cells):
    import nbformat

    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel), path)


def private(folder):
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "HOME")
    return os.environ | {name: str(folder / name.lower()) for name in homes}


def nbconvert(folder, *arguments):
    command = [sys.executable, "-m", "nbconvert", *arguments]
    subprocess.run(command, cwd=folder, env=private(folder), check=True, capture_output=True)


@contextmanager
def serving(folder, command, **variables):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with (folder / "server.log").open("w") as log:
        command = [sys.executable, "-m", *command, f"--port={port}"]
        process = subprocess.Popen(command, cwd=folder, env=private(folder) | variables, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 120
        while True:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            assert process.poll() is None and time.monotonic() < deadline, (folder / "server.log").read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        (folder / "go").touch()
        process.terminate()
        process.wait(60)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1400, "height": 2300})
    page.set_default_timeout(90_000)
    yield page
    page.close()


def is_picture(image):
    expect(image).to_be_visible()
    return image.evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 300


def check_all_modes(page):
    widgets = page.locator(".lineage-widget")
    widgets.nth(1).locator(".world").wait_for()
    expect(widgets).to_have_count(2)
    part(widgets.nth(0), "bronze.orders", "column id").click()
    expect(widgets.nth(0).locator(".row.selected text")).to_have_text("id")
    expect(widgets.nth(1).locator(".row.selected text")).to_have_text("euros")
    framed = page.frame_locator(FRAME)
    part(framed, "bronze.orders", "column cents").click()
    expect(framed.locator(".row.selected text")).to_have_text("cents")
    # The one under the frame and the static one. The live widgets hide theirs.
    expect(page.locator(f"{PICTURE}:visible")).to_have_count(2)
    assert is_picture(page.locator(PICTURE).last)


def check_busy_kernel(page):
    """The fifth cell keeps the kernel busy until a file appears, and the sixth prints the selection."""
    expect(run_cell(page, 4)).to_contain_text("busy")
    second = page.locator(".lineage-widget").nth(1)
    part(second, "shop.orders", "column cents").click()
    expect(second.locator("[data-card='shop.orders'] .row.selected")).to_have_count(1)


def check_busy_app(page, folder):
    """A click on the source's column keeps the kernel busy until a file appears."""
    second = page.locator(".lineage-widget").nth(1)
    part(second, "shop.orders", "column cents").click()
    expect(page.get_by_text("picked shop.orders.cents")).to_be_visible()
    part(second, "bronze.orders", "column cents").click()
    expect(second.locator("[data-card='bronze.orders'] .row.selected")).to_have_count(1)
    assert not page.get_by_text("picked bronze.orders.cents").count()
    (folder / "go").touch()
    expect(page.get_by_text("picked bronze.orders.cents")).to_be_visible()


WAIT = 'while not pathlib.Path("go").exists(): time.sleep(0.1)'
BUSY = [f'import pathlib, time\nprint("busy", flush=True)\n{WAIT}', "print(w.selected)"]


@pytest.mark.parametrize("module", ["jupyterlab", "notebook"])
def test_jupyter_live_busy_and_reopened(browser, tmp_path, module):
    with jupyter_server(tmp_path, module) as server:
        if module == "jupyterlab":
            page = open_notebook(browser, server, "modes", CELLS + BUSY, height=2800)
        else:
            notebook(server.root / "modes.ipynb", CELLS + BUSY)
            page = browser.new_page(viewport={"width": 900, "height": 2800})
            page.set_default_timeout(90_000)
            with page.expect_websocket(lambda socket: "/channels" in socket.url) as channel:
                page.goto(f"{server.url}/notebooks/modes.ipynb?token={server.token}")
            channel.value.wait_for_event("framereceived")
            page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for()
        for index in (0, 1):
            drawn(run_cell(page, index))
        for index in (2, 3):
            run_cell(page, index).locator(PICTURE).wait_for()
        check_all_modes(page)
        check_busy_kernel(page)
        (server.root / "go").touch()
        expect(run_cell(page, 5)).to_contain_text("shop.orders.cents")
        keep(page, module)

        with page.expect_response(lambda it: it.request.method == "PUT" and "/contents/modes" in it.url):
            page.keyboard.press("Control+s")
        address, token = page.url.split("?")[0], {"Authorization": f"token {server.token}"}
        sessions = page.request.get(f"{server.url}/api/sessions", headers=token).json()
        page.goto("about:blank")
        assert page.request.delete(f"{server.url}/api/sessions/{sessions[0]['id']}", headers=token).ok
        page.goto(f"{address}?token={server.token}")
        page.frame_locator(FRAME).locator(".world").wait_for()
        expect(page.locator(f"{PICTURE}:visible")).to_have_count(4)
        assert page.locator(".lineage-widget").count() == 0 and is_picture(page.locator(PICTURE).first)
        keep(page, f"{module}-reopened")
        page.close()


@pytest.fixture(scope="module")
def executed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("executed")
    notebook(folder / "modes.ipynb", CELLS)
    nbconvert(folder, "--execute", "--inplace", "modes.ipynb")
    return folder / "modes.ipynb"


def test_an_untrusted_notebook_shows_a_picture_in_every_mode(page, lab, executed):
    document = json.loads(executed.read_text())
    del document["metadata"]["widgets"]
    (lab.root / "untrusted.ipynb").write_text(json.dumps(document))
    page.goto(f"{lab.url}/lab/workspaces/untrusted/tree/untrusted.ipynb?token={lab.token}")
    page.locator(PICTURE).nth(3).wait_for()
    assert all(map(is_picture, page.locator(PICTURE).all()))
    assert page.locator(FRAME).count() == page.locator(".lineage-widget").count() == 0
    keep(page, "untrusted")


def test_nbconvert_offline_shows_a_picture_and_the_framed_app(page, executed):
    nbconvert(executed.parent, "--to=html", executed.name)
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.goto(executed.with_suffix(".html").as_uri())
    assert [is_picture(image) for image in page.locator(PICTURE).all()] == [True] * 4
    expect(page.frame_locator(FRAME).locator(".row.selected text")).to_have_text("euros")
    keep(page, "nbconvert")


def test_voila(page, tmp_path):
    echo = f"""import ipywidgets, pathlib, time
label = ipywidgets.Label()
def echo(change):
    label.value = "picked " + change.new
    {WAIT}
w.observe(echo, "selected")
label"""
    notebook(tmp_path / "modes.ipynb", [*CELLS, echo])
    with serving(tmp_path, ["voila", "modes.ipynb", "--no-browser", "--Voila.ip=127.0.0.1"]) as url:
        page.route(lambda address: address.startswith("http") and not address.startswith(url), lambda it: it.abort())
        page.goto(url)
        check_all_modes(page)
        check_busy_app(page, tmp_path)
        keep(page, "voila")


def test_marimo(page, tmp_path):
    cells = [
        ("", f"import marimo as mo\n{LOAD}lineage", "lineage, mo"),
        ("lineage, mo", 'w = mo.ui.anywidget(lineage.show("sales.euros", height=380))\nw', "w,"),
        ("lineage", CELLS[2], ""),
        ("lineage", CELLS[3], ""),
        (
            "mo, w",
            f'import pathlib, time\nmo.output.replace("picked " + w.selected)\nif "shop" in w.selected:\n    {WAIT}',
            "",
        ),
    ]
    script = "import marimo\n\napp = marimo.App(width='full')\n"
    for needs, code, gives in cells:
        script += f"\n\n@app.cell\ndef _({needs}):\n" + "".join(
            f"    {line}\n" for line in [*code.split("\n"), f"return {gives}"]
        )
    (tmp_path / "modes.py").write_text(script)
    command = ["marimo", "run", "modes.py", "--headless", "--no-token", "--host=127.0.0.1"]
    with serving(tmp_path, command, MARIMO_SKIP_UPDATE_CHECK="1") as url:
        page.route(lambda address: address.startswith("http") and not address.startswith(url), lambda it: it.abort())
        page.goto(url)
        check_all_modes(page)
        check_busy_app(page, tmp_path)
        keep(page, "marimo")
