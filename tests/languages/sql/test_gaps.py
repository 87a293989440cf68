"""What SQL leaves unknown is a gap of just what it touches, and what moves no data is none."""

import pytest
from sqlglot import exp

import lineage_widget as lw
from lineage_widget.languages.sql.query import coverage
from lineage_widget.languages.sql.statements import idle

APART = ";\nCREATE TABLE apart AS SELECT z FROM far"


def in_doubt(sql, dialect=None, **options):
    """The written columns whose origins are not complete."""
    lineage = lw.from_sql(sql + APART, dialect=dialect, **options)
    tables = [node for node in lineage.nodes() if node.kind in ("table", "view")]
    columns = [f"{node.id}.{column.name}" for node in tables for column in node.columns if column.transform]
    return {column for column in columns if not lineage.upstream(column).complete}


@pytest.mark.parametrize(
    ("dialect", "sql", "columns"),
    [
        ("ansi", "CREATE TABLE t AS SELECT a, ${x} + b AS p, '${y}' AS q FROM s", "t.p"),
        ("ansi", "CREATE TABLE t AS SELECT a FROM s WHERE b > ${x} ${more}", ""),
        ("ansi", "CREATE TABLE t AS SELECT a FROM s ${joins}", "t.a"),
        ("ansi", "CREATE TABLE t AS SELECT a FROM s; FROBNICATE t", "t.a"),
        ("ansi", "CREATE TABLE t AS SELECT a FROM s; FROBNICATE other", ""),
        ("ansi", "CREATE TABLE t AS SELECT a FROM s; INSERT INTO u SELECT a FROM t WHERE b c d", ""),
        ("ansi", "CREATE TABLE t AS SELECT a FROM s; ALTER TABLE t ABSORB u", "t.a"),
        ("ansi", "CREATE TABLE t AS SELECT a FROM s; CREATE FEED f INTO t", "t.a"),
        ("tsql", "SELECT a INTO #w FROM s WHERE b c d; INSERT t (p, q) SELECT w.a, u.b FROM #w w, u", "t.p"),
        ("tsql", "DECLARE @v int SELECT @v = a FROM s WHERE b c d; INSERT t (p, q) SELECT @v, b FROM u", "t.p"),
        ("tsql", "INSERT t (p, q) SELECT w.a, u.b FROM #w w, u", "t.p"),
        ("tsql", "INSERT t (p, q) SELECT dbo.unknown(a), b FROM s", "t.p"),
        ("tsql", "INSERT t (p, q) SELECT x.a, s.b FROM s", "t.p"),
        ("tsql", "CREATE TABLE #w (a int) EXEC fill INSERT t (p, q) SELECT w.a, u.b FROM #w w, u", "t.p"),
        ("tsql", "INSERT t (p) EXEC elsewhere", "t.p"),
        ("tsql", "SELECT a INTO t FROM s EXEC sp_MSforeachtable 'UPDATE t SET a = 1'", "t.a"),
        ("tsql", "EXEC ('INSERT t (p, q) SELECT a, ' + @x + ' + 1 FROM s WHERE b > ' + @y)", "t.q"),
        ("tsql", "SELECT a INTO t FROM s EXEC ('INSERT t SELECT a FROM ' + @x)", "t.a"),
        ("tsql", "SELECT a INTO t FROM s EXEC ('INSERT ' + @x + ' (b) SELECT a FROM t')", ""),
        ("tsql", "SELECT a INTO t FROM s SET @q = 'UPDATE t SET ' WHILE 1 = 1 SET @q += @c EXEC (@q)", "t.a"),
        ("postgres", "CREATE TABLE t AS SELECT a FROM s; SELECT 'UPDATE t SET a = ' || b FROM u \\gexec\n", "t.a"),
        ("postgres", "CREATE TABLE t AS SELECT d.a, s.b FROM dblink('c', 'q') AS d (a int), s", "t.a"),
        (
            "snowflake",
            "CREATE TABLE t AS SELECT a FROM s; CREATE PROCEDURE p() RETURNS INT LANGUAGE JAVASCRIPT AS 'run(`MERGE t`)'",
            "t.a",
        ),
    ],
)
def test_a_gap_touches_only_what_it_may_change(dialect, sql, columns):
    assert in_doubt(sql, dialect) == set(columns.split())
    assert (gaps := lw.from_sql(sql, dialect=dialect).gaps())
    assert "untraced-columns" not in {gap.code for gap in gaps}


def test_an_unknown_filter_costs_the_rows_and_one_param_closes_all_its_gaps():
    sql = "CREATE TABLE t AS SELECT a FROM s WHERE b > ${day};\nCREATE TABLE u_${day} AS SELECT a FROM s"
    lineage = lw.from_sql(sql)
    assert [(gap.count, '"day"' in gap.remedy) for gap in lineage.gaps()] == [(2, True)]
    assert not any(step.partial for step in lineage.steps())
    assert not lw.from_sql(sql, params={"day": 1}).gaps()


def test_a_column_that_goes_to_an_unknown_procedure_has_unknown_uses():
    lineage = lw.from_sql(
        "CREATE TABLE s (a int, b int) DECLARE @v int SELECT @v = a FROM s SELECT b INTO t FROM s EXEC elsewhere @v",
        dialect="tsql",
    )
    assert [lineage.downstream(column).complete for column in ("s.a", "s.b")] == [False, True]
    assert len(lineage.warnings()) == 1


IDLE = {
    "ansi": [
        *(f"{word} x" for word in sorted(idle.STATEMENTS - {"BEGIN"})),
        *(f"CREATE {word} x" for word in sorted(idle.OBJECTS)),
        *(f"ALTER TABLE x {word}" for word in sorted(idle.ALTERATIONS)),
        "warnings\nDROP TABLE x",
        "EXPLAIN INSERT INTO t SELECT a FROM s",
    ],
    "postgres": ["\\set ON_ERROR_STOP on\n\\echo it's on\n\\timing", "DO $$ BEGIN PERFORM pg_sleep(1); END $$"],
    "tsql": [
        ":on error exit\nPRINT 'x'",
        "EXEC sys.sp_addextendedproperty 'a', 'b'",
        "EXEC ('ALTER INDEX ALL ON ' + @t + ' REBUILD')",
        "EXEC ('TRUNCATE TABLE ' + @t)",
    ],
    "oracle": ["PROMPT it's on\nBEGIN dbms_stats.gather_table_stats('a', 'b'); raise_application_error(1, 'x'); END"],
}


@pytest.mark.parametrize("dialect", IDLE)
def test_what_moves_no_data_is_no_step_and_no_gap(dialect):
    lineage = lw.from_sql(";\n".join(IDLE[dialect]) + APART, dialect=dialect)
    assert [step.writes for step in lineage.steps()] == [("apart",)]
    assert not [warning.message for warning in lineage.warnings()]


def test_an_argument_that_sqlglot_parses_and_we_do_not_read_is_a_gap(monkeypatch):
    sql = "CREATE TABLE t AS SELECT a FROM s QUALIFY b = 1"
    assert not lw.from_sql(sql).gaps()
    monkeypatch.setitem(coverage._KNOWN, exp.Select, coverage._KNOWN[exp.Select] - {"qualify"})
    assert [gap.code for gap in lw.from_sql(sql + " ").gaps()] == ["unreadable-statement"]


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("mysql", "UPDATE t SET a = b ORDER BY c LIMIT 10"),
        ("mysql", "DELETE FROM t LIMIT 10"),
        ("mysql", "DELETE FROM t WHERE a > 0 ORDER BY c + 10 LIMIT 5"),
        ("sqlite", "DELETE FROM t WHERE a > 0 RETURNING a ORDER BY c LIMIT 10"),
        ("tsql", "UPDATE TOP (10) t SET a = b"),
        ("tsql", "DELETE TOP (10) PERCENT FROM t WHERE a > 0"),
        ("tsql", "INSERT TOP (10) INTO t (a) SELECT a FROM s"),
    ],
)
def test_diff_sees_the_limit_of_a_change(dialect, sql):
    old, same, new = (lw.from_sql(text, dialect=dialect) for text in (sql, sql + "\n", sql.replace("10", "20")))
    assert not old.diff(same)
    assert old.diff(new)
