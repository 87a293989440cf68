"""Python still gives the answers that `js/test/twins.test.ts` holds TypeScript to."""

import json
from itertools import pairwise

import pytest

from tests.export import record

LAYOUTS, UNIONS = (json.loads((record.CASES / f"{it}.json").read_text("utf-8")) for it in ("layouts", "unions"))
PICTURES = [(group["slice"], case) for group in LAYOUTS.values() for case in group["cases"]]


@pytest.mark.parametrize(("part", "case"), PICTURES)
def test_a_layout_is_the_recorded_one_and_no_cards_overlap(part, case):
    layout = record.laid_out(part, case["view"])
    assert layout == case["layout"]
    boxes = sorted(card[-4:] for card in layout["cards"])
    for (x, y, width, height), (next_x, next_y, *_) in pairwise(boxes):
        assert next_y > y + height if next_x == x else next_x > x + width


def test_the_text_exports_are_the_recorded_ones():
    graph = record.shop()
    for case in LAYOUTS["shop"]["cases"]:
        options = {
            name: value
            for name, value in case["view"].items()
            if name in ("direction", "depth") or (value and isinstance(value, list))
        }
        [now] = record.pictures(graph, (case["view"]["focus"], options))["cases"]
        assert (now["mermaid"], now.get("csv")) == (case["mermaid"], case.get("csv"))


@pytest.mark.parametrize("name", UNIONS)
def test_a_union_is_the_recorded_one(name):
    assert record.union(UNIONS[name]["files"]) == UNIONS[name]["slice"]


def test_the_recorded_union_follows_the_rules():
    part = UNIONS["the first value wins"]["slice"]
    klant = next(node for node in part["detail"]["nodes"] if node["id"] == "silver.dbo.klant")
    assert klant["description"] == "first"
    assert klant["columns"] == [
        {"name": "Id", "type": "int", "primary_key": True},
        {"name": "naam"},
        {"name": "stad", "properties": {"columnName": "stad"}},
    ]
    assert [text for _, _, text in klant["evidence"]] == ["a.yaml", "b.yaml"]
    assert [it["message"] for it in part["outline"]["warnings"] if it["code"] == "fragment-warning"] == [
        "No key on klant",
        "Another",
    ]
