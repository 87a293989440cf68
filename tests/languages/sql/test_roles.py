"""In each expression, the columns named `v...` give the value, and those named `c...` only choose it."""

import re

import pytest

import lineage_widget as lw

EXPRESSIONS = {
    "ansi": [
        "CASE WHEN c1 > 0 THEN v1 WHEN c2 THEN v2 ELSE v3 END",
        "CASE c1 WHEN c2 THEN v1 END",
        "CASE WHEN v1 > c1 THEN v1 END",
        "sum(CASE WHEN coalesce(c1, c2) = 1 THEN v1 ELSE 0 END)",
        "CASE WHEN (SELECT max(c1) FROM u) > 0 THEN (SELECT max(v1) FROM u) END",
        "nullif(v1, c1)",
        "coalesce(v1, v2) > v3",
        "sum(v1) OVER (PARTITION BY c1 ORDER BY c2)",
        "row_number() OVER (PARTITION BY c1 ORDER BY c2)",
        "lag(v1, c1, v2) OVER (ORDER BY c2)",
    ],
    "postgres": [
        "sum(v1) FILTER (WHERE c1)",
        "string_agg(v1, ',' ORDER BY c1)",
        "array_agg(DISTINCT v1 ORDER BY c1)",
        "json_agg(v1 ORDER BY c1)",
        "percentile_cont(0.5) WITHIN GROUP (ORDER BY v1)",
        "mode() WITHIN GROUP (ORDER BY v1)",
        "v1[c1]",
    ],
    "tsql": ["IIF(c1 = 1, v1, v2)", "CHOOSE(c1, v1, v2)", "STRING_AGG(v1, ',') WITHIN GROUP (ORDER BY c1)"],
    "oracle": [
        "decode(c1, c2, v1, c3, v2, v3)",
        "decode(c1, c2, v1)",
        "nvl2(c1, v1, v2)",
        "max(v1) KEEP (DENSE_RANK LAST ORDER BY c1)",
        "listagg(v1, ',') WITHIN GROUP (ORDER BY c1)",
    ],
    "snowflake": ["iff(c1, v1, v2)", "max_by(v1, c1)", "count_if(c1 > 0)", "get(v1, c1)"],
    "databricks": [
        "if(c1, v1, v2)",
        "element_at(v1, c1)",
        "try_element_at(v1, c1)",
        "elt(c1, v1, v2)",
        "decode(v1, v2)",
    ],
    "bigquery": ["any_value(v1 HAVING MAX c1)", "array_agg(v1 ORDER BY c1 LIMIT 1)[OFFSET(0)]", "v1[OFFSET(c1)].x"],
    "duckdb": ["arg_min(v1, c1)", "first(v1 ORDER BY c1)"],
    "mysql": ["group_concat(v1 ORDER BY c1)"],
    "clickhouse": ["multiIf(c1, v1, c2, v2, v3)", "sumIf(v1, c1)", "argMax(v1, c1)", "countIf(c1)"],
}


def roles(sql, dialect):
    return {edge.source_column: edge.role for edge in lw.from_sql(sql, dialect=dialect).column_edges()}


@pytest.mark.parametrize(("dialect", "text"), [(key, text) for key, texts in EXPRESSIONS.items() for text in texts])
def test_conditions_and_values(dialect, text):
    expected = {name: "value" if name[0] == "v" else "condition" for name in re.findall(r"\b[cv]\d\b", text)}
    assert roles(f"CREATE TABLE t AS SELECT {text} AS x FROM s", dialect) == expected


def test_named_windows_variables_and_ctes_keep_the_role():
    named = "CREATE TABLE t AS SELECT sum(v) OVER w AS x FROM s WINDOW w AS (PARTITION BY c)"
    variable = "DECLARE @c int = (SELECT max(c) FROM u) SELECT IIF(@c = 1, v, 0) AS x INTO t FROM s"
    cte = "CREATE TABLE t AS WITH a AS (SELECT CASE WHEN c THEN v END AS y FROM s) SELECT y + 1 AS x FROM a"
    for sql, dialect in ((named, "postgres"), (variable, "tsql"), (cte, "ansi")):
        assert roles(sql, dialect) == {"v": "value", "c": "condition"}
