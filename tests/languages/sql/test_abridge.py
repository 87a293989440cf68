"""Simple select items and imports skip the parser. The parser's own answer is the referee."""

import random

import pytest
from sqlglot.dialects.dialect import Dialect

from lineage_widget.languages.sql.parsing import parse
from lineage_widget.languages.sql.query import forms
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.syntax import abridge
from lineage_widget.plan.unit import UnitBuilder

DIALECTS = [
    "ansi",
    "tsql",
    "databricks",
    "snowflake",
    "duckdb",
    "postgres",
    "oracle",
    "bigquery",
    "mysql",
    "clickhouse",
]
NAMES = [
    "a",
    "B",
    "amount",
    "o",
    "x",
    '"Quoted"',
    '"two words"',
    "`tick`",
    "[sq]",
    "date",
    "count",
    "level",
    "user",
    "v",
]
NAMES += ["sysdate", "rownum", "prior", "né", "${p}", "@v", "w", "day", "null", "connect_by_root"]


def unit_of(sql, dialect):
    builder = UnitBuilder("a.sql")
    script = Script(builder, dialect, masks=["upper"])
    script.run(sql)
    script.finish()
    return builder.build("sql")


def assert_same(sql, dialect, monkeypatch):
    quick = unit_of(sql, dialect)
    with monkeypatch.context() as patch:
        patch.setattr(parse, "abridge_query", lambda query: None)
        whole = unit_of(sql, dialect)
    if any(warning.code == "unreadable-statement" for warning in whole.warnings):
        # The operators that were made before the failure differ, and no write uses them.
        assert [one.code for one in quick.warnings] == [one.code for one in whole.warnings], sql
    else:
        assert quick == whole, sql


def formula(rng, depth):
    def inner():
        return formula(rng, depth - 1)

    if depth == 0 or rng.random() < 0.3:
        name = rng.choice(NAMES[:3] if rng.random() < 0.7 else NAMES)
        return rng.choice([name, name, f"o.{name}", f"o.{name}", f"z.{name}", f"o.s.{name}", "1", "'pwd=it''s'"])
    return rng.choice(
        [
            lambda: f"{inner()} {rng.choice(['+', '-', '*', '/', '||'])} {inner()}",
            lambda: f"({inner()})",
            lambda: (
                f"{rng.choice(['SUM', 'max', 'COUNT', 'Upper', 'MD5', 'TRIM', 'ABS', 'LENGTH', 'CEIL'])}({inner()})"
            ),
            lambda: f"{rng.choice(['COALESCE', 'NULLIF', 'CONCAT', 'NVL', 'ROUND', 'GREATEST'])}({inner()}, {inner()})",
            lambda: f"CAST({inner()} AS {rng.choice(['INT', 'DECIMAL(9, 2)', 'DATE', 'own_type'])})",
            lambda: f"CASE WHEN {inner()} IS NULL\n THEN {inner()} -- why\n ELSE {inner()} END",
            lambda: f"{rng.choice(['LAG', 'SUM'])}({inner()}) OVER (PARTITION BY {inner()} ORDER BY {inner()} DESC)",
            lambda: rng.choice(["COUNT(*)", "COUNT(DISTINCT a)", "ROW_NUMBER() OVER (ORDER BY b)", "SUM(a) OVER w"]),
            lambda: f"(SELECT MAX(a), b FROM u WHERE u.k = {inner()})",
        ]
    )()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_random_items_give_what_the_parser_gives(dialect, monkeypatch):
    rng = random.Random(dialect)
    for _ in range(40):
        items = ",\n ".join(formula(rng, 2) + rng.choice(["", " AS r", " AS r2", " r3"]) for _ in range(3))
        start = rng.choice(["", "DISTINCT "])
        sql = f"CREATE TABLE t AS WITH c AS (SELECT {start}{items} FROM s o, x) SELECT a, b AS d FROM (SELECT a, b FROM c) q"
        assert_same(sql, dialect, monkeypatch)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_word_of_the_parser_passes_for_a_column(dialect, monkeypatch):
    parser = Dialect.get_or_raise(None if dialect == "ansi" else dialect).parser()
    for word in [*parser.NO_PAREN_FUNCTION_PARSERS, "current_date", "at", "top", "exclude", "interval"]:
        for item in (word, f"{word} + 1"):
            assert_same(f"CREATE TABLE t AS SELECT a, {item} AS b, c FROM s", dialect, monkeypatch)


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("bigquery", "SELECT ARRAY<STRUCT<a, b, c, d>>[(1, 2, 3, 4)] AS x, e FROM s"),
        ("tsql", "SELECT TOP 5 a, total = b + c, d FROM s"),
        ("postgres", "SELECT a IS DISTINCT FROM (SELECT b FROM u), c IS DISTINCT FROM d, e FROM s"),
        ("databricks", "SELECT a, b FROM s LATERAL VIEW posexplode(c) p AS i, j, k WHERE i > 0"),
        ("duckdb", "SELECT * EXCLUDE a, b, c FROM s"),
        ("oracle", "SELECT a, level, level + 1 AS b FROM s CONNECT BY PRIOR a = c"),
        ("snowflake", "SELECT a, 1 + 1, b + c, d FROM s GROUP BY 1, 4"),
    ],
)
def test_commas_and_words_that_only_look_simple(dialect, sql, monkeypatch):
    assert_same(sql, dialect, monkeypatch)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_random_imports_give_what_the_parser_gives(dialect, monkeypatch):
    rng = random.Random(dialect)
    tables = ["s", "Db.s", "x.db.\ns", "a", "B", "dual", "sys.dual", "live.s", "tmp", "only", "s WHERE k", *NAMES[5:]]
    rests = ["SELECT * FROM a", "SELECT k FROM b UNION SELECT k FROM s", "SELECT (SELECT MAX(k) FROM a) AS m"]
    rests += ["SELECT k FROM s LIMIT (SELECT k FROM a)", "(SELECT k FROM a)", "FROM a SELECT k"]
    for _ in range(60):
        ctes = [
            f"{rng.choice(NAMES[:7])} AS (\nSELECT\n*\nFROM {rng.choice(tables)})" for _ in range(rng.randint(1, 3))
        ]
        start = rng.choice(["CREATE TABLE t AS", "INSERT INTO t", ""])
        sql = f"CREATE TEMP TABLE tmp AS SELECT k FROM u;\n{start} WITH {', '.join(ctes)} {rng.choice(rests)}"
        assert_same(sql, dialect, monkeypatch)


def test_imports_are_kept_from_the_parser(monkeypatch):
    seen = []
    monkeypatch.setattr(parse, "abridge_query", lambda query: seen.append(abridge.abridge_query(query)) or seen[-1])
    unit_of("WITH a AS (SELECT * FROM db.s), b AS (SELECT * FROM a) SELECT * FROM b", "ansi")
    assert seen[0].query.words == ["SELECT", "*", "FROM", "B"]


def test_items_of_one_form_are_parsed_once(monkeypatch):
    forms._form.cache_clear()
    seen = []
    monkeypatch.setattr(parse, "abridge_query", lambda query: seen.append(abridge.abridge_query(query)) or seen[-1])
    unit = unit_of("SELECT o.a + COALESCE(o.b, 0) AS c, o.d + COALESCE(o.e, 1) AS f FROM s o", "ansi")
    assert [(item.name, [ref.parts[-1] for ref in item.expr.refs]) for item in unit.plan[-1].items] == [
        ("c", ["a", "b"]),
        ("f", ["d", "e"]),
    ]
    assert len(seen[0].query) == len(["SELECT", "run", "FROM", "s", "o"])
    assert forms._form.cache_info().misses == 1
