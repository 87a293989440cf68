"""The menus, the search box and the pointer, as a new user tries them."""

from playwright.sync_api import expect

import lineage_widget as lw
from lineage_widget.widget.widget import LineageWidget
from tests.projects import laid_out
from tests.widget.browser.driver import part, skip_in_firefox
from tests.widget.browser.graphs import chains


def test_a_click_on_an_options_name_filters_and_the_colours_are_copied(show, demo):
    wired = show(demo.show())
    page = wired.page
    page.get_by_role("button", name="Filter").click()
    page.locator(".filters").get_by_text("Gold", exact=True).click()
    page.get_by_role("group", name="Colour by tag").get_by_text("pii").click()
    expect(page.locator(".card.tinted").first).to_be_visible()
    wired.settle()
    assert (wired.widget.layers, wired.widget.color_by) == (("gold",), "pii")

    page.get_by_role("button", name="Export").click()
    page.get_by_role("button", name="Copy as Python").click()
    copied = eval(page.locator(".toast code").inner_text(), {"lineage": demo})
    assert (copied.layers, copied.color_by) == (("gold",), "pii")


def test_a_double_click_focuses_also_where_the_pane_opens_under_it(show, demo):
    wired = show(demo.show(), 930)
    skip_in_firefox(wired.page, "double click")
    last = max(wired.page.locator(".card").all(), key=lambda it: it.bounding_box()["x"])
    node, box = last.get_attribute("data-card"), last.bounding_box()
    wired.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 10)
    for count in (1, 2):
        wired.page.mouse.down(click_count=count)
        wired.page.mouse.up(click_count=count)
        wired.settle()
    assert (wired.widget.focus, wired.widget.selected) == (node, node)


def test_enter_waits_for_the_kernels_answer(show):
    page = show(LineageWidget(chains(500, width=20))).page
    page.evaluate("window.busy = true")
    page.get_by_role("combobox").fill("gold.t321.b_321")
    page.keyboard.press("Enter")
    page.wait_for_timeout(300)
    page.evaluate("window.busy = false; window.flush()")
    expect(page.locator(".pane h2")).to_have_text("b_321")


def test_a_notebook_that_only_reads_has_no_loop(show, tmp_path):
    files = {"look.py": "# Databricks notebook source\ndisplay(spark.table('sales').select('net'))"}
    page = show(lw.load(laid_out(tmp_path, files), cache=False).show("look")).page
    expect(part(page, "sales")).to_be_visible()
    expect(page.locator("[data-wire]")).to_have_count(1)
