"""CSV exports of Unity Catalog's lineage tables, alone and beside code."""

import csv
from itertools import permutations

import pytest

import lineage_widget as lw

HEADER = "entity_type,entity_id,source_table_full_name,source_path,source_type,target_table_full_name,event_time,direct_access"
TABLES = f"""{HEADER}
PIPELINE,p1,null,dbfs:/Volumes/main/in/orders/,PATH,main.bronze.orders,2026-03-01T08:00:00Z,true
JOB,7,main.bronze.orders,,TABLE,main.gold.sales,2026-03-02T08:00:00Z,true
JOB,7,main.bronze.orders,,TABLE,main.gold.sales,2026-03-04T08:00:00Z,true
JOB,7,main.bronze.orders,,TABLE,main.gold.sales,2026-03-03T08:00:00Z,true
JOB,7,main.gold.sales,,TABLE,main.gold.sales,2026-03-04T08:00:00Z,true
DASHBOARD_V3,d1,main.gold.sales,,TABLE,,2026-03-05T08:00:00Z,true
NOTEBOOK,9,main.gold.sales,,TABLE,,2026-03-05T08:00:00Z,true
,,main.gold.glanced_at,,TABLE,,2026-03-05T08:00:00Z,true
"""
COLUMNS = f"""{HEADER},source_column_name,target_column_name
JOB,7,main.bronze.orders,,TABLE,main.gold.sales,2026-03-04T08:00:00Z,true,net,gross
JOB,7,main.bronze.orders,,TABLE,main.gold.sales,2026-03-02T08:00:00Z,true,net,gross
JOB,7,main.bronze.orders,,TABLE,main.gold.sales,2026-03-02T08:00:00Z,true,id,id
JOB,7,main.gold.sales,,TABLE,main.gold.sales,2026-03-02T08:00:00Z,true,id,id
DASHBOARD_V3,d1,main.gold.sales,,TABLE,,2026-03-05T08:00:00Z,true,gross,
"""
EDGES = [
    ("file:/Volumes/main/in/orders", "main.bronze.orders"),
    ("main.bronze.orders", "main.gold.sales"),
    ("main.gold.sales", "dashboard:d1"),
    ("main.gold.sales", "notebook:9"),
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "table_lineage.csv").write_text(TABLES)
    (tmp_path / "column_lineage.csv").write_text(COLUMNS)
    return tmp_path


def pairs(lineage):
    return sorted((edge.source, edge.target) for edge in lineage.edges())


def into_sales(lineage):
    edges = (edge for edge in lineage.column_edges() if edge.target == "main.gold.sales")
    return sorted((e.source_column, e.target_column, e.transform, e.last_seen) for e in edges)


def test_repeats_become_one_edge_with_its_last_day(folder):
    lineage = lw.load(folder)
    assert (pairs(lineage), list(lineage.warnings())) == (EDGES, [])
    assert lineage.info("gold.sales").upstream[0].evidence == "table_lineage.csv, last seen 2026-03-04"
    assert into_sales(lineage) == [("id", "id", "unknown", "2026-03-02"), ("net", "gross", "unknown", "2026-03-04")]
    assert lineage.info("gold.sales").written_by == ("job:7",)
    assert {"dashboard:d1", "notebook:9"} <= {row.node for row in lineage.impact("orders.net")}
    assert "dashboard:d1" not in {row.node for row in lineage.impact("orders.id")}


@pytest.mark.parametrize("target", ["main.gold.sales", "gold.sales"])
def test_code_gives_the_formula_and_no_edge_stands_twice(folder, target):
    code = lw.from_sql(f"CREATE TABLE {target} AS SELECT net * 1.2 AS gross FROM bronze.orders")
    for one, two, three in permutations([code, *(lw.load(path) for path in folder.iterdir())]):
        merged = one | two | three
        assert (pairs(merged), list(merged.warnings())) == (EDGES, [])
        assert into_sales(merged) == [("id", "id", "unknown", "2026-03-02"), ("net", "gross", "derived", "2026-03-04")]
        assert merged.info("gold.sales").upstream[0].evidence == "<sql>, line 1, last seen 2026-03-04"
        assert merged.info("gold.sales").written_by == ("job:7",)


def test_a_star_gains_the_columns_that_were_seen(folder):
    merged = lw.load(folder) | lw.from_sql("CREATE TABLE gold.sales AS SELECT * FROM bronze.orders")
    assert [(hop.column, hop.transform) for hop in merged.upstream("gold.sales.id")] == [("id", "direct")]
    assert len(merged.info("gold.sales.id").upstream) == 1


def test_a_name_that_two_catalogs_have_is_not_guessed(folder):
    (folder / "dev.csv").write_text(TABLES.replace("main.", "dev."))
    (folder / "sales.sql").write_text("CREATE TABLE gold.sales AS SELECT 1 AS gross")
    [warning] = lw.load(folder).warnings()
    assert (warning.code, "'dev.gold.sales' or 'main.gold.sales'" in warning.message) == ("ambiguous-name", True)
    chosen = lw.load(folder, config={"aliases": {"gold.sales": "dev.gold.sales"}})
    assert (list(chosen.warnings()), chosen.info("dev.gold.sales.gross").transform) == ([], "constant")


def test_a_bare_name_is_not_guessed_either(folder):
    [warning] = (lw.load(folder) | lw.from_sql("CREATE TABLE sales AS SELECT 1 AS gross")).warnings()
    assert "`sales: main.gold.sales`" in warning.message


def test_a_dashboard_that_opens_a_view_does_not_write_it():
    rows = f"{HEADER}\nDASHBOARD_V3,d,c.s.t,,,c.s.v,2026-01-01,\nDASHBOARD_V3,d,c.s.v,,,,2026-01-01,\n"
    assert lw.from_text(rows).info("c.s.v").written_by == ()


def test_a_date_in_a_local_form_is_not_guessed():
    lineage = lw.from_text(f"{HEADER}\nJOB,1,c.s.a,,,c.s.b,01/02/2026,\n")
    assert [step.last_seen for step in lineage.steps()] == [None]
    assert [(warning.code, warning.line) for warning in lineage.warnings()] == [("invalid-row", 2)]


def test_a_table_behind_a_view_is_left_to_the_view_if_that_is_known():
    rows = f"{HEADER}\nJOB,1,c.s.v,,VIEW,c.s.out,2026-01-01,true\nJOB,1,c.s.t,,TABLE,c.s.out,2026-01-01,false\n"
    assert pairs(lw.from_text(rows)) == [("c.s.t", "c.s.out"), ("c.s.v", "c.s.out")]
    view = lw.from_sql("CREATE VIEW c.s.v AS SELECT a FROM c.s.t")
    assert pairs(lw.from_text(rows) | view) == [("c.s.t", "c.s.v"), ("c.s.v", "c.s.out")]


def test_one_job_with_two_loads_does_not_tie_them():
    rows = f"{HEADER}\nJOB,1,c.s.a,,,c.s.b,2026-01-01,\nJOB,1,c.s.x,,,c.s.y,2026-01-01,\n"
    assert pairs(lw.from_text(rows)) == [("c.s.a", "c.s.b"), ("c.s.x", "c.s.y")]


def test_a_table_that_gives_no_column_may_decide_rows(folder):
    (folder / "more.csv").write_text(
        f"{HEADER},source_column_name,target_column_name\n"
        "JOB,7,main.ref.allowed,,TABLE,main.gold.sales,2026-01-01,true,,\n"
        "JOB,8,main.ref.raw,,TABLE,main.ref.allowed,2026-01-01,true,code,code\n"
    )
    assert "main.gold.sales" in {row.node for row in lw.load(folder).impact("raw.code")}


@pytest.mark.parametrize(("delimiter", "encoding"), [(";", "utf-8-sig"), ("\t", "utf-16"), (",", "utf-8")])
def test_spreadsheet_habits_change_nothing(tmp_path, delimiter, encoding):
    header, *rows = csv.reader(TABLES.splitlines())
    with (tmp_path / "export (1).csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        words = [name.replace("_", " ").title() for name in header]
        writer.writerows(row[::-1] for row in (["Lineage, March"], [], words, *rows, [], header))
    lineage = lw.load(tmp_path)
    assert (pairs(lineage), list(lineage.warnings())) == (EDGES, [])


@pytest.mark.parametrize("quote", ['""', '\\"'])
def test_an_entity_may_stand_in_the_metadata_alone(quote):
    metadata = '{"job_info":{"job_id":"5"},"notebook_id":"6"}'.replace('"', quote)
    lineage = lw.from_text(f'source_table_full_name,target_table_full_name,entity_metadata\na.b.c,a.b.d,"{metadata}"\n')
    assert lineage.info("a.b.d").written_by == ("job:5",)


def test_a_damaged_row_costs_only_itself():
    header, rest = TABLES.split("\n", 1)
    lineage = lw.from_text(f'{header}\nJOB,"7,main.a\nJOB,7\n{rest}')
    assert pairs(lineage) == EDGES
    assert [(warning.code, warning.line) for warning in lineage.warnings()] == [("invalid-row", 2), ("invalid-row", 3)]


@pytest.mark.parametrize("format", [None, "sqlflow", "openlineage"])
def test_saving_keeps_the_days(folder, tmp_path_factory, format):
    lineage, path = lw.load(folder), tmp_path_factory.mktemp("saved") / "saved.json"
    lineage.save(path, format=format)
    again = lw.load(path)
    assert into_sales(again) == into_sales(lineage)
    assert {edge.evidence for edge in again.edges()} == {edge.evidence for edge in lineage.edges()}


def test_the_impact_of_a_column_is_complete_only_where_code_shows_the_filters(folder):
    observed = lw.load(folder)
    assert observed.upstream("gold.sales.gross", 1).complete
    assert "columns that filter" in " ".join(gap.message for gap in observed.impact("bronze.orders.net").gaps)
    both = observed | lw.from_sql("CREATE TABLE gold.sales AS SELECT id, net AS gross FROM bronze.orders")
    assert not [gap for gap in both.impact("bronze.orders.net").gaps if "main.bronze.orders feeds" in gap.message]
