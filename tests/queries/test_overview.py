from lineage_widget.model.records import Column, Edge
from lineage_widget.queries.diff import diff
from lineage_widget.queries.overview import cross_domain, summary
from tests.queries.graphs import flow, graph, step


def test_summary():
    found = summary(
        graph(
            step("b", flow("a.x", "b.x")),
            *(Edge(a, b, "lineage") for a, b in ("bc", "cb", "cd", "dd")),
            Edge("c", "dashboard:R", "reads"),
            b={"columns": (Column("x"), Column("unexplained"))},
            a={"layer": "source"},
        )
    )
    assert (found.nodes, found.edges, found.columns, found.column_edges) == (5, 6, 3, 1)
    assert (found.by_kind, found.by_layer) == ({"table": 4, "dashboard": 1}, {"source": 1, "silver": 4})
    assert (found.roots, found.dead_ends, found.cycles, found.known_origin) == (
        ("a",),
        ("d",),
        (("b", "c"), ("d",)),
        0.5,
    )
    assert summary(graph()).known_origin is None


def test_cross_domain_needs_two_different_domains():
    found = graph(
        *(Edge(a, b, "lineage") for a, b in ("ab", "bc", "cd")), a={"domain": "x"}, b={"domain": "x"}, c={"domain": "y"}
    )
    assert [(row.source, row.target, row.source_domain, row.target_domain) for row in cross_domain(found)] == [
        ("b", "c", "x", "y")
    ]


def version(formula="x + 1", where="k = 'a'", extra=(), line=1):
    return graph(
        step(
            "b",
            flow("a.x", "b.x", "derived", expression=formula),
            flow("a.y", "b.y"),
            rows=["a.k"],
            filters=(where,),
            line=line,
        ),
        step("c", flow("b.x", "c.x"), flow("b.y", "c.y")),
        *extra,
    )


def test_moving_or_respacing_is_no_change():
    assert not diff(version(), version("X+1", "K  =\n'a'", line=9))


def test_a_changed_formula_reaches_only_its_column():
    found = diff(version(), version("x + 2"))
    assert found.formulas.to_dicts() == [
        {"change": "changed", "node": "b", "column": "x", "before": "x + 1", "after": "x + 2"}
    ]
    assert [(hit.path, hit.effect) for hit in found.impact] == [(("b.x", "c.x"), "value")]


def test_a_changed_filter_reaches_rows():
    found = diff(version(), version(where="k = 'A'"))
    assert [(row.node, row.column) for row in found.formulas] == [("b", None)]
    assert [(hit.node, hit.effect) for hit in found.impact] == [("c", "rows")]


def test_added_and_removed_mirror_each_other():
    small, large = version(), version(extra=[Edge("new", "b", "lineage")])
    for found, change in ((diff(small, large), "added"), (diff(large, small), "removed")):
        assert [(row.change, row.node) for row in found.nodes] == [(change, "new")]
        assert [(row.change, row.source, row.target) for row in found.edges] == [(change, "new", "b")]
        assert "c" in {hit.node for hit in found.impact}


def test_markdown_keeps_sql_as_text():
    assert (
        "| changed | `b` | `x` | `x + 1` | `` `x` \\|\\| '<b> @all' `` |"
        in diff(version(), version("`x` || '<b>\n@all'")).to_markdown()
    )
