"""The pane never takes a cut for an origin or an end."""

from playwright.sync_api import expect

import lineage_widget as lw
from lineage_widget.diagram.slice import slice_of
from lineage_widget.diagram.wire import as_json
from tests.export.test_cuts import SQL
from tests.widget.browser.driver import part
from tests.widget.browser.test_page import opened  # noqa: F401


def section(page, title):
    return page.locator(".pane section", has=page.get_by_role("heading", name=title))


def test_a_page_with_a_depth_says_where_it_was_cut_off(opened):  # noqa: F811
    page = opened(lw.from_sql(SQL).to_html("sales.gross", depth=1))
    expect(section(page, "Cut off before")).to_contain_text("silver.orders.amount")
    expect(page.locator(".pane")).not_to_contain_text("Starts at")
    part(page, "silver.orders", "show upstream").click()
    expect(page.get_by_text("Left out of this export: 1 upstream neighbour of orders.")).to_be_visible()


def test_a_filter_column_does_not_start_beside_its_source(opened):  # noqa: F811
    page = opened(lw.from_sql(SQL).to_html("sales.gross"))
    expect(section(page, "Starts at")).to_contain_text("shop.orders.cents")
    part(page, "silver.orders", "column status").click()
    expect(section(page, "Cut off before")).to_contain_text("silver.orders.status")
    expect(page.locator(".pane")).not_to_contain_text("starts here")


def test_a_page_with_layers_and_its_fragment_neither_start_nor_end_at_the_cut(opened, tmp_path):  # noqa: F811
    lw.from_sql(SQL).save(tmp_path / "a-graph.json", layers="silver")
    page = opened(lw.from_sql(SQL).to_html(layers="silver"))
    for is_loaded in (False, True):
        if is_loaded:
            page.locator("input[type=file]").set_input_files(tmp_path / "a-graph.json")
            expect(page.locator(".notice")).to_have_count(0)
        for name in ("column amount", ""):
            part(page, "silver.orders", name).click()
            for tab, title in (("Origin", "Cut off before"), ("Impact", "Cut off after")):
                page.get_by_role("tab", name=tab).click()
                expect(section(page, title)).to_contain_text("silver.orders")
                expect(page.locator(".pane")).not_to_contain_text("othing")


def test_a_bounded_slice_does_not_start_where_its_outline_ends(show, monkeypatch):
    nodes = [{"id": "gold.a", "columns": ["x"]}, {"id": "bronze." + "b" * 9000}]
    lineage = lw.load({"nodes": nodes, "edges": [{"from": nodes[1]["id"], "to": "gold.a"}]})
    monkeypatch.setattr("lineage_widget.widget.widget.slice_of", lambda *given: slice_of(*given, budget=5000))
    widget = lineage.show("gold.a.x")
    assert "bronze.b" not in as_json(widget._slice.outline.nodes)
    page = show(widget).page
    expect(section(page, "Cut off before")).to_contain_text("gold.a.x")
    expect(page.locator(".pane")).not_to_contain_text("starts here")
