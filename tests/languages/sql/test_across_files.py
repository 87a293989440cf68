"""Calls, included scripts and migrations that span files."""

import pytest

from tests.projects import column_edges, loaded


@pytest.fixture
def load(tmp_path, monkeypatch):
    return lambda files, **options: loaded(tmp_path, monkeypatch, files, **options)


def codes(lineage):
    return [warning.code for warning in lineage.warnings()]


def test_arguments_and_results_cross_files_and_each_step_counts_once(load):
    files = {
        "put.sql": "USE dw\nGO\nCREATE PROC dbo.put @v int, @n int OUT AS\nINSERT t (p) VALUES (@v)\nSELECT @n = b FROM u",
        "run.sql": """CREATE PROC dbo.run AS
            DECLARE @a int = (SELECT a FROM s), @b int
            EXEC dw.dbo.put @a, @b OUTPUT
            INSERT w (q) VALUES (@b)""",
    }
    lineage = load(files)
    assert column_edges(lineage) == {("s.a", "dw.t.p"), ("dw.u.b", "w.q")}
    inserts = [(step.file, step.line, step.container) for step in lineage.steps() if step.kind == "insert"]
    assert sorted(inserts) == [("put.sql", 4, "procedure:dbo.put"), ("run.sql", 4, "procedure:dbo.run")]
    assert not lineage.warnings()


def test_an_edit_to_the_procedure_reaches_its_cached_caller(load):
    call = "DECLARE @a int = (SELECT a FROM s) EXEC put @a"
    for column in "pq":
        files = {"put.sql": f"CREATE PROC put @v int AS INSERT t ({column}) VALUES (@v)", "run.sql": call}
        assert column_edges(load(files)) == {("s.a", f"t.{column}")}


def test_a_call_with_an_unknown_name_keeps_the_gap_that_another_call_settles(load):
    files = {
        "p.sql": "CREATE PROC p @t sysname AS EXEC ('INSERT INTO t (p) SELECT a FROM ' + @t)",
        "known.sql": "EXEC p 's'",
    }
    assert load(files).upstream("t.p").complete
    lineage = load(files | {"unknown.sql": "CREATE PROC q @x sysname AS EXEC p @x"})
    assert column_edges(lineage) == {("s.a", "t.p")}
    assert not lineage.upstream("t.p").complete


def test_a_global_temporary_table_crosses_files(load):
    lineage = load({"a.sql": "SELECT a INTO ##w FROM s", "b.sql": "INSERT t (p) SELECT a FROM ##w"})
    assert (column_edges(lineage), codes(lineage)) == ({("s.a", "##w.a"), ("##w.a", "t.p")}, [])


def test_a_function_that_its_own_file_uses_still_serves_others(load):
    own = (
        "CREATE FUNCTION f() RETURNS int AS $$ SELECT max(a) FROM s $$ LANGUAGE sql; CREATE TABLE t AS SELECT f() AS p"
    )
    assert column_edges(load({"f.sql": own})) == {("s.a", "t.p")}
    lineage = load({"f.sql": own, "u.sql": "CREATE TABLE u AS SELECT f() AS p, g.g AS q FROM f() g"})
    assert {hop.node for hop in lineage.upstream("u.p")} == {"procedure:f", "s"}
    assert {hop.node for hop in lineage.upstream("u.q")} == {"procedure:f", "s"}


def test_a_trigger_in_another_file_gives_its_function_the_table(load):
    function = (
        "CREATE FUNCTION audit() RETURNS trigger AS $$ BEGIN INSERT INTO t (p) VALUES (NEW.a); END $$ LANGUAGE plpgsql"
    )
    assert not load({"f.sql": function}).upstream("t.p").complete
    lineage = load({"g.sql": "CREATE TRIGGER g AFTER INSERT ON s FOR EACH ROW EXECUTE FUNCTION audit();"})
    assert (column_edges(lineage), codes(lineage)) == ({("s.a", "t.p")}, [])


@pytest.mark.parametrize(
    ("dialect", "command"),
    [
        ("postgres", "\\ir parts/b.sql"),
        ("postgres", "  \\include '/srv/app/parts/b.sql'"),
        (None, "\\i parts/b.sql"),
        ("tsql", ':r "$(root)\\parts\\b.sql"'),
        ("oracle", "@@parts/b"),
        ("oracle", "START parts/b.sql;"),
        ("mysql", "source parts/b.sql;"),
        ("hive", "SOURCE parts/b.sql;"),
        ("snowflake", "!source parts/b.sql"),
        ("snowflake", "EXECUTE IMMEDIATE FROM './parts/b.sql';"),
        ("duckdb", ".read parts/b.sql"),
        ("teradata", ".RUN FILE = parts/b.sql"),
    ],
)
def test_an_included_script_shares_temporary_tables_both_ways(load, dialect, command):
    files = {
        "a.sql": f"CREATE TEMP TABLE w AS SELECT a FROM s;\n{command}\nCREATE TABLE u AS SELECT b FROM x;",
        "parts/b.sql": "CREATE TABLE t AS SELECT a FROM w;\nCREATE TEMP TABLE x AS SELECT b FROM s;",
    }
    lineage = load(files, dialect=dialect)
    assert (column_edges(lineage), codes(lineage)) == ({("s.a", "t.a"), ("s.b", "u.b")}, [])
    assert [(step.file, step.line) for step in lineage.steps() if step.writes == ("t",)] == [("parts/b.sql", 1)]


def test_an_included_script_gets_the_variables_as_they_stand(load):
    files = {
        "a.sql": ":r vars.sql\n:setvar to t\n:r b.sql\n:setvar to u\n:r b.sql\nSELECT a INTO v FROM $(from)",
        "vars.sql": ":setvar from s",
        "b.sql": "SELECT a INTO $(to) FROM $(from)",
    }
    lineage = load(files)
    assert (column_edges(lineage), codes(lineage)) == ({("s.a", f"{table}.a") for table in "tuv"}, [])


def test_scripts_that_include_each_other_end(load):
    lineage = load({"a.sql": "\\i b.sql\nCREATE TABLE t AS SELECT a FROM s;", "b.sql": "\\i a.sql\n\\i gone.sql"})
    assert (column_edges(lineage), codes(lineage)) == ({("s.a", "t.a")}, ["missing-script"])


def starred(lineage, view):
    return {edge.source_column for edge in lineage.column_edges() if edge.target == view}


MADE = "CREATE TABLE t (a int, b int, c int);"


@pytest.mark.parametrize(
    ("dialect", "change", "after"),
    [
        ("postgres", "ALTER TABLE t DROP b, DROP COLUMN IF EXISTS c CASCADE, DROP CONSTRAINT a", "a"),
        ("tsql", "ALTER TABLE dbo.t DROP COLUMN a, b", "c"),
        ("oracle", "ALTER TABLE t DROP (a, b)", "c"),
        ("databricks", "ALTER TABLE t DROP COLUMNS (a, b)", "c"),
        ("postgres", "ALTER TABLE t RENAME a TO x; ALTER TABLE t ADD y int", "xbcy"),
        ("tsql", "EXEC sp_rename 't.a', 'x', 'COLUMN'", "xbc"),
        ("postgres", "ALTER TABLE t DROP a; ALTER TABLE t ADD a text", "abc"),
        ("postgres", "ALTER TABLE t ADD COLUMN IF NOT EXISTS a int", "abc"),
    ],
)
def test_a_star_takes_the_columns_of_its_time(load, dialect, change, after):
    files = {
        "db/V2__made.sql": f"{MADE} CREATE VIEW early AS SELECT * FROM t",
        "db/V10__changed.sql": f"{change};\nCREATE VIEW late AS SELECT * FROM t",
        "reports/r.sql": "CREATE VIEW r AS SELECT * FROM t",
    }
    lineage = load(files, dialect=dialect)
    assert [starred(lineage, view) for view in ("early", "late", "r")] == [set("abc"), set(after), set(after)]
    assert lineage.upstream("r").complete


def test_an_insert_by_position_fills_the_columns_of_its_time(load):
    files = {
        "1.sql": f"{MADE} INSERT INTO t SELECT p, q, r FROM s",
        "2.sql": "ALTER TABLE t DROP b; ALTER TABLE t RENAME a TO x; ALTER TABLE t ADD d int; INSERT INTO t SELECT p, q, r FROM u",
    }
    lineage = load(files)
    filled = {(source, target[2:]) for source, target in column_edges(lineage) if source[0] != "t"}
    assert filled == {("s.p", "a"), ("s.q", "b"), ("s.r", "c"), ("u.p", "x"), ("u.q", "c"), ("u.r", "d")}
    assert not lineage.warnings()


@pytest.mark.parametrize(
    "undoing",
    [
        {"2.down.sql": "ALTER TABLE t DROP b"},
        {"2.sql": "-- +goose Up\nSELECT 1;\n-- +goose Down\nALTER TABLE t DROP b"},
        {"2.sql": "ALTER TABLE t DROP b", "3.sql": f"DROP TABLE t; {MADE}"},
        {"2.sql": "ALTER TABLE other.t DROP b", "1.sql": MADE.replace(" t ", " own.t ")},
    ],
)
def test_a_drop_that_does_not_last_loses_no_column(load, undoing):
    table = "own.t" if "1.sql" in undoing else "t"
    assert starred(load({"1.sql": MADE, "v.sql": f"CREATE VIEW v AS SELECT * FROM {table}"} | undoing), "v") == set(
        "abc"
    )


def test_a_drop_at_an_unknown_time_is_a_gap_of_that_column(load):
    lineage = load({"t.sql": MADE, "tidy.sql": "ALTER TABLE t DROP b", "v.sql": "CREATE VIEW v AS SELECT * FROM t"})
    assert [lineage.upstream(f"v.{column}").complete for column in "abc"] == [True, False, True]


def test_a_notebook_drops_a_column_too(load):
    text = f"-- Databricks notebook source\n{MADE}\nALTER TABLE t DROP COLUMN b;\nCREATE VIEW v AS SELECT * FROM t"
    assert starred(load({"n.sql": text}), "v") == set("ac")
