"""What a reader can do in the widget."""

import pytest
from playwright.sync_api import expect

import lineage_widget as lw
from lineage_widget.model.graph import Graph
from lineage_widget.widget.widget import LineageWidget
from tests.widget.browser.driver import card, exported, part, skip_in_firefox
from tests.widget.browser.graphs import MARKUP, chains, every_kind

SHOP = """CREATE TABLE bronze.orders (id INT PRIMARY KEY, cents INT, status TEXT, buyer INT);
CREATE TABLE bronze.buyers (id INT, name TEXT);
CREATE TABLE silver.orders AS
SELECT o.id, o.cents / 100 AS amount, b.name
FROM bronze.orders o JOIN bronze.buyers b ON b.id = o.buyer WHERE o.status = 'paid';
CREATE TABLE gold.revenue AS SELECT SUM(amount) AS total FROM silver.orders;
"""
SPILLS = "(all) => all.filter((it) => it.getBoundingClientRect().right > it.closest('.card').querySelector('.box').getBoundingClientRect().right).map((it) => it.textContent)"
TYPE_SIZES = "(all) => all.map((it) => it.getScreenCTM().a * parseFloat(getComputedStyle(it).fontSize))"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.sql"
    path.write_text(SHOP)
    return lw.load(path, cache=False)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def section(page, title):
    return page.locator(".pane section", has=page.get_by_role("heading", name=title))


def cards(page):
    return sorted(page.locator("[data-card]").evaluate_all("(all) => all.map((it) => it.dataset.card)"))


def test_a_column_shows_its_path_formulas_start_filters_and_impact(show, shop):
    page = show(shop.show()).page
    part(page, "silver.orders", "column amount").click()

    expect(page.locator(".row text")).to_have_count(4)
    expect(card(page, "bronze.orders").locator(".row.lit text")).to_have_text("cents")
    expect(card(page, "bronze.orders").locator(".row.rows text")).to_have_text("status")
    expect(page.locator(".card.dim .title")).to_have_text("buyers")
    assert page.locator(".world .is-rows .line").evaluate("(it) => getComputedStyle(it).strokeDasharray") != "none"
    expect(page.locator(".hop code")).to_have_text("o.cents / 100")
    expect(page.locator(".hop .place")).to_have_text("shop.sql, line 4")
    expect(section(page, "Starts at").get_by_role("button")).to_have_text("bronze.orders.cents")
    expect(section(page, "Rows filtered by").locator("code")).to_have_text("o.status = 'paid'")
    expect(section(page, "Joined on").locator("code")).to_have_text("b.id = o.buyer")
    page.get_by_role("tab", name="Impact").click()
    expect(section(page, "Values change in").get_by_role("button")).to_have_text("gold.revenue.total")

    part(page, "bronze.orders", "column status").click()
    expect(section(page, "Rows change in").get_by_role("button")).to_have_text(["silver.orders", "gold.revenue"])


def test_a_table_and_an_edge_show_their_evidence(show, shop):
    page = show(shop.show("bronze.orders")).page
    expect(page.locator(".pane dl")).to_contain_text("Keyid")
    expect(section(page, "Downstream")).to_contain_text("shop.sql, line 3")

    line = page.locator("[data-wire^='silver.orders'] .line")
    middle = "(it) => { const { x, y } = it.getPointAtLength(it.getTotalLength() / 2).matrixTransform(it.getScreenCTM()); return [x, y] }"
    page.mouse.click(*line.evaluate(middle))
    expect(page.locator(".pane h2")).to_have_text("orders to revenue")
    expect(page.locator(".pane")).to_contain_text("shop.sql, line 6")


def test_direction_depth_badges_folding_and_history(show, shop):
    wired = show(shop.show("gold.revenue"))
    page = wired.page
    press(page, "Depth")
    press(page, "1 hop")
    expect(page.locator(".card")).to_have_count(2)
    expect(part(page, "silver.orders", "show upstream").locator("text")).to_have_text("+2")
    before = card(page, "silver.orders").bounding_box()
    part(page, "silver.orders", "show upstream").click()
    expect(page.locator(".card")).to_have_count(4)
    assert part(page, "silver.orders").bounding_box()["y"] == pytest.approx(before["y"], abs=10)
    press(page, "Copy as Python")
    expect(page.locator(".toast")).to_contain_text("leaves out the cards that you showed or hid by hand")
    press(page, "Dismiss")
    part(page, "silver.orders").hover()
    part(page, "silver.orders", "hide upstream").click()
    expect(page.locator(".card")).to_have_count(2)

    press(page, "Downstream")
    expect(page.locator(".card")).to_have_count(1)
    press(page, "Back")
    press(page, "Back")
    expect(page.locator(".card")).to_have_count(4)
    press(page, "Forward")
    wired.settle()
    assert (wired.widget.direction, wired.widget.depth) == ("both", 1)


def test_a_double_click_focuses_and_the_copied_call_shows_the_same(show, shop):
    wired = show(shop.show(layers=["bronze", "silver"]))
    page = wired.page
    skip_in_firefox(page, "double click")
    part(page, "bronze.buyers").dblclick()
    expect(page.locator(".card")).to_have_count(2)
    press(page, "Sankey")
    page.locator(".bar.silver").click()
    expect(page.locator(".pane h2")).to_have_text("orders")
    press(page, "Copy as Python")

    names = {"lineage": shop}
    exec(page.locator(".toast code").inner_text(), names)
    for widget in (wired.widget, names["w"]):
        assert (widget.focus, widget.selected, widget.view, widget.layers) == (
            "bronze.buyers",
            "silver.orders",
            "sankey",
            ("bronze", "silver"),
        )


@pytest.mark.parametrize("view", ["graph", "sankey"])
def test_filters(show, view):
    wired = show(LineageWidget(every_kind()))
    wired.set(view=view)
    page = wired.page
    press(page, "Filter")
    for group, label, expected in [
        ("Layers", "Gold", ["gold.sales"]),
        ("Domains", "sales", ["gold.sales", "silver.orders"]),
        ("Kinds", "metric", ["metric:Revenue"]),
        ("Tags", "pii", ["bronze.orders"]),
        ("Jobs", "Load Orders", ["bronze.orders", "silver.orders"]),
    ]:
        box = page.get_by_role("group", name=group, exact=True).get_by_label(label, exact=True)
        box.check()
        wired.settle()
        assert cards(page) == expected
        box.uncheck()
    page.keyboard.press("Escape")
    wired.set(layers="gold", kinds="file")
    expect(page.locator(".empty")).to_contain_text("Nothing passes these filters")
    press(page, "Clear the filters")
    expect(page.locator(".empty")).to_have_count(0)


def test_code_tags_properties_panels_and_names_that_are_markup(show):
    wired = show(LineageWidget(every_kind()))
    page = wired.page
    assert "notebook:Load Orders" not in cards(page)
    page.locator("[data-job='notebook:Load Orders']").click()
    expect(card(page, "notebook:Load Orders")).to_be_visible()

    press(page, "Filter")
    page.get_by_role("group", name="Colour by tag").get_by_label("pii").check()
    expect(card(page, "silver.orders").locator(".subtitle")).to_have_text("masked")
    page.keyboard.press("Escape")
    part(page, "silver.orders").click()
    expect(card(page, "silver.orders").locator(".subtitle")).to_have_text("pii, masked")

    wired.set(selected="term:Sale")
    expect(page.locator(".pane dl")).to_contain_text("synonymsdeal, order")
    wired.set(selected=f"silver.orders.{MARKUP}")
    expect(page.locator(".pane h2")).to_have_text(MARKUP)
    expect(page.locator(".app img")).to_have_count(0)
    press(page, "1 warning")
    expect(page.locator(".pane")).to_contain_text("Could not parse this statement.broken.sql, line 7")
    page.get_by_role("button", name="Sources").click()
    expect(page.locator(".pane")).to_contain_text("copy.sqlsql (tsql)")


def test_the_gaps_are_listed_by_cause_and_said_first_of_a_selection(show):
    unset = "".join(f"CREATE TABLE t{n} AS SELECT id FROM ${{env}}.orders;" for n in range(3))
    lineage = lw.from_sql(f"CREATE TABLE guessed AS SELECT a.x, z FROM a, b; {unset}")
    wired = show(LineageWidget(lineage._graph, "guessed.z"))
    page = wired.page
    expect(page.locator(".pane .flow > *").first).to_contain_text("Not complete: 1 gap may make its origin")
    press(page, "See the remedy")
    expect(page.locator(".pane .gap")).to_have_count(1)
    wired.set(selected="guessed.x")
    expect(page.locator(".pane h2")).to_have_text("x")
    expect(page.locator(".pane .caution")).to_have_count(0)
    press(page, repr(lineage).split(", ", 2)[2].rstrip(">"))
    expect(page.locator(".pane .gap .warn")).to_have_text(["unresolved-parameter", "ambiguous-column"])
    press(page, "Copy the remedy for unresolved-parameter")
    expect(page.locator(".toast code")).to_have_text(lineage.gaps()[0].remedy.partition("  # ")[0])


def test_an_empty_graph_says_so(show):
    wired = show(LineageWidget(Graph()))
    expect(wired.page.locator(".empty")).to_contain_text("No lineage to show")
    wired.set(view="sankey")
    expect(wired.page.locator(".empty")).to_contain_text("No lineage to show")


def test_a_large_graph_opens_as_a_map_and_asks_the_kernel_for_the_rest(show):
    wired = show(LineageWidget(chains(500, width=20)))
    page = wired.page
    expect(page.locator(".card .subtitle")).to_have_text(["250 tables"] * 6)
    expect(page.locator(".minimap")).to_have_count(0)
    page.locator(".card.silver .head").first.click()
    expect(page.get_by_text("230 more", exact=True)).to_be_visible()

    page.evaluate("window.busy = true")
    page.get_by_role("combobox").fill("b_321")
    expect(page.get_by_text("Searching the whole graph")).to_be_visible()
    page.wait_for_timeout(300)
    page.evaluate("window.flush()")
    expect(page.get_by_role("option")).to_have_count(3)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".waiting")).to_be_visible()
    expect(page.locator(".caution")).to_contain_text("may not be all")
    page.evaluate("window.busy = false; window.flush()")
    expect(page.locator(".hop code")).to_have_text(["b_321 + 1"] * 2)
    expect(page.locator(".waiting, .caution")).to_have_count(0)
    assert wired.widget.selected == "gold.t321.b_321"


def test_a_failure_in_the_kernel_shows_in_the_widget(show, monkeypatch):
    monkeypatch.setattr("lineage_widget.diagram.answers.tag_reach", lambda graph, tag: 1 / 0)
    page = show(LineageWidget(every_kind())).page
    press(page, "Filter")
    page.get_by_role("group", name="Colour by tag").get_by_label("pii").check()
    expect(page.get_by_role("alert")).to_contain_text("ZeroDivisionError")


def test_the_keyboard_alone(show, shop):
    wired = show(shop.show())
    page = wired.page
    page.evaluate("window.leaked = []; document.addEventListener('keydown', (event) => leaked.push(event.key))")
    page.locator(".viewport").focus()
    page.keyboard.press("/")
    page.keyboard.type("revenue")
    for key in ("Enter", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
        wired.settle()
    expect(page.locator(".spoken")).to_contain_text("total")
    expect(page.locator(".cursor")).to_be_visible()
    for key, selected in [
        ("Enter", "gold.revenue.total"),
        ("ArrowLeft", "gold.revenue.total"),
        ("Enter", "silver.orders.amount"),
        ("Escape", None),
        ("Alt+ArrowLeft", "silver.orders.amount"),
    ]:
        page.keyboard.press(key)
        wired.settle()
        assert wired.widget.selected == selected, key
    assert page.evaluate("leaked") == []


def test_the_wheel_scrolls_the_page_unless_ctrl_is_held_and_full_screen_fills_it(show, shop):
    page = show(shop.show(height=500)).page
    page.evaluate("document.body.style.height = '3000px'")
    page.mouse.move(100, 300)
    page.keyboard.down("Control")
    page.mouse.wheel(0, 100)
    page.keyboard.up("Control")
    expect(page.locator(".zoom")).to_have_text("81%")
    assert page.evaluate("scrollY") == 0
    page.mouse.wheel(0, 20)
    page.wait_for_function("scrollY > 0")
    expect(page.locator(".zoom")).to_have_text("81%")

    press(page, "Full screen")
    page.wait_for_function(
        "document.querySelector('.lineage-widget').shadowRoot.querySelector('.app').clientHeight === innerHeight"
    )
    press(page, "Leave full screen")
    expect(page.locator(".app")).to_have_css("height", "500px")


@pytest.mark.parametrize(("width", "dark"), [(750, True), (1400, False)])
def test_a_first_picture_is_readable_and_nothing_spills(show, demo, width, dark):
    page = show(demo.show("fct_sales.amount_eur"), width, dark).page
    if dark:
        skip_in_firefox(page, "dark colour scheme")
    expect(page.locator(".app")).to_have_css("color-scheme", "dark" if dark else "light")
    expect(page.locator(".row.selected")).to_be_in_viewport(ratio=1)
    expect(card(page, "shop.orders")).to_be_in_viewport(ratio=1)
    assert min(page.locator(".row text").evaluate_all(TYPE_SIZES)) >= 10
    assert page.locator(".toolbar").bounding_box()["height"] < 60
    assert page.locator(".head text, .row text").evaluate_all(SPILLS) == []


def test_a_wide_graph_opens_whole_as_readable_names_and_a_click_comes_closer(show, demo):
    page = show(demo.show(), 900).page
    assert page.locator(".card").count() == int(page.locator(".footer .size").inner_text().split()[0])
    boxes = page.locator(".card").evaluate_all("(all) => all.map((it) => it.getBoundingClientRect().toJSON())")
    assert all(box["left"] >= 0 and box["right"] <= 900 for box in boxes)
    assert min(page.locator(".card text").evaluate_all(TYPE_SIZES)) >= 10
    assert page.locator(".card text").evaluate_all(SPILLS) == []

    part(page, "gold.dbo.fct_sales").click()
    expect(part(page, "gold.dbo.fct_sales", "column amount_eur")).to_be_in_viewport(ratio=1)
    assert min(page.locator(".row text").evaluate_all(TYPE_SIZES)) >= 10


def test_the_menu_saves_the_page_that_python_does_and_no_local_folder(show, monkeypatch):
    sql = (
        r"CREATE TABLE t AS SELECT x || 'C:\Users\ann\a.csv' AS y FROM read_csv('C:\Users\ann\a.csv'); SELECT z FROM u"
    )
    lineage = lw.from_sql(sql, dialect="duckdb")
    wired = show(lineage.show("t.y", direction="upstream"))
    page = wired.page
    assert exported(page, "HTML").decode() == lineage.to_html("t.y", direction="upstream")
    wired.settle()
    assert "doctype" not in str(wired.widget.get_state("_replies"))
    for label in ("SVG", "Mermaid", "CSV"):
        text = exported(page, label).decode()
        assert "local-" in text and "Users" not in text, label
    assert "<svg" not in str(wired.widget.get_state("_replies"))

    monkeypatch.setattr("lineage_widget.widget.widget._LARGEST_REPORT", 1000)
    press(page, "Export")
    press(page, "HTML")
    expect(page.get_by_role("alert")).to_contain_text("lineage.save(")


def test_the_menu_hides_a_persons_folder_that_is_a_node_or_only_in_a_formula(show):
    sql = "CREATE TABLE t AS SELECT x || '/Workspace/Users/zelda@corp.com/in' AS y FROM read_parquet('/home/zelda')"
    page = show(lw.from_sql(sql, dialect="duckdb").show("t.y")).page
    for label in ("SVG", "Mermaid", "CSV"):
        text = exported(page, label).decode()
        assert "local-" in text and "zelda" not in text, label
