"""The Code tab."""

import json

import pytest
from playwright.sync_api import expect

import lineage_widget as lw
from tests.projects import laid_out

FILES = {
    "orders.sql": "-- <img src=x onerror=alert(1)>\nCREATE TABLE orders AS\nSELECT cents / 100 AS amount,\n"
    "  hmac(buyer, 'hunter2', 'md5') AS buyer\nFROM raw",
    "copy.sql": "CREATE TABLE copied AS SELECT amount FROM orders",
    "revenue.sql": "-- Only the file says this.\nCREATE TABLE revenue AS\nSELECT sum(amount) AS total\nFROM copied",
}


@pytest.fixture
def lineage(tmp_path):
    return lw.load(laid_out(tmp_path, FILES), cache=False)


def test_it_steps_from_hop_to_hop_and_leaves_nothing_in_the_state(show, lineage):
    wired = show(lineage.show("revenue.total"))
    page = wired.page
    page.get_by_role("tab", name="Code").click()
    expect(page.locator(".code .marked")).to_have_text("SELECT sum(amount) AS total")
    expect(page.locator(".code .comment")).to_have_text("-- Only the file says this.")
    expect(page.locator(".stepper")).to_contain_text("hop 1 of 2")

    page.get_by_role("button", name="Next hop").click()
    expect(page.locator(".code .marked")).to_have_text("SELECT cents / 100 AS amount,")
    expect(page.locator(".code .marked")).to_have_attribute("data-line", "3")
    expect(page.locator(".code pre")).to_contain_text("hmac(buyer, '***', 'md5')")
    expect(page.locator(".code .comment")).to_have_text("-- <img src=x onerror=alert(1)>")
    assert "Only the file" not in json.dumps(wired.widget.get_state()) + lineage.to_html("revenue.total")


def test_it_says_that_the_file_has_changed(show, lineage, tmp_path):
    (tmp_path / "revenue.sql").write_text("SELECT 1")
    page = show(lineage.show("revenue.total")).page
    page.get_by_role("tab", name="Code").click()
    expect(page.locator(".code")).to_contain_text("The file has changed since it was loaded")


def test_a_saved_page_says_that_it_has_no_kernel(browser, lineage):
    page = browser.new_page()
    page.set_content(lineage.to_html("revenue.total"))
    page.get_by_role("tab", name="Code").click()
    expect(page.locator(".code")).to_contain_text("revenue.sql")
    expect(page.locator(".code")).to_contain_text("has no kernel")
    page.close()
