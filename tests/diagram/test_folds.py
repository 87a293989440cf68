import lineage_widget as lw
from lineage_widget.diagram.slice import covers, slice_of
from lineage_widget.diagram.wire import Wanted
from lineage_widget.queries.lookup import Target

CHAIN = ";".join(f"CREATE VIEW t{n + 1} AS SELECT x, y FROM t{n}" for n in range(10))


def test_columns_with_the_same_fold_share_it_and_a_short_path_has_none():
    part = slice_of(lw.from_sql(CHAIN)._graph)
    ids = [node.id for node in part.outline.nodes]
    found = {(ids[fold.node], fold.way): (fold.columns, len(fold.copies)) for fold in part.detail.folds}
    both = ("x", "y")
    assert found == {
        ("t0", "downstream"): (both, 9),
        ("t1", "downstream"): (both, 8),
        ("t9", "upstream"): (both, 8),
        ("t10", "upstream"): (both, 9),
    }


def test_a_slice_does_not_cover_a_long_path_whose_fold_it_lacks():
    graph, last = lw.from_sql(CHAIN)._graph, Target("t10", "x")
    assert not covers(graph, slice_of(graph, work=0), [last], Wanted())
    assert covers(graph, slice_of(graph, work=0), [Target("t5", "x")], Wanted())
    assert covers(graph, slice_of(graph, [last], work=0), [last], Wanted())
