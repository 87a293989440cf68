"""The map of a large graph, and gaps in the picture."""

import pytest
from playwright.sync_api import expect

import lineage_widget as lw
from lineage_widget.diagram.slice import slice_of
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Edge
from lineage_widget.widget.widget import LineageWidget
from tests.widget.browser.driver import card, exported, part
from tests.widget.browser.graphs import chains, node

TITLES = "(all) => all.map((it) => [...it.querySelectorAll('.title')].map((line) => line.textContent).join(''))"
IN_VIEW = """(it) => {
  const [own, screen] = [it, it.closest('.viewport')].map((element) => element.getBoundingClientRect());
  return own.left >= screen.left && own.right <= screen.right && own.top >= screen.top && own.bottom <= screen.bottom;
}"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Three subjects of 30 staging tables each. `sales__hub` reads three of them, and the marts read the hub."""
    root = tmp_path_factory.mktemp("project")
    files = {"idle/all": "CREATE TABLE idle_a (id INT); CREATE TABLE idle_b (id INT)"}
    for subject in ("sales", "people", "supply"):
        tables = (f"CREATE TABLE silver.{subject}__t{n} AS SELECT id FROM {subject}.raw{n}" for n in range(30))
        files[f"{subject}/all"] = ";\n".join(tables)
    files["sales/hub"] = """CREATE TABLE silver.sales__hub AS SELECT id FROM silver.sales__t7
        UNION SELECT id FROM silver.sales__t8 UNION SELECT id FROM silver.people__t1"""
    files["board/all"] = """CREATE TABLE gold.revenue AS SELECT id FROM silver.sales__hub;
        CREATE TABLE gold.yearly AS SELECT lost FROM silver.sales__hub"""
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / f"{name}.sql").write_text(text)
    return lw.load(root, cache=False)


def a_part(page, layer, name):
    return page.locator(f".card.{layer}", has=page.get_by_text(name, exact=True))


def crumbs(page):
    return page.get_by_role("navigation").locator("button:not(.shelf, .link), b")


def test_a_part_opens_in_place_and_in_view_and_back_restores_it(show, project):
    wired = show(project.show(), width=930)
    page = wired.page
    expect(page.locator(".card.silver .subtitle")).to_have_text(["30 tables", "30 tables", "31 tables"])
    a_part(page, "silver", "sales").hover()
    expect(page.locator(".wire.own")).to_have_count(3)

    a_part(page, "silver", "sales").click()
    expect(crumbs(page)).to_have_text(["All parts", "sales"])
    assert page.locator(".frame").evaluate(IN_VIEW)
    expect(card(page, "silver.sales__hub").locator(".title")).to_have_text("hub")
    expect(card(page, "silver.sales__t8")).to_be_visible()
    expect(a_part(page, "silver", "people")).to_be_attached()
    page.get_by_text("11 more", exact=True).click()
    expect(page.locator("[data-card^='silver.sales__']")).to_have_count(31)

    wired.set(focus="gold.revenue.id")
    expect(crumbs(page)).to_have_text(["All parts", "board", "revenue.id"])
    page.get_by_role("button", name="Back").click()
    expect(crumbs(page)).to_have_text(["All parts", "sales"])
    page.get_by_role("button", name="Back").click()
    expect(page.locator(".frame")).to_have_count(0)

    wired.set(selected="silver.supply__t29")
    expect(crumbs(page)).to_have_text(["All parts", "supply"])
    part(page, "silver.supply__t29", "column id").click()
    wired.settle()
    assert wired.widget.focus == "silver.supply__t29.id"


def test_a_saved_page_has_the_map_the_shelf_and_the_remedies_for_the_keyboard(browser, project):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_content(project.to_html())
    assert b"idle_a" in exported(page, "Mermaid")
    page.get_by_role("button", name="Unconnected: 2 tables").press("Enter")
    expect(page.locator(".card .title")).to_have_text(["idle_a", "idle_b"])
    page.locator(".viewport").press("Escape")
    expect(crumbs(page)).to_have_text(["All parts"])

    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".spoken")).to_have_text("Part board, 2 tables, Gold, 1 gap")
    page.keyboard.press("g")
    expect(page.locator(".pane")).to_contain_text("of board")
    expect(page.locator(".gap")).to_contain_text("lost")
    page.keyboard.press("Enter")
    expect(card(page, "gold.yearly")).to_be_visible()
    page.close()


def test_the_kernel_sends_a_part_that_the_slice_lacks(show, monkeypatch):
    monkeypatch.setattr("lineage_widget.widget.widget.slice_of", lambda *given: slice_of(*given, budget=30_000))
    page = show(LineageWidget(chains(200))).page
    expect(page.locator(".card .subtitle")).to_have_text(["100 tables"] * 6)
    assert {text.rpartition(": ")[2] for text in page.locator(".wire title").all_text_contents()} == {"100 edges"}
    a_part(page, "silver", "odd").click()
    expect(page.locator("[data-card^='silver.t']")).to_have_count(20)


def test_few_tables_show_beside_many_metrics_and_a_job_waits_on_a_shelf(show):
    few = chains(3)
    metrics = [node(f"metric:m{number}", "metric", "model") for number in range(80)]
    code = [node("job:Nightly", "job", "gold"), node("notebook:Load", "notebook", "gold")]
    edges = [*(Edge("gold.t0", it.id, "reads") for it in metrics), Edge("job:Nightly", "notebook:Load", "contains")]
    page = show(
        LineageWidget(Graph([*few.nodes.values(), *metrics, *code], [*few.edges, *edges], few.bound_steps))
    ).page

    assert sorted(page.locator(".card").evaluate_all(TITLES)) == ["metrics", *sorted(["t0", "t1", "t2"] * 3)]
    page.get_by_role("button", name="Orchestration").click()
    expect(page.locator(".card .title")).to_have_text(["Nightly", "Load"])


def test_no_two_names_read_alike_at_any_zoom(show):
    long = "quality_measures__int_shared_exclusions_of_the_{}_kind_for_hospice_and_palliative_care_exclusions"
    nodes = [node(long.format(it), "table", "gold") for it in ("first", "second", "third")]
    page = show(LineageWidget(Graph(nodes))).page
    for _ in range(3):
        titles = page.locator(".card").evaluate_all(TITLES)
        assert len(set(titles)) == 3
        for _ in range(4):
            page.get_by_role("button", name="Zoom out").click()
    size = page.locator(".title").first.evaluate("(it) => it.getScreenCTM().a * parseFloat(it.style.fontSize)")
    assert size >= 8


def test_a_guess_says_why_a_warning_leads_to_its_card_and_that_to_the_remedy(show, tmp_path):
    (tmp_path / "a.sql").write_text("CREATE TABLE shop.eu.orders (id INT)")
    (tmp_path / "b.sql").write_text("CREATE TABLE gold.sales AS SELECT id FROM orders")
    graph = lw.load(tmp_path, cache=False)._graph
    off = node("gold.off", "table", "gold", properties={"status": "disabled"})
    wired = show(LineageWidget(Graph([*graph.nodes.values(), off], graph.edges, graph.bound_steps, graph.warnings)))
    page = wired.page
    expect(page.locator(".card.disabled .subtitle")).to_have_text("disabled")
    expect(page.locator(".wire.guessed .line")).not_to_have_css("stroke-dasharray", "none")
    page.locator(".wire.guessed .reach").dispatch_event("click", {"detail": 1})
    expect(page.locator(".pane")).to_contain_text("'orders' was taken to mean 'shop.eu.orders'")

    page.get_by_title("Gaps", exact=True).click()
    page.get_by_role("button", name="1 warning").click()
    page.locator(".pane").get_by_role("button", name="gold.sales").click()
    expect(page.locator(".card.selected")).to_have_attribute("data-card", "gold.sales")
    part(page, "gold.sales", "gaps").click()
    expect(page.locator(".gap code")).to_contain_text('"orders": "shop.eu.orders"')
