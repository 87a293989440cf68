"""The model-labelled projects of the `*_cases.jsonl` files. Every secret in them is made up."""

import json
from pathlib import Path

import pytest

from tests.projects import column_edges, left_on_disk, loaded, table_edges

CASES = [
    json.loads(line)
    for file in sorted(Path(__file__).parent.glob("*_cases.jsonl"))
    for line in file.read_text(encoding="utf-8").splitlines()
]


def pairs(listed):
    return {(source.lower(), target.lower()) for source, target in listed}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, tmp_path, monkeypatch):
    expected = dict(case)
    lineage = loaded(tmp_path, monkeypatch, expected.pop("files"), **expected.pop("options", {}))
    warnings = "\n".join(f"{warning.message} {warning.file}" for warning in lineage.warnings()).lower()
    if (unread_format := expected.pop("or_warns", None)) and unread_format in warnings:
        assert unread_format in "\n".join(f"{gap.message} {gap.file}" for gap in lineage.gaps()).lower()
        return
    for key, found in (("tables", pairs(table_edges(lineage))), ("columns", pairs(column_edges(lineage)))):
        if key in expected:
            assert found == pairs(expected.pop(key))
        assert found >= pairs(expected.pop(f"has_{key}", ()))
        assert not found & pairs(expected.pop(f"no_{key}", ()))
    assert not {node.id.lower() for node in lineage.nodes()} & set(expected.pop("no_nodes", ()))
    for start, nodes in expected.pop("reaches", {}).items():
        assert {row.node.lower() for row in lineage.impact(start)} >= set(nodes)
    for start, nodes in expected.pop("misses", {}).items():
        assert not {row.node.lower() for row in lineage.impact(start)} & set(nodes)
    for tag, places in expected.pop("tagged", {}).items():
        assert {f"{row.node}.{row.column}".lower() for row in lineage.tagged(tag)} >= set(places)
    assert [text for text in expected.pop("warns", ()) if text not in warnings] == []
    if hidden := expected.pop("hidden", ()):
        on_disk = left_on_disk(tmp_path, lineage)
        assert [text for text in hidden if text in on_disk] == []
    assert expected.keys() == {"id", "kind"}
