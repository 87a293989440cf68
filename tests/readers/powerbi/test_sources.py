"""What Power Query reads is what the code of the same repository makes."""

import pytest

import lineage_widget as lw
from tests.readers.powerbi import archives as parts
from tests.readers.unread.samples import zipped

DBT = {"dbt_project.yml": "name: x", "models/sales.sql": "select a as net from raw.o"}
PANDAS = {"n/a.py": "import pandas as pd\npd.read_csv('raw.csv')[['net']].to_csv('../data/sales.csv')"}
CSV = r'Csv.Document(File.Contents("C:\me\shop\{}\sales.csv"))'


def table(schema, function="Sql.Database", server="localhost"):
    return f'{function}("{server}", "DW"){{[Schema="{schema}", Item="Sales"]}}[Data]'


def sql(start, name="Sales"):
    return {"a.sql": f"{start} CREATE TABLE {name} (net INT); INSERT INTO {name} SELECT a FROM src.raw.o;"}


def origins(folder, files, query):
    template = zipped(parts.layout() | parts.schema({"type": "m", "expression": query}))
    found = lw.load(folder(files | {"Shop.pbit": template})).origins("dashboard:Shop.Total")
    return [row.node for row in found if not row.node.startswith("model:")], [gap.code for gap in found.gaps]


@pytest.mark.parametrize(
    ("files", "query", "origin", "gaps"),
    [
        (sql("USE DW;"), table("dbo"), "src.raw.o", []),
        (sql("USE DW;"), table("dbo", server="x.database.windows.net"), "src.raw.o", []),
        (sql(""), table("DW", "MySQL.Database"), "src.raw.o", []),
        (DBT, table("dbt_marts", "PostgreSQL.Database"), "raw.o", ["guessed-name"]),
        (DBT | {"lineage.yml": "aliases: {dw.marts.sales: sales}"}, table("marts"), "raw.o", []),
        (PANDAS, CSV.format("data"), "file:raw.csv", ["guessed-name"]),
    ],
)
def test_a_source_leads_to_the_code(files, query, origin, gaps, folder):
    assert origins(folder, files, query) == ([origin], gaps)


@pytest.mark.parametrize(
    ("files", "query", "origin"),
    [
        (sql("USE Other;"), table("dbo"), "dw.dbo.sales"),
        (sql("", "gold.Sales"), table("silver"), "dw.silver.sales"),
        (DBT | {"models/sales.sql": "select net from raw.sales"}, table("raw"), "dw.raw.sales"),
        (PANDAS, CSV.format("old"), "file:C:/me/shop/old/sales.csv"),
    ],
)
def test_what_is_seen_to_differ_stays_apart(files, query, origin, folder):
    assert origins(folder, files, query)[0] == [origin]
