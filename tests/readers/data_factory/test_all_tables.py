"""A pipeline that copies every table of a database, and code that reads one of the copies."""

import pytest

from tests.readers.data_factory.factory import activity, copy, erp, expression, lake, load, pipeline

QUERY = {"type": "SqlServerSource", "sqlReaderQuery": expression("SELECT * FROM [@{item().s}].[@{item().t}]")}
ROOT = "abfss://raw@lake.dfs.core.windows.net"


def origins(path, source=QUERY, **files):
    listing = {"type": "AzureSqlSource", "sqlReaderQuery": "SELECT table_schema s, table_name t FROM sys.tables"}
    lookup = activity("Lookup", "List", source=listing, dataset=erp("any"), firstRowOnly=False)
    place = lake(expression("@{item().s}/@{item().t}"), expression("@{item().t}.parquet"))
    each = copy(erp(expression("@item().t")), place, source=source)
    loop = activity("ForEach", items=expression("@activity('List').output.value"), activities=[each])
    code = f"spark.read.parquet('{ROOT}/{path}').select('city').write.saveAsTable('t')"
    return load(pipeline("p", lookup, loop) | {"n.py": code} | files).origins("t.city")


@pytest.mark.parametrize("path", ["Sales/Address/Address.parquet", "Sales/Address/", "Sales/Address/*.parquet"])
@pytest.mark.parametrize(("source", "table"), [(QUERY, "erp.sales.address"), ({}, "erp.dbo.address")])
def test_a_copy_comes_from_the_table_of_its_name_as_a_guess(path, source, table):
    found = origins(path, source)
    assert (table, "city") in [(row.node, row.column) for row in found]
    assert [gap.code for gap in found.gaps] == ["guessed-name"]


@pytest.mark.parametrize("path", ["Sales/Address/Other.parquet", "Sales/notes.csv", "Sales"])
def test_a_place_that_names_no_table_is_not_linked(path):
    assert not any(row.node.startswith("erp.") for row in origins(path))


def test_a_place_that_other_code_writes_is_not_linked():
    files = {"w.py": f"spark.table('other').write.parquet('{ROOT}/Sales/Address')"}
    assert "erp.sales.address" not in [row.node for row in origins("Sales/Address", **files)]
