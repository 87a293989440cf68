"""Frames keep their columns between any two libraries. Arrow and DuckDB are also held to their real runs."""

from itertools import permutations

import pytest

from tests.libraries.referee import Verdict, judge
from tests.notebook_cases import found_in

IMPORTS = """import duckdb, pandas as pd, polars as pl, pyarrow as pa, pyarrow.compute as pc, pyarrow.parquet as pq
import pyspark.pandas as ps
from snowflake.snowpark.context import get_active_session
snow = get_active_session()
"""
#: How each reads `s`, computes the column `{new}` from `{old}`, and writes.
LIBRARIES = {
    "pandas": ('pd.read_parquet("s")', 'df.assign({new}=df["{old}"] + 1)', 'df.to_parquet("t")'),
    "polars": ('pl.read_parquet("s")', 'df.with_columns({new}=pl.col("{old}") + 1)', 'df.write_parquet("t")'),
    "arrow": ('pq.read_table("s")', 'df.append_column("{new}", pc.add(df["{old}"], 1))', 'pq.write_table(df, "t")'),
    "spark": ('spark.read.parquet("s")', 'df.withColumn("{new}", df["{old}"] + 1)', 'df.write.parquet("t")'),
    "ps": ('ps.read_parquet("s")', 'df.assign({new}=df["{old}"] + 1)', 'df.to_parquet("t")'),
    "duckdb": ('duckdb.read_parquet("s")', 'df.project("*, {old} + 1 AS {new}")', 'df.to_parquet("t")'),
    "snowpark": ('snow.read.parquet("s")', 'df.with_column("{new}", df["{old}"] + 1)', 'df.write.parquet("t")'),
}
#: The direct ways. Any other goes through pandas.
WAYS = {
    "pandas": {
        "polars": "pl.from_pandas(df) | pl.DataFrame(df)",
        "arrow": "pa.Table.from_pandas(df) | pa.table(df)",
        "spark": "spark.createDataFrame(df)",
        "ps": "ps.from_pandas(df) | ps.DataFrame(df)",
        "duckdb": "duckdb.from_df(df) | duckdb.sql('FROM df') | duckdb.connect().register('v', df).table('v')",
        "snowpark": "snow.create_dataframe(df)",
    },
    "polars": {
        "pandas": "df.to_pandas() | df.lazy().collect().to_pandas(use_pyarrow_extension_array=True)",
        "arrow": "df.to_arrow() | pa.table(df)",
        "spark": "spark.createDataFrame(df.to_arrow())",
        "duckdb": "duckdb.sql('SELECT * FROM df')",
    },
    "arrow": {
        "pandas": "df.to_pandas()",
        "polars": "pl.from_arrow(df) | pl.DataFrame(df)",
        "spark": "spark.createDataFrame(df)",
        "duckdb": "duckdb.from_arrow(df) | duckdb.sql('SELECT * FROM df')",
    },
    "spark": {
        "pandas": "df.toPandas()",
        "arrow": "df.toArrow()",
        "polars": "pl.from_arrow(df.toArrow())",
        "ps": "df.pandas_api() | ps.DataFrame(df)",
    },
    "ps": {"pandas": "df.to_pandas()", "spark": "df.to_spark()"},
    "duckdb": {"pandas": "df.df() | df.fetchdf()", "polars": "df.pl()", "arrow": "df.arrow() | df.to_arrow_table()"},
    "snowpark": {"pandas": "df.to_pandas()", "arrow": "df.to_arrow()", "polars": "df.to_polars()"},
}


@pytest.mark.parametrize(("first", "second"), list(permutations(LIBRARIES, 2)))
def test_columns_pass_from_any_library_to_any_other(load, first, second):
    (read, compute, _), (_, then, write) = LIBRARIES[first], LIBRARIES[second]
    detour = "" if second in WAYS[first] else WAYS[first]["pandas"].split(" | ")[0]
    for way in WAYS["pandas" if detour else first][second].split(" | "):
        steps = [read, compute.format(old="A", new="B"), detour or "df", way, then.format(old="B", new="C")]
        found = found_in(load(IMPORTS + "".join(f"df = {step}\n" for step in steps) + write))
        edges = {("file:s.*", "file:t.*"), ("file:s.A", "file:t.B"), ("file:s.A", "file:t.C")}
        assert (found["columns"], found["warnings"]) == (edges, set()), way


ARROW = "import pyarrow as pa, pyarrow.compute as pc\nfrom pyarrow import csv\na, b = csv.read_csv('a.csv'), csv.read_csv('b.csv')\n"
DUCKDB = "import duckdb, polars as pl\na, b = duckdb.read_csv('a.csv'), duckdb.read_csv('b.csv')\n"


@pytest.mark.parametrize(
    "table",
    [
        'a.select(["k", "x", "y"]).rename_columns(["key", "u", "v"]).drop_columns(["v"])',
        'a.select([3]).append_column("z", pc.if_else(pc.greater(a["y"], 9), a.column("id"), 0))',
        'a.select(["x", "y"]).set_column(0, "w", pc.subtract(a["id"], pc.mean(a["y"])))',
        'a.filter(pc.field("g").isin(["u"])).sort_by([("y", "descending")]).select(["s"])',
        'a.group_by("k", use_threads=False).aggregate([("x", "sum"), ([], "count_all")])',
        'a.select(["id", "k", "x"]).join(b, "k", right_suffix="_b").sort_by("id")',
        'pa.concat_tables([a.select(["k"]), pa.table({"k": b["t"]})])',
    ],
)
def test_arrow_is_exact(table, tmp_path):
    pytest.importorskip("pyarrow")
    assert judge(f"{ARROW}csv.write_csv({table}, 'out.csv')", tmp_path)[1] == Verdict([], [], [], [])


@pytest.mark.parametrize(
    "relation",
    [
        'a.filter("y > 5").project("k, x * 2 AS twice").order("twice")',
        'a.aggregate("k, sum(x) AS total", "k").order("k")',
        'a.set_alias("l").join(b.set_alias("r"), "l.k = r.k").project("l.id, r.x, r.t").order("id")',
        'a.select("id", "k").join(b.select("k", "w"), "k", how="left").order("id")',
        'a.project("k").union(b.project("t")).distinct().order("k")',
        'a.query("rows", "SELECT y AS z FROM rows WHERE x > 5")',
    ],
)
def test_a_duckdb_relation_is_exact(relation, tmp_path):
    assert judge(f"{DUCKDB}{relation}.write_csv('out.csv')", tmp_path)[1] == Verdict([], [], [], [])
