"""The model-labelled projects of the `*_cases.jsonl` files. Every secret in them is made up."""

import json
from pathlib import Path

import pytest

from tests.projects import left_on_disk, loaded

CASES = [
    json.loads(line)
    for file in sorted(Path(__file__).parent.glob("*_cases.jsonl"))
    for line in file.read_text(encoding="utf-8").splitlines()
]


def pairs(listed):
    return {(source.lower(), target.lower()) for source, target in listed}


def edges(lineage):
    """Between tables, without those that lead into code, and between columns."""
    code = {node.id for node in lineage.nodes() if node.kind in ("notebook", "procedure", "job", "query")}

    def column(node, name):
        return name if node in code else f"{node}.{name}"

    ends = ((edge.source, edge.target) for edge in lineage.edges())
    yield "tables", pairs(pair for pair in ends if pair[0] != pair[1] and code.isdisjoint(pair))
    yield (
        "columns",
        pairs((column(e.source, e.source_column), column(e.target, e.target_column)) for e in lineage.column_edges()),
    )


def file_name(path):
    return path.lower().removeprefix("file:").rpartition("/")[2]


def sources_of(lineage, path):
    """For each column of the file, the files and columns where it starts."""
    (node,) = (node for node in lineage.nodes() if node.kind == "file" and file_name(node.id) == file_name(path))
    starts = ((column.name, lineage.origins(f"{node.id}.{column.name}")) for column in node.columns)
    return {
        name.lower(): pairs((file_name(row.node), row.column) for row in rows if row.end != "constant")
        for name, rows in starts
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, tmp_path, monkeypatch):
    expected = dict(case)
    lineage = loaded(tmp_path, monkeypatch, expected.pop("files"), **expected.pop("options", {}))
    warnings = "\n".join(f"{warning.message} {warning.file}" for warning in lineage.warnings()).lower()
    if (unread_format := expected.pop("or_warns", None)) and unread_format in warnings:
        assert unread_format in "\n".join(f"{gap.message} {gap.file}" for gap in lineage.gaps()).lower()
        return
    for key, found in edges(lineage):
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
    for path, columns in expected.pop("origins", {}).items():
        wanted = {
            name.lower(): pairs((file_name(file), own) for file, own in starts) for name, starts in columns.items()
        }
        assert sources_of(lineage, path) == wanted
    assert [text for text in expected.pop("warns", ()) if text not in warnings] == []
    if hidden := expected.pop("hidden", ()):
        # A person's folder is kept out of what is handed over, but not out of their own code.
        on_disk = left_on_disk(tmp_path, lineage, with_code=case["id"] != "user-folders")
        assert [text for text in hidden if text in on_disk] == []
    assert expected.keys() == {"id", "kind"}
