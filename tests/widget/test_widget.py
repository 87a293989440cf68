"""The widget's traits, without a browser."""

import json
from pathlib import Path

import ipywidgets
import pytest

import lineage_widget as lw
from lineage_widget.diagram.answers import ANSWERS
from lineage_widget.widget.widget import LineageWidget
from tests.widget.browser.graphs import chains, every_kind


@pytest.fixture(scope="module")
def demo():
    return lw.demo()


@pytest.fixture(scope="module")
def large():
    return chains(500, width=20)


def test_names_are_normalised_and_observable(demo):
    widget, seen = demo.show(), []
    widget.observe(lambda change: seen.append(change.new), "selected")
    widget.selected = "FCT_SALES.Amount_Eur"
    widget.selected = "dim_customer"
    widget.selected = None
    assert seen == ["gold.dbo.fct_sales.amount_eur", "gold.dbo.dim_customer", None]


def test_a_new_focus_is_selected_too(demo):
    widget = demo.show("fct_sales")
    assert widget.selected == "gold.dbo.fct_sales"
    widget.focus = "dim_product"
    assert widget.selected == "gold.dbo.dim_product"


def test_the_browser_may_focus_one_thing_and_keep_another_selected(demo):
    widget = demo.show("fct_sales")
    widget.set_state({"focus": "gold.dbo.dim_product"})
    assert (widget.focus, widget.selected) == ("gold.dbo.dim_product", "gold.dbo.fct_sales")


def test_other_widgets_can_drive_it(demo):
    widget, slider = demo.show("fct_sales"), ipywidgets.IntSlider(2)
    ipywidgets.link((slider, "value"), (widget, "depth"))
    assert widget.depth == 2
    widget.set_state({"depth": 4})
    assert slider.value == 4


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("focus", "fct_sale", "gold.dbo.fct_sales"),
        ("direction", "up", "upstream, downstream, both"),
        ("depth", -1, "whole number"),
        ("depth", True, "whole number"),
        ("view", "tree", "graph, sankey"),
        ("theme", "night", "auto, light, dark"),
        ("layers", ["gold", "tin"], "source, bronze"),
        ("layers", 3, "list of names"),
        ("kinds", "tables", "table, view"),
        ("domains", "sale", "sales"),
        ("tags", ["secret"], "pii"),
        ("jobs", "nightly", "No job"),
        ("height", "600px", "pixels"),
    ],
)
def test_a_wrong_value_lists_what_would_work_and_changes_nothing(demo, name, value, hint):
    with pytest.raises(lw.LineageError, match=hint):
        demo.show(**{name: value})
    widget = demo.show()
    before = getattr(widget, name)
    with pytest.raises(lw.LineageError, match=hint):
        setattr(widget, name, value)
    assert getattr(widget, name) == before


def test_a_filter_takes_one_name_or_several_in_any_case():
    widget = LineageWidget(every_kind())
    widget.layers, widget.tags, widget.jobs = ["Gold", "silver"], "PII", "nightly"
    assert (widget.layers, widget.tags, widget.jobs) == (("gold", "silver"), ("pii",), ("job:Nightly",))


def test_selecting_outside_the_slice_brings_it_in(large):
    widget = LineageWidget(large, "gold.t1")
    assert "silver.t400" not in widget._detail
    widget.selected = "silver.t400.c0"
    assert {"bronze.t400", "silver.t400", "gold.t400", "gold.t1"} <= {
        node["id"] for node in json.loads(widget._detail)["nodes"]
    }


def test_every_request_gets_a_reply_also_when_it_fails(large):
    widget = LineageWidget(large)
    requests = {"search": {"id": "1", "argument": "a_499"}, "cover": {"id": "2", "argument": "nonsense"}}
    widget.set_state({"_requests": requests})

    assert [hit["node"] for hit in widget._replies["search"]["result"]["best"]] == [
        "bronze.t499",
        "gold.t499",
        "silver.t499",
    ]
    assert widget._replies["cover"]["id"] == "2"
    assert "Expected" in widget._replies["cover"]["error"]


def test_a_fault_of_ours_gets_a_reply_with_its_traceback(monkeypatch):
    monkeypatch.setitem(ANSWERS, "search", lambda *_: 1 / 0)
    widget = lw.from_sql("INSERT INTO b SELECT x FROM a").show()
    widget.set_state({"_requests": {"search": {"id": "1", "argument": "a"}}})
    reply = widget._replies["search"]
    assert "ZeroDivisionError" in reply["error"] and "widget.widget:" in reply["traceback"]


def test_the_quickstart_runs_and_stores_no_output():
    notebook = json.loads((Path(__file__).parents[2] / "examples" / "quickstart.ipynb").read_text(encoding="utf-8"))
    names = {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            assert cell["outputs"] == []
            exec("".join(cell["source"]), names)
    assert names["w"].selected == "gold.dbo.fct_sales.amount_eur"


def test_a_new_focus_reaches_the_browser_in_one_message(large, monkeypatch):
    widget, sent = LineageWidget(large, "gold.t1"), []
    # ipywidgets 7 sends nothing without a kernel.
    monkeypatch.setattr(type(widget.comm), "kernel", object(), raising=False)
    monkeypatch.setattr(widget, "_send", lambda message, buffers=None: sent.append(set(message["state"])))
    widget.focus = "gold.t300.c0"
    assert sent == [{"focus", "selected", "_detail"}]


def test_two_views_do_not_evict_each_others_cards(large):
    widget = LineageWidget(large)
    for node in ("gold.t5", "gold.t405"):
        widget.set_state({"_requests": {"cover": {"id": node, "argument": {"nodes": [node]}}}})
    assert {"gold.t5", "gold.t405"} <= {node["id"] for node in json.loads(widget._detail)["nodes"]}


def test_a_linked_slider_keeps_its_place_when_there_is_no_limit(demo):
    widget, slider = demo.show(), ipywidgets.IntSlider(2, min=1, max=6)
    link = ipywidgets.link((slider, "value"), (widget, "depth"))
    widget.set_state({"depth": None})
    assert (widget.depth, slider.value) == (None, 2)
    widget.depth = 4
    link.unlink()
    widget.depth = 5
    assert slider.value == 4


def test_numpys_numbers_are_taken(demo):
    import numpy as np

    widget = demo.show(depth=np.int64(1), height=np.int32(400))
    widget.depth = np.int64(2)
    assert json.dumps([widget.depth, widget.height]) == "[2, 400]"


def test_setting_the_present_focus_selects_it(demo):
    widget = demo.show("fct_sales")
    widget.selected = None
    widget.focus = widget.focus
    assert widget.selected == "gold.dbo.fct_sales"
