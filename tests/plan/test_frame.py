"""Each verb of the frame builder, bound with no language or library in between."""

import pytest

from lineage_widget.model.names import Name
from lineage_widget.model.records import Column
from lineage_widget.plan.binder import Binder
from lineage_widget.plan.bound_steps import output_slots
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref, copies
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.relations import table_shape
from lineage_widget.plan.selectors import Star

#: Any other table's columns are unknown.
TABLES = {"orders": "id buyer net tax", "buyers": "buyer city", "upper": "ID NET", "twins": "x X", "keys": "x"}


class Reader:
    def __init__(self, case_sensitive=False):
        self.plan, self.case_sensitive = [], case_sensitive

    def __call__(self, table):
        self.plan.append(Scan(Name(table)))
        return Frame(self.plan, len(self.plan) - 1, self.case_sensitive)


def bound(frame):
    def shape(position):
        table = frame.plan[position].table.id
        return table_shape(table, [Column(name) for name in TABLES.get(table, "").split()], table in TABLES)

    binder = Binder(tuple(frame.plan), shape)
    binder.bind(range(len(frame.plan)))
    return binder


def columns(frame):
    """Each output with its inputs, as `name=table.column+...`. A `?` marks a guess."""
    slots, _ = output_slots(bound(frame).relations[frame.op])
    return " ".join(
        f"{slot.name}=" + "+".join(".".join(origin) + "?" * hop.ambiguous for origin, hop in slot.value.inputs.items())
        for slot in slots
    )


def deciders(frame):
    return {
        ".".join(origin) for values in bound(frame).deciders.values() for value in values for origin in value.inputs
    }


def of(*names):
    return Expr(" + ".join(names), tuple(Ref((name,), "derived") for name in names))


def test_columns_are_added_dropped_and_renamed():
    frame = Reader()("orders").with_columns([Item("net", of("net", "tax"))]).drop("TAX", "buyer").rename([("id", "n")])
    assert columns(frame) == "n=orders.id net=orders.net+orders.tax"
    assert columns(frame.rename_by_position("ab")) == "a=orders.id b=orders.net+orders.tax"


def test_a_filter_and_distinct_decide_rows_and_keep_the_columns():
    frame = Reader()("buyers").filter(Condition(of("city")))
    assert (columns(frame), deciders(frame)) == ("buyer=buyers.buyer city=buyers.city", {"buyers.city"})
    assert deciders(frame.distinct()) == {"buyers.buyer", "buyers.city"}


def test_a_join_and_a_group():
    read = Reader()
    frame = read("orders").join(read("buyers"), "left", using=["buyer"])
    frame = frame.group([of("city")], *copies(["city"]), Item("total", of("net")))
    assert columns(frame) == "city=buyers.city total=orders.net"
    assert deciders(frame) == {"orders.buyer", "buyers.buyer", "buyers.city"}


def test_a_union_goes_by_position_or_by_name():
    read = Reader()
    left, right = read("upper"), read("orders").select(*copies(["net", "id"]))
    assert columns(left.union(right)) == "ID=upper.ID+orders.net NET=upper.NET+orders.id"
    assert columns(left.union(right, by_name=True)) == "ID=upper.ID+orders.id NET=upper.NET+orders.net"


def test_reshaping():
    orders, kept = Reader()("orders"), copies(["id"])
    assert columns(orders.pivot([of("buyer")], kept, ["a", "b"], of("net"))) == "id=orders.id a=orders.net b=orders.net"
    assert columns(orders.pivot([of("buyer")], kept, None, of("net"))) == "id=orders.id *=orders.net"
    stacked = orders.unpivot(kept, Item("part", Expr("")), "amount", of("net", "tax"))
    assert columns(stacked) == "id=orders.id part= amount=orders.net+orders.tax"


@pytest.mark.parametrize(
    ("table", "star", "expected"),
    [
        ("orders", Star().matching("t").without("net"), "tax=orders.tax"),
        ("orders", Star().renamed([("id", "at")]).matching("^.t$"), "at=orders.id"),
        ("orders", Star().matching("^.t$").renamed([("id", "at")]), ""),
        ("buyers", Star().affixed("b_", "").without("b_city"), "b_buyer=buyers.buyer"),
        ("buyers", Star().without("buyer").mapped("derived", of("buyer")), "city=buyers.city+buyers.buyer"),
        ("other", Star().renamed([("a", "b")]), "*=other.* b=other.a"),
        ("other", Star().some(), "*=other.*?"),
    ],
)
def test_selectors_apply_in_the_order_given(table, star, expected):
    assert columns(Reader()(table).select(star)) == expected


def test_selectors_by_the_names_of_another_frame():
    read = Reader()
    buyers, upper = read("buyers"), read("upper")
    frame = read("orders").select(Star().not_named_in(upper.op).named_in(buyers.op))
    assert columns(frame) == "buyer=orders.buyer"


def test_case_sensitive_names_are_two_columns():
    read = Reader(case_sensitive=True)
    both = read("other").select(*copies(["x", "X"]))
    assert columns(both) == "x=other.x X=other.X"
    assert columns(both.drop("X")) == "x=other.x"
    assert columns(both.rename([("x", "y")])) == "y=other.x X=other.X"
    assert columns(both.select(Star().matching("X"))) == "X=other.X"
    assert columns(both.with_columns([Item("X", of("x"))])) == "x=other.x X=other.x"
    assert columns(both.union(read("twins"), by_name=True)) == "x=other.x+twins.x X=other.X+twins.X"
    assert columns(read("keys").join(both, using=["x"])) == "x=keys.x X=other.X"
    assert deciders(Reader(True)("twins").filter(Condition(of("X")))) == {"twins.X"}


def test_a_new_column_does_not_hide_an_unknown_one_in_another_case():
    def taken(read):
        return columns(read("other").with_columns([Item("X", of("a"))]).select(*copies(["x"])))

    assert (taken(Reader(case_sensitive=True)), taken(Reader())) == ("x=other.x", "x=other.a")


def test_a_stored_column_is_found_in_the_case_that_a_driver_gives_it():
    upper = Reader(case_sensitive=True)("upper")
    assert columns(upper.select(*copies(["id"]))) == "id=upper.ID"
    assert columns(upper.drop("id").rename([("net", "n")])) == "n=upper.NET"


def test_an_operator_that_only_a_field_of_a_struct_uses_is_needed():
    read = Reader()
    buyers = read("buyers")
    field = Item("city", Expr("city", (Ref(("city",), op=buyers.op),)))
    frame = read("orders").select(Item("place", Expr("struct(city)", fields=(field,))))
    assert buyers.op in Reach(frame.plan).needed([frame.op])
