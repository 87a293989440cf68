"""The model-labelled projects of `safety_cases.jsonl`. Every secret in them is made up."""

import json
from pathlib import Path

import pytest

from tests.projects import column_edges, left_on_disk, loaded, table_edges

CASES = [
    json.loads(line) for line in Path(__file__).with_name("safety_cases.jsonl").read_text(encoding="utf-8").splitlines()
]


def pairs(listed):
    return {(source.lower(), target.lower()) for source, target in listed}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, tmp_path, monkeypatch):
    expected = dict(case)
    lineage = loaded(tmp_path, monkeypatch, expected.pop("files"), **expected.pop("options", {}))
    for key, found in (("tables", pairs(table_edges(lineage))), ("columns", pairs(column_edges(lineage)))):
        if key in expected:
            assert found == pairs(expected.pop(key))
        assert found >= pairs(expected.pop(f"has_{key}", ()))
    assert not {node.id.lower() for node in lineage.nodes()} & set(expected.pop("no_nodes", ()))
    for start, nodes in expected.pop("misses", {}).items():
        assert not {row.node.lower() for row in lineage.impact(start)} & set(nodes)
    for tag, places in expected.pop("tagged", {}).items():
        assert {f"{row.node}.{row.column}".lower() for row in lineage.tagged(tag)} >= set(places)
    if hidden := expected.pop("hidden", ()):
        on_disk = left_on_disk(tmp_path, lineage)
        assert [text for text in hidden if text in on_disk] == []
    assert expected.keys() == {"id", "kind"}
