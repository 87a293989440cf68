import json
import os
import time

import msgspec
import pytest

import lineage_widget as lw
from lineage_widget.diagram.answers import freshness
from lineage_widget.diagram.slice import covers, is_whole, slice_of
from lineage_widget.diagram.wire import Input, Wanted
from lineage_widget.queries.lookup import Target
from tests.widget.browser.graphs import chains


def test_a_small_graph_goes_whole_with_formulas_and_filters():
    graph = lw.from_sql("CREATE TABLE t AS\nSELECT a + b AS total,\n  7 AS seven\nFROM s WHERE live")._graph
    part = slice_of(graph)
    (write,) = part.detail.writes

    assert is_whole(graph, part)
    assert [(it.column, it.transform, it.inputs, it.expression, it.line) for it in write.formulas] == [
        ("total", "derived", (Input("s", "a", hides=1), Input("s", "b", hides=1)), "a + b", 2),
        ("seven", "constant", (), "7", 3),
    ]
    assert (write.filters, write.row_columns) == (("live",), (("s", "live"),))


@pytest.mark.parametrize("budget", [8_000, 30_000, 150_000])
def test_a_slice_keeps_to_its_budget_holds_its_target_and_counts_what_it_leaves_out(budget):
    graph = chains(200, width=10)
    target = Target("silver.t150", "c0")
    part = slice_of(graph, [target], budget=budget)

    assert len(json.dumps(msgspec.json.encode(part).decode())) <= budget * 1.02
    assert {"bronze.t150", "silver.t150", "gold.t150"} <= {node.id for node in part.outline.nodes}
    assert len(part.outline.nodes) + sum(group.count for group in part.outline.left_out) == 600
    assert covers(graph, part, [target], Wanted())
    assert not covers(graph, part, [Target("gold.t199", "c0")], Wanted())


def test_a_node_says_how_many_neighbours_are_beyond_the_outline():
    graph = lw.from_sql(";".join(f"CREATE TABLE t{n} AS SELECT id FROM hub" for n in range(100)))._graph
    outline = slice_of(graph, [Target("hub")], budget=5_000).outline
    (hub,) = (node for node in outline.nodes if node.id == "hub")

    assert 0 < len(outline.edges) < 100
    assert hub.beyond == (0, 100 - len(outline.edges))


def test_an_open_part_gets_into_a_slice_and_what_stays_out_is_counted_between_parts():
    graph = chains(200, width=10)
    outline = slice_of(graph, budget=30_000).outline
    at = next(at for at, part in enumerate(outline.parts) if (part.layer, part.name) == ("silver", "odd"))
    opened = slice_of(graph, wanted=Wanted(groups=(at,)), budget=30_000)

    assert not covers(graph, slice_of(graph, budget=30_000), [], Wanted(groups=(at,)))
    assert covers(graph, opened, [], Wanted(groups=(at,)))
    assert sum(node.part == at for node in opened.outline.nodes) == 100
    assert len(outline.edges) + sum(edge.count for edge in outline.left_out_edges) == 400


def test_freshness_needs_the_files_that_a_fragment_describes(tmp_path):
    lw.from_sql("CREATE TABLE t AS SELECT a FROM s").save(tmp_path / "sql-graph.json")
    graph = lw.load(tmp_path, cache=False)._graph
    assert freshness(graph, [tmp_path]) == []

    (tmp_path / "t.sql").write_text("SELECT 1")
    os.utime(tmp_path / "t.sql", (time.time() + 60,) * 2)
    (verdict,) = freshness(graph, [tmp_path])
    assert (verdict.file, verdict.status, verdict.changed) == ("sql-graph.json", "STALE", ("t.sql",))
    assert str(tmp_path) not in json.dumps(msgspec.to_builtins(verdict))
