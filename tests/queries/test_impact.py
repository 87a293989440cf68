import pytest

from lineage_widget import LineageError
from lineage_widget.model.records import Column, Edge
from lineage_widget.queries.impact import impact
from lineage_widget.queries.tagged import tagged
from lineage_widget.queries.trust import trust_chain
from tests.queries.graphs import flow, graph, step

SHOP = graph(
    step("paid", flow("orders.id", "paid.id"), flow("orders.amount", "paid.amount"), rows=["orders.status", "blocked.id", "orders.id"], container="procedure:load"),
    step("other", flow("rates.rate", "other.rate"), container="procedure:load"),
    step("dashboard:Known", flow("paid.amount", "dashboard:Known.total", "aggregate")),
    Edge("paid", "dashboard:Whole", "reads"),
    Edge("dashboard:Whole", "app:Portal", "contains"),
    Whole={"owner": "Finance"},
)  # fmt: skip
BELOW_PAID = ["paid", "procedure:load", "dashboard:Known", "dashboard:Whole", "app:Portal"]


def hits(found, x):
    return {(hit.node, hit.column, hit.effect) for hit in impact(found, x)}


@pytest.mark.parametrize("x", ["orders.status", "blocked"])
def test_a_filter_changes_the_rows_of_everything_below(x):
    assert hits(SHOP, x) == {(node, None, "rows") for node in BELOW_PAID}


def test_a_report_with_known_fields_is_hit_only_by_those():
    whole = {("dashboard:Whole", None, "value"), ("app:Portal", None, "value")}
    assert hits(SHOP, "paid.id") == whole
    assert hits(SHOP, "paid.amount") == whole | {("dashboard:Known", "total", "value")}


def test_a_join_key_that_is_also_selected_hits_both_ways():
    assert {("paid", "id", "value"), ("paid", None, "rows"), ("dashboard:Known", None, "rows")} <= hits(
        SHOP, "orders.id"
    )


def test_a_hit_has_its_owner_and_path():
    (hit,) = [hit for hit in impact(SHOP, "orders.amount") if hit.node == "dashboard:Whole"]
    assert (hit.owner, hit.depth, hit.parent, hit.ambiguous) == ("Finance", 2, "paid.amount", False)
    assert hit.path == ("orders.amount", "paid.amount", "dashboard:Whole")


def test_code_is_named_and_its_other_steps_are_not_hit():
    assert hits(SHOP, "rates.rate") == {("other", "rate", "value"), ("procedure:load", None, "value")}
    assert {node for node, _, _ in hits(SHOP, "load")} == {*BELOW_PAID, "other"} - {"procedure:load"}


def test_edges_without_column_lineage_are_followed_as_guesses():
    found = graph(
        step("b", flow("a.x", "b.x")),
        Edge("b", "c", "lineage"),
        step("d", reads=["b"], partial=True),
        step("e", flow("c.y", "e.y")),
    )
    assert [(hit.node, hit.column, hit.ambiguous) for hit in impact(found, "a.x")] == [
        ("b", "x", False), ("c", None, True), ("d", None, True), ("e", None, True),
    ]  # fmt: skip


def test_a_certain_path_beats_a_shorter_guess():
    found = graph(
        step("b", flow("a.x", "b.x")),
        step("c", flow("a.x", "c.x", ambiguous=True), flow("b.x", "c.x")),
        step("d", flow("c.x", "d.x")),
    )
    assert [(hit.node, hit.ambiguous) for hit in impact(found, "a.x")] == [("b", False), ("c", False), ("d", False)]


def test_impact_ends_on_cycles_and_skips_relationships():
    found = graph(
        step("b", reads=["a"]),
        step("a", reads=["b"]),
        Edge("b", "model:m.A", "model"),
        Edge("model:m.A", "model:m.B", "model"),
    )
    assert [hit.node for hit in impact(found, "a")] == ["b", "model:m.A"]


PEOPLE = graph(
    step("clean", flow("people.email", "clean.mail", "renamed"), flow("people.email", "clean.hash", "derived", exposure="masked"), flow("people.id", "clean.id")),
    step("out", flow("clean.hash", "out.copy"), flow("clean.hash", "out.either"), flow("clean.mail", "out.either", "derived", exposure="derived"), flow("clean.mail", "out.n", "aggregate", exposure="aggregated")),
    step("filtered", flow("clean.id", "filtered.id"), rows=["clean.mail"]),
    Edge("out", "dashboard:Mail", "reads"),
    people={"columns": (Column("email", tags=("PII",)), Column("id"))},
)  # fmt: skip


def test_a_path_hides_as_much_as_its_best_hop_and_the_most_exposed_path_counts():
    rows = tagged(PEOPLE, "pii")
    assert {(row.node, row.column): row.exposure for row in rows} == {
        ("people", "email"): "raw", ("clean", "mail"): "raw", ("clean", "hash"): "masked", ("out", "copy"): "masked",
        ("out", "either"): "derived", ("out", "n"): "aggregated", ("dashboard:Mail", None): "derived",
    }  # fmt: skip
    assert {row.origin for row in rows} == {"people.email"}


def test_a_tag_on_a_table_covers_columns_that_nobody_listed():
    found = graph(step("b", flow("a.*", "b.*", "star")), step("c", flow("b.x", "c.x")), a={"tags": ("pii",)})
    assert [(row.node, row.column, row.ambiguous) for row in tagged(found, "pii")] == [
        ("a", None, False),
        ("b", "*", False),
        ("c", "x", True),
    ]


def test_a_misspelt_tag_raises_and_an_unused_one_is_empty():
    with pytest.raises(LineageError, match="PII"):
        tagged(PEOPLE, "piii")
    assert tagged(PEOPLE, "finance") == []


def test_trust_chain_names_status_and_weak_links():
    found = graph(
        step("top", flow("good.x", "top.x"), flow("guess.x", "top.x", ambiguous=True)),
        Edge("ghost", "good", "lineage"),
        Edge("old", "ghost", "lineage"),
        good={"properties": {"status": "certified"}},
        ghost={"declared": False},
        old={"properties": {"status": "stale"}},
    )
    for x in ("top", "top.x"):
        assert [(row.node, row.depth, row.status, row.weak) for row in trust_chain(found, x)] == [
            ("good", 1, "certified", ()), ("guess", 1, None, ("ambiguous",)), ("ghost", 2, None, ("unresolved",)), ("old", 3, "stale", ("stale",)),
        ]  # fmt: skip
