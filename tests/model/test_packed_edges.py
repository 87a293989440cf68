"""Looking one column up in packed edges gives what going through all of them gives."""

import pickle
import random

import pytest

import lineage_widget as lw
from lineage_widget.model.graph import Graph
from lineage_widget.model.packed_edges import PackedEdges
from lineage_widget.model.records import BoundStep

SQL = """
CREATE TABLE s (id INT, Net INT, "a*b" INT, "ΟΔΟΣ" INT, tax INT);
CREATE TABLE plain (id INT, Net INT, tax INT, n INT, m INT);
CREATE TABLE t AS SELECT id, Net + tax AS gross, Net AS net, "ΟΔΟΣ", tax FROM s;
CREATE TABLE u AS SELECT p.id, p.Net + t.net AS net, p.n, p.m, p.tax FROM plain p JOIN t USING (id);
CREATE TABLE v AS SELECT u.net, o.* FROM u, outside o;
CREATE TABLE w AS SELECT "a*b", id AS "odd\1name" FROM s;
INSERT INTO u (NET) SELECT net FROM v;
"""


@pytest.mark.parametrize("seed", range(5))
def test_columns_in_any_order(seed):
    packed, graph = lw.from_sql(SQL)._graph, lw.from_sql(SQL)._graph
    assert sum(isinstance(bound.edges, PackedEdges) for bound in packed.bound_steps) >= 2
    steps = [BoundStep(bound.step, tuple(bound.edges), tuple(bound.outputs)) for bound in graph.bound_steps]
    plain = Graph(graph.nodes.values(), graph.edges, steps)
    columns = [
        (node.id, name) for node in graph.nodes.values() for name in ("*", "zz", *(c.name for c in node.columns))
    ]
    for node, name in random.Random(seed).sample(columns * 2, len(columns) * 2):
        assert packed.column_edges_into(node, name.upper()) == plain.column_edges_into(node, name.upper())
        assert packed.column_edges_from(node, name) == plain.column_edges_from(node, name)
    assert [edge.target for edge in packed.column_edges_from("s", "οδος")] == ["t"]


def test_packed_edges_pickle_as_a_tuple():
    edges = lw.from_sql(SQL)._graph.bound_steps[0].edges
    assert isinstance(edges, PackedEdges)
    assert pickle.loads(pickle.dumps(edges)) == tuple(edges)
    assert len(edges) == 6
