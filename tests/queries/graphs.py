"""Small graphs written by hand, so that the queries are tested apart from every reader."""

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import BoundStep, Column, ColumnEdge, Edge, Node, Output, Step


def flow(source, target, transform="direct", **more):
    return ColumnEdge(*source.rsplit(".", 1), *target.rsplit(".", 1), transform, **more)


def step(target, *edges, rows=(), reads=(), **more):
    deciding = tuple(tuple(name.rsplit(".", 1)) for name in rows)
    reads = dict.fromkeys([*(edge.source for edge in edges), *(node for node, _ in deciding), *reads])
    outputs = {
        edge.target_column: Output(target, edge.target_column, edge.transform, edge.expression) for edge in edges
    }
    return BoundStep(Step("insert", tuple(reads), (target,), **more), edges, tuple(outputs.values()), deciding)


def graph(*parts, **details):
    """From steps, edges and node ids. `details` gives more fields for the node with that name."""
    steps = [part for part in parts if isinstance(part, BoundStep)]
    edges = [
        Edge(source, target, "lineage", f"step {index}", index)
        for index, bound in enumerate(steps)
        for target in bound.step.writes
        for source in bound.step.reads
    ] + [part for part in parts if isinstance(part, Edge)]
    columns = {part: {} for part in parts if isinstance(part, str)}
    columns |= {node: {} for edge in edges for node in (edge.source, edge.target)}
    for bound in steps:
        ends = [end for e in bound.edges for end in ((e.source, e.source_column), (e.target, e.target_column))]
        for node, column in (*ends, *bound.row_columns):
            columns[node][column] = None
        if bound.step.container:
            columns.setdefault(bound.step.container, {})
    nodes = []
    for node, names in columns.items():
        prefix, _, rest = node.rpartition(":")
        name = rest if prefix in ("file", "query") else rest.rpartition(".")[2]
        fields = {"kind": {"": "table", "model": "model-object"}.get(prefix, prefix), "layer": "silver"}
        fields["columns"] = tuple(Column(column) for column in names if column != "*")
        nodes.append(Node(node, name, **fields | details.get(name, {})))
    return Graph(nodes, edges, steps)
