"""Python still gives the answers that `js/test/twins.test.ts` holds TypeScript to."""

import json

import pytest

from tests.export import record

UNIONS = json.loads((record.CASES / "unions.json").read_text("utf-8"))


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
