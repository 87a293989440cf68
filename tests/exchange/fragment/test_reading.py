import json
from pathlib import Path

import pytest

import lineage_widget as lw
from lineage_widget.exchange.fragment.reader import is_fragment

WIKI = Path(__file__).parent / "data" / "wiki"


def test_nodes_unite_by_id_and_the_first_value_wins():
    nodes = {node.id: node for node in lw.load(WIKI).nodes()}
    assert {node.id: (node.name, node.kind, node.layer) for node in nodes.values()} == {
        "source.crm.klant": ("Klant", "table", "source"),
        "bronze.dbo.klant": ("Klant", "table", "bronze"),
        "silver.dbo.klant": ("Later name", "table", "silver"),
        "nb.gold.D_Klant": ("D_Klant", "notebook", "gold"),
        "gold.dbo.d_klant": ("d_klant", "table", "gold"),
        "model.Klant": ("Klant", "model-object", "model"),
        "model.Verkopen": ("Verkopen", "model-object", "model"),
    }
    assert [(c.name, c.type, c.primary_key) for c in nodes["silver.dbo.klant"].columns] == [
        ("klant_id", "int", True),
        ("regio", None, False),
    ]
    bronze = nodes["bronze.dbo.klant"]
    assert (bronze.properties, bronze.complete, bronze.file, bronze.line) == (
        {"retention": "30d"},
        False,
        "fabric-graph.json",
        6,
    )
    assert not nodes["gold.dbo.d_klant"].declared


def test_edges_and_warnings_count_once():
    lineage = lw.load(WIKI)
    assert len(lineage.edges()) == 6
    assert [w.message for w in lineage.warnings("fragment-warning")] == [
        "No target for gold.D_Sales [línea 3]",
        "Second warning",
    ]
    assert [(w.code, w.file, w.line) for w in lineage.warnings("GOLD.dbo.d_klant")] == [
        ("undeclared-node", "notebook-graph.json", 15)
    ]


def test_queries_cross_files():
    lineage = lw.load(WIKI)
    assert [hop.node for hop in lineage.downstream("silver.dbo.klant")] == [
        "nb.gold.D_Klant",
        "gold.dbo.d_klant",
        "model.Klant",
    ]
    assert [(row.node, row.column) for row in lineage.find_column("klantnr")] == [("bronze.dbo.klant", "klant_id")]
    assert [(s.file, s.producer) for s in lineage.sources()] == [
        ("fabric-graph.json", "fabric-graph"),
        ("notebook-graph.json", None),
    ]


def test_a_bad_entry_costs_itself_alone(tmp_path):
    (tmp_path / "x-graph.json").write_text("""{"version": 1, "metadata": 3,
        "nodes": [
            {"type": "gold"},
            {"id": "gold.s.a", "type": "platinum", "columns": [{"isPrimaryKey": true}, {"sourceColumn": "x"}]},
            {"id": "gold.s.b", "columns": "x"}],
        "edges": [
            null,
            {"from": "gold.s.a", "to": "gold.s.b", "kind": "magic"}],
        "warnings": "one"}""")
    lineage = lw.load(tmp_path)
    assert [(n.id, n.layer, [c.name for c in n.columns]) for n in lineage.nodes()] == [
        ("gold.s.a", "gold", ["x"]),
        ("gold.s.b", "gold", []),
    ]
    assert [(edge.source, edge.target, edge.kind) for edge in lineage.edges()] == [("gold.s.a", "gold.s.b", "lineage")]
    assert [(w.code, w.line) for w in lineage.warnings()] == [
        ("fragment-bad-node", 3), ("fragment-unknown-type", 4), ("fragment-bad-column", 4), ("fragment-bad-column", 5),
        ("fragment-bad-edge", 7), ("fragment-unknown-kind", 8), ("fragment-invalid", None),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"version": 1, "nodes": [], "edges": []}', True),
        ('{"edges": [{"from": "a", "to": "b"}]}', True),
        ('{"nodes": [{"id": "a", "type": "gold"}]}', True),
        ('{"metadata": {"generator": "model-graph"}}', True),
        ('{"nodes": {"model.a": {}}, "metadata": {}}', False),
        ('{"nodes": [{"id": "a", "type": "notebook"}], "edges": [{"source": "a", "target": "b"}]}', False),
        ('{"nodes": [{"label": "x"}]}', False),
        ("[]", False),
    ],
)
def test_detection(text, expected):
    assert is_fragment(json.loads(text)) is expected


def test_properties_nested_too_deeply_are_left_out():
    deep, fine = json.loads("[" * 700 + "]" * 700), json.loads("[" * 100 + "]" * 100)
    node = {"id": "a", "type": "gold", "deep": deep, "fine": fine, "columns": [{"name": "x", "deep": deep}]}
    lineage = lw.load({"nodes": [node]})
    (found,) = lineage.nodes().to_dicts()
    assert (found["properties"], found["columns"][0]["properties"]) == ({"fine": fine}, {})
    assert sorted(warning.code for warning in lineage.warnings()) == ["fragment-bad-column", "fragment-bad-node"]
