"""The live widget with the ipywidgets of a Databricks cluster, in a JupyterLab of that time.

`IPYWIDGETS7_PYTHON` names a Python with this package, `ipywidgets==7.7.2`, `traitlets==5.7.1` and `jupyterlab<4`.
"""

import os

import pytest
from playwright.sync_api import expect

from tests.widget.browser.driver import drawn, exported, jupyter_server, open_notebook, part

PYTHON = os.environ.get("IPYWIDGETS7_PYTHON")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PYTHON, reason="IPYWIDGETS7_PYTHON is not set")]
CELLS = [
    "import lineage_widget as lw, ipywidgets; w = lw.demo().show('fct_sales', height=560); w",
    "print(ipywidgets.__version__, w.selected)",
    "w.focus = 'shop.orders.amount_cents'",
]


def test_clicks_traits_and_requests_go_both_ways(browser, tmp_path):
    with jupyter_server(tmp_path, python=PYTHON) as server:
        page = open_notebook(browser, server, "old", CELLS, width=1600, height=1200)

        def run(index):
            cell = page.locator(".jp-CodeCell").nth(index)
            cell.locator(".CodeMirror").click()
            page.keyboard.press("Control+Enter")
            return cell.locator(".jp-OutputArea")

        drawn(run(0))
        expect(page.locator("img[alt^='Lineage']")).to_be_hidden(timeout=30_000)
        part(page, "gold.dbo.fct_sales", "column amount_eur").click()
        page.keyboard.press("b")
        expect(run(1)).to_contain_text("7.7.2 gold.dbo.fct_sales.amount_eur", timeout=30_000)
        expect(page.locator(".jp-CodeCell")).to_have_count(len(CELLS))
        run(2)
        expect(page.locator(".pane h2")).to_have_text("amount_cents", timeout=30_000)
        assert b"Lineage of shop.orders.amount_cents" in exported(page, "HTML", page.locator(".lineage-widget"))
        page.close()
