from playwright.sync_api import expect

import lineage_widget as lw
from tests.server.running import SQL, command_serving
from tests.widget.browser.driver import chromium


def test_the_served_page(tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "shop.sql").write_text(SQL)
    lw.from_sql("INSERT INTO copied SELECT x FROM original").save(tmp_path / "model.xml")
    with command_serving("--graph-dir", str(project), "--token", "s3cret") as url, chromium() as browser:
        page = browser.new_page(viewport={"width": 1300, "height": 700})
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("request", lambda request: requests.append(request.url))

        def drawn(name):
            return page.locator(".viewport").get_by_text(name, exact=True).first

        def paste(text):
            if not page.get_by_role("dialog").is_visible():
                page.get_by_role("button", name="Paste SQL").click()
            page.get_by_role("textbox", name="Paste SQL").fill(text)
            page.get_by_role("button", name="Draw", exact=True).click()

        page.goto(f"{url}/?token=s3cret")
        assert page.url == f"{url}/"
        drawn("revenue").click()
        (project / "shop.sql").write_text(SQL.replace("revenue", "takings"))
        expect(drawn("takings")).to_be_visible(timeout=20_000)
        expect(drawn("revenue")).to_be_hidden()

        paste("no SQL here")
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Found no lineage", timeout=20_000)
        paste("-- model: tidy\nselect id from {{ source('crm', 'people') }}")
        expect(drawn("tidy")).to_be_visible(timeout=20_000)
        paste((tmp_path / "model.xml").read_text())
        expect(drawn("copied")).to_be_visible(timeout=20_000)
        page.get_by_role("button", name="Back to files").click()
        expect(drawn("takings")).to_be_visible(timeout=20_000)
        assert errors == [] and all(it.startswith(url) for it in requests)
