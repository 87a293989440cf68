import pytest

from lineage_widget import LineageError
from lineage_widget.model.records import Edge
from lineage_widget.queries.trace import trace
from tests.queries.graphs import flow, graph, step

CHAIN = graph(
    step("b", flow("a.x", "b.x", "derived", expression="x + 1", file="b.sql", line=3)),
    step("c", flow("b.x", "c.y", "renamed", expression="x")),
    step("d", flow("c.y", "d.y", "aggregate", expression="sum(y)")),
)


def seen(hops, *fields):
    return [tuple(getattr(hop, field) for field in fields) for hop in hops]


def test_a_path_reports_its_strongest_transform_and_each_hop_its_formula():
    assert seen(trace(CHAIN, "a.x"), "node", "depth", "transform", "expression", "parent") == [
        ("b", 1, "derived", "x + 1", "a.x"), ("c", 2, "derived", "x", "b.x"), ("d", 3, "aggregate", "sum(y)", "c.y"),
    ]  # fmt: skip
    assert seen(trace(CHAIN, "c.y", "upstream"), "node", "transform", "file", "line") == [
        ("b", "renamed", None, None),
        ("a", "derived", "b.sql", 3),
    ]


def test_direction_and_depth():
    assert seen(trace(CHAIN, "c", depth=1), "node", "column", "direction") == [
        ("b", None, "upstream"),
        ("d", None, "downstream"),
    ]
    assert trace(CHAIN, "c", depth=0) == []


@pytest.mark.parametrize("wrong", [{"direction": "up"}, {"depth": -1}, {"depth": "2"}, {"depth": True}])
def test_wrong_arguments_raise(wrong):
    with pytest.raises(LineageError, match=next(iter(wrong))):
        trace(CHAIN, "c", **wrong)


def test_cycles_end_and_leave_the_start_out():
    ring = graph(*(step(b, flow(f"{a}.x", f"{b}.x")) for a, b in ("ab", "bc", "ca", "aa")))
    for x in ("a", "a.x"):
        assert seen(trace(ring, x), "direction", "node", "depth") == [
            ("upstream", "c", 1), ("upstream", "b", 2), ("downstream", "b", 1), ("downstream", "c", 2),
        ]  # fmt: skip


def test_the_shortest_path_counts_and_then_the_strongest():
    found = graph(
        step("l", flow("a.x", "l.x")),
        step("r", flow("a.x", "r.x", "derived")),
        step("z", flow("l.x", "z.x"), flow("r.x", "z.x"), flow("r.x", "z.near"), flow("a.x", "z.near", "renamed")),
    )
    assert seen([hop for hop in trace(found, "a.x") if hop.node == "z"], "column", "depth", "transform", "parent") == [
        ("near", 1, "renamed", "a.x"), ("x", 2, "derived", "r.x"),
    ]  # fmt: skip


def test_named_columns_pass_through_stars():
    found = graph(step("b", flow("a.*", "b.*", "star", excluded=("secret",))), step("c", flow("b.id", "c.id")))
    assert seen(trace(found, "c.id"), "node", "column", "transform", "ambiguous") == [
        ("b", "id", "direct", False),
        ("a", "id", "direct", False),
    ]
    assert trace(found, "a.secret") == []


def test_after_arriving_at_a_star_every_column_is_a_guess():
    found = graph(step("b", flow("a.p", "b.p"), flow("a.q", "b.q")), step("c", flow("b.*", "c.hash", "derived")))
    assert seen(trace(found, "c.hash"), "node", "column", "ambiguous") == [
        ("b", "*", False),
        ("a", "p", True),
        ("a", "q", True),
    ]


def test_relationships_are_not_traced():
    found = graph(Edge("t", "model:m.A", "model"), Edge("model:m.A", "model:m.B", "model"))
    assert seen(trace(found, "t"), "node") == [("model:m.A",)]


def test_code_is_traced_through_its_steps_and_ties_nothing_together():
    found = graph(*(step(b, reads=[a], container="procedure:p") for a, b in ("ab", "cd")), step("e", reads=["d"]))
    assert seen(trace(found, "p"), "node", "depth") == [("a", 1), ("c", 1), ("b", 1), ("d", 1), ("e", 2)]
    assert seen(trace(found, "a"), "node") == [("b",)]


def test_deep_diamonds_cost_their_size():
    levels = [step(f"t{n + 1}", *(flow(f"t{n}.{a}", f"t{n + 1}.{b}") for a in "xy" for b in "xy")) for n in range(1500)]
    assert len(trace(graph(*levels), "t0.x")) == 3000
