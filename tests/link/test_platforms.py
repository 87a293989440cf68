"""A short name is completed to a table of its own platform, or of none, whatever the platforms are called."""

import pytest

import lineage_widget as lw
from lineage_widget.link.inputs import Entry, Inputs
from lineage_widget.model.names import Name
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Declaration, UnitBuilder, Write
from tests.projects import table_edges


@pytest.mark.parametrize(
    ("maker", "reader", "meant"),
    [
        ("synapse", "synapse", "lake.dbo.sales"),
        ("", "synapse", "lake.dbo.sales"),
        ("synapse", "", "lake.dbo.sales"),
        ("fabric", "synapse", "sales"),
        ("synapse", "databricks", "sales"),
    ],
)
def test_a_third_platform(maker, reader, meant):
    making, reading = UnitBuilder("a"), UnitBuilder("b")
    making.declarations.append(Declaration(Name("lake.dbo.sales")))
    reading.writes.append(Write("insert", reading.add(Scan(Name("sales"))), Name("report")))
    entries = Entry(making.build("test", platform=maker), "a"), Entry(reading.build("test", platform=reader), "b")
    assert table_edges(lw.Lineage(Inputs(entries))) == {(meant, "report")}
