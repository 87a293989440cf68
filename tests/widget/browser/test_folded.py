"""A long column path: folded in the picture, and told sources first in the pane."""

import pytest
from playwright.sync_api import expect

import lineage_widget as lw
from lineage_widget.diagram import folds
from tests.queries.test_explain import REGIONS, SHOP
from tests.widget.browser.driver import card, exported, part
from tests.widget.browser.test_exploring import cards, press, section

FOLDED = ["clean", "erp.refunds", "revenue", "shop.orders"]


@pytest.fixture(scope="module")
def shop():
    return lw.from_sql(SHOP)


def tables(page):
    """The cards that are no folds."""
    return [name for name in cards(page) if not name.startswith("\n")]


def test_each_fold_opens_on_a_click(show, shop):
    page = show(shop.show("revenue.net")).page
    expect(page.locator(".footer .size")).to_have_text("5 cards stand for 19 tables.")
    assert tables(page) == FOLDED

    page.locator(".label", has_text="3 copies").click()
    expect(card(page, "c2").locator(".row.lit text")).to_have_text("cents")
    expect(page.locator(".label")).to_have_count(0)
    press(page, "Fold again")

    page.locator(".action", has_text="+ 1 column in conditions").click()
    expect(card(page, "clean").locator(".row.lit text")).to_have_text(["amount", "status"])
    page.locator(".head", has_text="12 sales_* tables").click()
    expect(page.locator(".footer .size")).to_have_text("16 cards stand for 19 tables.")
    press(page, "Fit")
    expect(page.locator("[data-card^=sales_]")).to_have_count(len(REGIONS))
    press(page, "Unfold all")
    expect(page.locator(".footer .size")).to_have_text("19 tables")


def test_a_focus_keeps_its_picture_and_a_text_export_has_every_table(show, shop):
    page = show(shop.show("revenue.net")).page
    assert all(name in exported(page, "Mermaid").decode() for name in ("c2", "sales_k"))
    assert exported(page, "SVG").decode() == shop.to_svg("revenue.net")
    part(page, "clean", "column amount").click()
    expect(page.locator(".pane h2")).to_have_text("amount")
    assert tables(page) == FOLDED


def test_origin_has_the_sources_first_and_then_the_story(show, shop):
    page = show(shop.show("revenue.net")).page
    first = page.locator(".pane section").first
    expect(first.get_by_role("button")).to_have_text(["erp.refunds.value", "shop.orders.amount_cents"])
    formulas = ["sum(paid) - max(r.value)", "sum(CASE WHEN status = 'paid' THEN amount END)", "cents / 100.0"]
    expect(page.locator(".hop code")).to_have_text(formulas)
    folded = [
        "1 more column, only in conditions",
        "the same in 12 sales_* tables",
        "through 3 copies",
        "Joined on: 1 step",
    ]
    expect(page.locator(".pane summary")).to_have_text(folded)
    page.get_by_text("through 3 copies").click()
    expect(page.locator("details .hop code")).to_have_text("CAST(amount_cents AS bigint)")
    expect(section(page, "Rows filtered by").locator("code")).to_have_text("region <> 'test'")


def test_the_same_hop_in_several_steps_is_one_entry(show):
    lineage = lw.from_sql("\n".join(f"INSERT INTO v (x) SELECT a + 1 FROM t WHERE k = {k};" for k in range(3)))
    page = show(lineage.show("v.x")).page
    expect(page.locator(".hop")).to_have_count(1)
    page.get_by_text("and in 2 more places").click()
    expect(page.locator("details .place")).to_have_text(["<sql>, line 2", "<sql>, line 3"])


def test_a_column_that_was_not_folded_ahead_is_bounded_until_the_kernel_answers(show, monkeypatch):
    monkeypatch.setattr(folds, "_likely_sides", lambda graph: iter(()))
    chain = ";".join(f"CREATE VIEW t{n + 1} AS SELECT x FROM t{n}" for n in range(30))
    page = show(lw.from_sql(chain).show("t30", depth=None)).page
    page.evaluate("window.busy = true")
    part(page, "t30", "column x").click()
    expect(page.locator(".footer .size")).to_have_text("16 cards stand for 31 tables.")
    page.evaluate("window.busy = false; window.flush()")
    expect(page.locator(".label text")).to_have_text("29 copies")


def test_a_saved_page_folds_columns_beside_its_focus(browser, shop, tmp_path):
    shop.save(tmp_path / "shop.html")
    page = browser.new_page(viewport={"width": 1400, "height": 700})
    page.goto((tmp_path / "shop.html").as_uri())
    page.get_by_role("combobox").fill("orders.amount_cents")
    page.keyboard.press("Enter")
    expect(page.locator(".footer .size")).to_have_text("4 cards stand for 18 tables.")
    expect(page.locator(".label text")).to_have_text("3 copies")
    page.close()


def test_a_guess_says_why_and_code_keeps_its_label(show):
    lineage = lw.from_sql(
        "CREATE TABLE erp.sales.refunds (value INT); CREATE TABLE r (value INT);\nGO\n"
        "CREATE PROCEDURE load_r AS INSERT INTO r SELECT value FROM refunds",
        dialect="tsql",
    )
    page = show(lineage.show("r.value")).page
    expect(page.locator(".job .name")).to_have_text("load_r")
    assert page.locator(".wire.lit .line").evaluate("(it) => getComputedStyle(it).strokeDasharray") != "none"
    page.locator(".label", has_text="name matched by a guess").click()
    expect(page.locator(".pane")).to_contain_text("'refunds' was taken to mean 'erp.sales.refunds'")


def test_impact_leads_with_reports_and_final_tables(show):
    sql = "CREATE VIEW mid AS SELECT a FROM t; CREATE VIEW few AS SELECT 1 AS n FROM mid WHERE a > 0;"
    lineage = lw.from_sql(sql + "CREATE VIEW last AS SELECT a FROM mid").edit(add=[("mid", "dashboard:Board")])
    page = show(lineage.edit(nodes={"last": {"owner": "ann"}}).show("t.a")).page
    page.get_by_role("tab", name="Impact").click()
    first = page.locator(".pane section").first
    expect(first.get_by_role("button")).to_have_text(["dashboard:Board", "last", "few"])
    expect(first.locator(".muted, .place")).to_have_text(["values", "1 column", "Owner: ann", "rows"])
