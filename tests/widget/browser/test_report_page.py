"""A saved page for a reader who has never seen the tool: its head, its address, a phone, and a host's theme."""

import datetime
import json

import pytest
from playwright.sync_api import expect

import lineage_widget as lw
from tests.widget.browser.driver import card, part

SQL = """CREATE TABLE paid AS SELECT cents / 100 AS amount, id FROM orders WHERE status = 'paid';
CREATE TABLE revenue AS SELECT sum(amount) AS total FROM paid;
CREATE TABLE payroll AS SELECT salary FROM staff"""


@pytest.fixture
def visit(browser, tmp_path):
    """Open a file of `tmp_path` in a new tab. An error in it fails the test."""
    pages, faults = [], []

    def open_page(name="a.html", width=1366, **options):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 768}, **options))
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(name if ":" in name else f"{tmp_path.as_uri()}/{name}")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_page_says_what_it_is_and_leads_with_the_story(visit, tmp_path):
    (project := tmp_path / "shop").mkdir()
    (project / "a.sql").write_text(SQL)
    lw.load(project, cache=False).save(tmp_path / "a.html", focus="revenue", direction="upstream", title="<b>Takings")
    page = visit()
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>Takings")
    expect(page.locator(".stamp")).to_have_text(f"shop, {datetime.date.today()}")
    expect(page.get_by_role("tabpanel")).to_contain_text("Starts at")
    assert page.locator(".pane").bounding_box()["x"] < page.locator(".canvas").bounding_box()["x"]
    button(page, "Export").click()
    expect(button(page, "CSV")).to_be_visible()
    expect(page.get_by_text("Copy as Python")).to_have_count(0)

    button(page, "Dark theme").click()
    expect(page.locator(".app")).to_have_css("color-scheme", "dark")
    expect(button(page, "Back")).to_be_disabled()
    page.reload()
    expect(page.locator(".app")).to_have_css("color-scheme", "dark")


def test_local_folders_have_no_stand_in_and_namesakes_stay_apart(visit, tmp_path):
    files = ["/home/ann/in/rates.csv", "/home/ann/old/sales.csv", "/home/ann/new/sales.csv"]
    union = " UNION ALL ".join(f"SELECT x FROM read_csv('{file}')" for file in files)
    lw.from_sql(f"CREATE TABLE t AS {union}", dialect="duckdb").save(tmp_path / "a.html", focus="t.x")
    page = visit()
    starts = page.locator(".starts button")
    expect(starts).to_have_count(3)
    assert sorted(starts.all_inner_texts()) == ["folder-1/sales.csv.x", "folder-2/sales.csv.x", "rates.csv.x"]
    starts.first.click()
    assert "local-" not in page.locator(".app").inner_html() + page.url


def test_a_phone_opens_on_the_story_with_every_menu_on_screen(visit, tmp_path):
    lw.from_sql(SQL).save(tmp_path / "a.html", focus="revenue.total")
    page = visit(width=390)
    expect(page.get_by_text("sum(amount)")).to_be_in_viewport()
    expect(page.get_by_text("cents / 100")).to_be_in_viewport()
    expect(card(page, "revenue")).to_be_hidden()
    for name in ("Both ways", "Depth", "Filter", "Export"):
        button(page, name).click()
        expect(page.locator(".popup")).to_be_in_viewport(ratio=1)
        page.keyboard.press("Escape")
    page.locator(".search input").fill("a")
    expect(page.locator(".popup")).to_be_in_viewport(ratio=1)
    page.locator(".search input").fill("")
    button(page, "Diagram").click()
    expect(card(page, "revenue")).to_be_visible()
    edges = page.locator(".app button:visible").evaluate_all(
        "(all) => all.map((it) => it.getBoundingClientRect().right)"
    )
    assert max(edges) <= 390
    button(page, "Story").click()
    expect(page.get_by_role("tabpanel")).to_be_visible()


def test_reload_back_and_a_sent_link_keep_the_view(visit, tmp_path):
    lw.from_sql(SQL).save(tmp_path / "a.html")
    page = visit("a.html?signed=1")
    part(page, "paid", "column amount").click()
    button(page, "Focus here").click()
    button(page, "Upstream").click()
    expect(page).to_have_url(f"{tmp_path.as_uri()}/a.html?signed=1#focus=paid.amount&direction=upstream")
    page.reload()
    for tab in (page, visit(page.url)):
        expect(tab.get_by_role("heading", level=2)).to_have_text("amount")
        expect(button(tab, "Upstream")).to_have_attribute("aria-pressed", "true")
        expect(card(tab, "payroll")).to_have_count(0)
    page.bring_to_front()
    page.evaluate("history.back()")
    expect(button(page, "Both")).to_have_attribute("aria-pressed", "true")
    button(page, "Back").click()
    expect(card(page, "payroll")).to_be_visible()
    button(page, "Forward").click()
    expect(card(page, "payroll")).to_have_count(0)

    page.evaluate("location.hash = 'focus=paid.nothing&depth=x&view=pie'")
    expect(page.get_by_role("alert")).to_have_text("This page has nothing called paid.nothing.")
    expect(card(page, "payroll")).to_be_visible()


def test_the_address_holds_the_open_part(visit, tmp_path):
    domains = {f"{name}.t{at}": {"domain": name} for name in ("sales", "stock", "staff") for at in range(25)}
    lineage = lw.from_sql(";".join(f"CREATE TABLE {name} AS SELECT x FROM src" for name in domains)).edit(nodes=domains)
    lineage.save(tmp_path / "a.html")
    page = visit()
    page.locator("[data-card]", has_text="stock").click()
    expect(card(page, "stock.t0")).to_be_visible()
    page.reload()
    expect(card(page, "stock.t0")).to_be_visible()
    assert "part=stock" in page.url
    page.evaluate("history.back()")
    expect(card(page, "stock.t0")).to_have_count(0)


def test_a_fragment_of_nothing_is_refused_and_back_undoes_a_load(visit, tmp_path):
    lw.from_sql(SQL).save(tmp_path / "a.html", title="Shop")
    page = visit()

    def load(**document):
        file = {"name": "x.json", "mimeType": "application/json", "buffer": json.dumps(document).encode()}
        page.locator("input[type=file]").set_input_files(file)

    load(nodes=[1, 2], edges=[3])
    expect(page.get_by_role("alert")).to_contain_text("x.json is without a node or edge that can be read: nodes[0]")
    load(nodes=[], edges=[])
    expect(page.get_by_role("alert")).to_contain_text("Found no node in x.json")
    expect(card(page, "paid")).to_be_visible()
    load(nodes=[{"id": "gold.a", "type": "gold"}, 2], edges=[])
    expect(page.locator(".notice")).to_contain_text("Not all could be read (x.json): nodes[1]")
    expect(page.get_by_role("heading", level=1)).to_have_text("Lineage")
    button(page, "Back").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Shop")
    expect(card(page, "paid")).to_be_visible()


@pytest.mark.parametrize(("theme", "system"), [("light", "dark"), ("dark", "light")])
def test_a_frame_follows_an_exported_notebook_and_not_the_system(visit, tmp_path, theme, system):
    output = lw.from_sql(SQL).show(mode="html")._repr_mimebundle_()["text/html"]
    body = f'<body data-jp-theme-light="{json.dumps(theme == "light")}">'
    (tmp_path / "a.html").write_text(f'<!doctype html><meta charset="utf-8">{body}{output}', encoding="utf-8")
    page = visit(color_scheme=system)
    frame = page.frame_locator("iframe")
    expect(frame.locator(".app")).to_have_css("color-scheme", theme)
    expect(page.locator("img")).to_have_css("color-scheme", theme)
    expect(frame.locator(".masthead")).to_have_count(0)


def test_a_widget_can_hold_its_slice_alone(show):
    lineage = lw.from_sql(SQL)
    assert "payroll" in json.dumps(lineage.show("revenue.total").get_state())
    wired = show(widget := lineage.show("revenue.total", slice_only=True))
    expect(wired.page.locator(".notice")).to_contain_text("holds only the path of revenue.total")
    wired.page.get_by_role("button", name="Show all").click()
    wired.settle()
    framed = lineage.show("revenue.total", mode="html", slice_only=True)._repr_mimebundle_()
    filtered = lineage.edit(nodes={"paid": {"domain": "sales"}}).show(domains="sales", slice_only=True)
    held = list(map(json.dumps, (widget.get_state(), framed, filtered.get_state())))
    assert "cents / 100" in held[0] and "cents / 100" in held[1] and "paid" in held[2]
    assert not any(name in text for name in ("payroll", "salary") for text in held)
    with pytest.raises(lw.LineageError, match="needs a focus or a filter"):
        lineage.show(slice_only=True)
