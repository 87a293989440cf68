"""The real widget, in a real JupyterLab, with a real kernel."""

import re

import pytest
from playwright.sync_api import expect

from tests.widget.browser.driver import card, drawn, exported, open_notebook, part, run_cell

CELLS = [
    "import lineage_widget as lw; w = lw.demo().show(height=560); w",
    "print('selected:', w.selected)",
    "w.selected = 'SHOP.orders.amount_cents'; w.view = 'sankey'",
    "import pathlib, time\nwhile not pathlib.Path('go').exists(): time.sleep(0.05)",
]


@pytest.fixture(scope="module")
def page(browser, lab):
    expect.set_options(timeout=30_000)
    page = open_notebook(browser, lab, "widget", CELLS, width=1600, height=1200)
    drawn(run_cell(page, 0))
    yield page
    page.close()


def search(page, text):
    page.get_by_role("combobox", name="Search tables and columns").fill(text)
    page.locator(".lineage-widget").get_by_role("option").first.wait_for()
    page.keyboard.press("Enter")


def test_search_click_a_column_and_read_it_in_the_kernel(page):
    search(page, "fct_sales")
    part(page, "gold.dbo.fct_sales", "column amount_eur").click()

    expect(card(page, "shop.orders").locator(".row.lit text")).to_have_text("amount_cents")
    expect(page.locator(".pane code").first).to_contain_text("o.amount *")
    expect(run_cell(page, 1)).to_contain_text("selected: gold.dbo.fct_sales.amount_eur")


def test_no_key_reaches_the_notebook(page):
    page.locator(".lineage-widget .viewport").focus()
    for key in ("b", "a", "d", "d", "m", "x", "ArrowDown"):
        page.keyboard.press(key)
    page.locator(".lineage-widget").get_by_role("button", name="Fit").focus()
    page.keyboard.press("b")

    expect(page.locator(".jp-Notebook .jp-CodeCell")).to_have_count(len(CELLS))
    expect(page.locator(".lineage-widget .app")).to_be_visible()


def test_a_busy_kernel_holds_nothing_up(page, lab):
    run_cell(page, 3)
    page.locator(".jp-Notebook-ExecutionIndicator[data-status=busy]").wait_for()
    search(page, "fx_daily.rate")
    expect(page.locator(".pane h2")).to_have_text("rate")
    expect(card(page, "gold.dbo.fct_sales").locator(".row.lit text")).to_have_text("amount_eur")

    (lab.root / "go").touch()
    page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for()
    expect(run_cell(page, 1)).to_contain_text("selected: silver.dbo.fx_daily.rate")


def test_the_kernel_drives_the_picture(page):
    run_cell(page, 2)

    expect(page.locator(".pane h2")).to_have_text("amount_cents")
    expect(page.locator(".bar.selected .title")).to_have_text("amount_cents")


def test_the_theme_follows_jupyterlab(page):
    app = page.locator(".lineage-widget .app")
    expect(app).not_to_have_class(re.compile(r"\bdark\b"))
    page.get_by_role("menuitem", name="Settings").click()
    page.locator(".lm-Menu").get_by_text("Theme", exact=True).click()
    page.locator(".lm-Menu").get_by_text("JupyterLab Dark", exact=True).click()

    expect(app).to_have_class(re.compile(r"\bdark\b"))


def test_a_cell_that_runs_again_frees_its_graph_and_another_cells_widget_works_on(browser, lab):
    cells = [
        "import lineage_widget as lw, weakref; graphs = []\n"
        "def load(): graphs.append(weakref.ref((found := lw.demo())._graph)); return found\n"
        "load().show(height=300)",
        "print('run', len(graphs)); load().show(height=300)",
        "print('alive:', [at for at, graph in enumerate(graphs) if graph()])",
    ]
    page = open_notebook(browser, lab, "again", cells, height=1400)
    drawn(first := run_cell(page, 0))
    for count in range(1, 4):
        expect(output := run_cell(page, 1)).to_contain_text(f"run {count}")
        drawn(output)
    expect(run_cell(page, 2)).to_contain_text("alive: [0, 3]")
    assert b"fct_sales" in exported(page, "HTML", first)  # Only the kernel can write the page.
    page.close()


def test_on_a_laptop_it_fits_saves_by_key_and_tells_of_a_restart(browser, lab):
    cells = ["import lineage_widget as lw; lw.demo().show('fct_sales.amount_eur')"]
    page = open_notebook(browser, lab, "laptop", cells, width=1366, height=768)
    drawn(run_cell(page, 0))
    area, frame = (page.locator(it).bounding_box() for it in (".jp-Notebook", ".lineage-widget .app"))
    assert area["height"] - 60 < frame["height"] < area["height"]
    assert page.locator(".pane .content").bounding_box()["height"] > 380

    page.get_by_role("tab", name="Code").click()
    expect(page.locator(".code .marked")).to_contain_text("amount_eur")
    with page.expect_response(lambda response: response.request.method == "PUT" and "contents/laptop" in response.url):
        page.keyboard.press("Control+s")
    assert "lineage-picture" in (lab.root / "laptop.ipynb").read_text(encoding="utf-8")

    page.get_by_role("button", name="Restart the kernel", exact=True).click()
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for()
    page.get_by_role("button", name="Next hop").click()
    expect(page.locator(".code")).to_contain_text("The kernel no longer has this diagram. Run the cell again.")
    page.close()
