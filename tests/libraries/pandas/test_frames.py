import pytest

from tests.notebook_cases import found_in

START = 'import pandas as pd\ndf = pd.read_csv("i.csv")\n'


def edges(lineage):
    return {(edge.source_column, edge.target_column) for edge in lineage.column_edges()}


@pytest.mark.parametrize(
    ("step", "names"),
    [("copy()", ["x", "X"]), ('drop(columns="X")', ["x"]), ('rename(columns={"X": "y"})', ["x", "y"])],
)
def test_columns_that_differ_in_case_are_two(load, step, names):
    nodes = load(START + f'df[["x", "X"]].{step}.to_csv("o.csv")').nodes()
    assert [column.name for node in nodes if node.id == "file:o.csv" for column in node.columns] == names


@pytest.mark.parametrize("condition", ["ask()", "'a >'", "f'{ask()} and {other()}'"])
def test_a_query_that_cannot_be_read_keeps_the_columns_and_is_a_gap(load, condition):
    lineage = load(START + f'df.query({condition})[["id"]].to_csv("o.csv")')
    assert (edges(lineage), found_in(lineage)["filters"]) == ({("id", "id")}, set())
    assert [warning.subject for warning in lineage.warnings()] == ["query"]


@pytest.mark.parametrize(
    ("library", "step", "deciding", "is_gap"),
    [
        ("pandas", '.dropna(subset=["s"]).drop_duplicates("k")', {"s", "k"}, False),
        ("pandas", '.sort_values(by="at").head(3).nlargest(2, "n")', {"at", "n"}, False),
        ("pandas", ".drop_duplicates(ask())", set(), True),
        ("pandas", '[["id", "s"]].dropna()', {"s"}, False),
        ("polars", '.drop_nulls("s").sort("k", "at")', {"s", "k", "at"}, False),
        ("polars", '.filter(lib.col("s") == 1)', set(), True),
    ],
)
def test_a_step_that_picks_rows_names_its_columns_or_is_a_gap(load, library, step, deciding, is_gap):
    lineage = load(f'import {library} as lib\nlib.read_csv("i.csv"){step}[["id"]].to_csv("o.csv")')
    [found] = lineage.steps()
    assert {column.rpartition(".")[2] for column in found.filter_columns} == deciding
    assert (edges(lineage), bool(lineage.warnings())) == ({("id", "id")}, is_gap)


@pytest.mark.parametrize("fetch", ["to_polars().unique()", "fetch_polars().to_pandas()", "fetch_pandas_all().copy()"])
def test_a_connection_gives_the_frame_that_its_method_names(load, fetch):
    lineage = load(f'import ibis\nibis.duckdb.connect("d").sql("select a from s").{fetch}.to_csv("o.csv")')
    assert edges(lineage) == {("a", "a")}
