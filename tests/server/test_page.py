import pytest
from playwright.sync_api import expect

import lineage_widget as lw
from tests.server.running import SQL, command_serving, serving
from tests.widget.browser.driver import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(viewport={"width": 1300, "height": 700}), []
    page.on("pageerror", lambda error: errors.append(error.message))
    yield page
    page.close()
    assert errors == []


def drawn(page, name):
    return page.locator(".viewport").get_by_text(name, exact=True).first


def paste(page, text):
    if not page.get_by_role("dialog").is_visible():
        page.get_by_role("button", name="Paste SQL").click()
    page.get_by_role("textbox", name="Paste SQL").fill(text)
    page.get_by_role("button", name="Draw", exact=True).click()


def test_the_served_page(page, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "shop.sql").write_text(SQL)
    lw.from_sql("INSERT INTO copied SELECT x FROM original").save(tmp_path / "model.xml")
    with command_serving("--graph-dir", str(project), "--token", "s3cret") as url:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{url}/?token=s3cret")
        assert page.url == f"{url}/"
        drawn(page, "revenue").click()
        (project / "shop.sql").write_text(SQL.replace("revenue", "takings"))
        expect(drawn(page, "takings")).to_be_visible(timeout=20_000)
        expect(drawn(page, "revenue")).to_be_hidden()

        paste(page, "no SQL here")
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Found no lineage", timeout=20_000)
        paste(page, "-- model: tidy\nselect id from {{ source('crm', 'people') }}")
        expect(drawn(page, "tidy")).to_be_visible(timeout=20_000)
        paste(page, (tmp_path / "model.xml").read_text())
        expect(drawn(page, "copied")).to_be_visible(timeout=20_000)
        page.get_by_role("button", name="Back to files").click()
        expect(drawn(page, "takings")).to_be_visible(timeout=20_000)
        assert all(it.startswith(url) for it in requests)


def test_faults_of_pasted_text_and_loaded_files_are_told(page, http):
    page.goto(f"{http.base_url}?token=old")
    expect(page).to_have_url(str(http.base_url))
    paste(page, "CREATE TABLE a AS SELECT x FROM b;\n\nselec y FROM a;")
    box = page.get_by_role("dialog")
    expect(box.get_by_role("alert")).to_contain_text("Line 3: Cannot read the statement", timeout=20_000)
    selected = box.get_by_role("textbox").evaluate("(it) => it.value.slice(it.selectionStart, it.selectionEnd)")
    assert selected == "selec y FROM a;"
    expect(drawn(page, "revenue")).to_be_attached()
    page.get_by_role("button", name="Draw the rest").click()
    expect(page.locator(".notice")).to_contain_text("Not all could be read (line 3)")
    paste(page, "select x from {{ ref('a') }}\nselect y from {{ ref('b') }}")
    expect(box.locator(".caution")).to_contain_text("-- model:")
    expect(box.get_by_role("alert")).to_contain_text("Line 2")
    page.get_by_role("button", name="Close", exact=True).click()

    def load(text):
        texts = {"good.sql": "CREATE TABLE fine AS SELECT x FROM b".encode("utf-16"), "bad.json": text.encode()}
        files = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in texts.items()]
        page.locator("input[type=file]").set_input_files(files)

    for text, cause in {
        '{"nodes": [': "Not valid JSON",
        '{"nodes":[1,2],"edges":[3]}': "nodes[0]",
        "": "empty",
    }.items():
        load(text)
        expect(page.get_by_role("alert")).to_contain_text(cause)
        expect(page.get_by_role("alert")).to_contain_text("bad.json")
        expect(drawn(page, "a")).to_be_visible()
    load('{"version": 1, "nodes": [{"id": "gold.c"}]}')
    expect(drawn(page, "fine")).to_be_visible()


def test_a_link_and_pasted_text_outlive_a_reload_and_a_restart(page, project):
    heading = page.get_by_role("heading", level=2)
    with serving(project, token="first") as http:
        url, port = str(http.base_url), http.base_url.port
        page.goto(f"{url}?token=first#focus=Paid.Amount&depth=1")
        expect(heading).to_have_text("amount")
        expect(page).to_have_url(link := f"{url}#focus=paid.amount&depth=1")
        paste(page, "CREATE TABLE private AS SELECT x FROM b")
        drawn(page, "private").click()
        expect(heading).to_have_text("private")
        page.reload()
        expect(heading).to_have_text("private")
        assert page.url == url
    with serving(project, token="second", port=port):
        expect(page.locator(".notice")).to_contain_text("Reload this page to enter its token", timeout=20_000)
        page.reload()
        for token in ("first", "second"):
            page.get_by_label("Token").fill(token)
            page.get_by_role("button", name="Open").click()
            if token == "first":
                expect(page.get_by_role("alert")).to_contain_text("not this server's token")
        expect(heading).to_have_text("private", timeout=20_000)
        page.get_by_role("button", name="Paste SQL").click()
        expect(page.get_by_role("textbox", name="Paste SQL")).to_have_value("CREATE TABLE private AS SELECT x FROM b")
        page.evaluate("history.go(-2)")
        expect(heading).to_have_text("amount")
        assert page.url == link
        page.context.clear_cookies()
        page.goto(f"{url}?token=first#depth=2")
        expect(page).to_have_url(f"{url}#depth=2")
