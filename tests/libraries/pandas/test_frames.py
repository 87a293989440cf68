import pytest

from tests.notebook_cases import found_in

START = 'import pandas as pd\ndf = pd.read_csv("i.csv")\n'


WRITERS = {"pandas": "to_csv", "polars": "write_csv"}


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
        ("polars", '.filter(lib.col("s") == 1)', {"s"}, False),
    ],
)
def test_a_step_that_picks_rows_names_its_columns_or_is_a_gap(load, library, step, deciding, is_gap):
    lineage = load(f'import {library} as lib\nlib.read_csv("i.csv"){step}[["id"]].{WRITERS[library]}("o.csv")')
    [found] = lineage.steps()
    assert {column.rpartition(".")[2] for column in found.filter_columns} == deciding
    assert (edges(lineage), bool(lineage.warnings())) == ({("id", "id")}, is_gap)


@pytest.mark.parametrize("fetch", ["to_polars().unique()", "fetch_polars().to_pandas()", "fetch_pandas_all().copy()"])
def test_a_connection_gives_the_frame_that_its_method_names(load, fetch):
    lineage = load(f'import ibis\nibis.duckdb.connect("d").sql("select a from s").{fetch}.to_csv("o.csv")')
    assert edges(lineage) == {("a", "a")}


@pytest.mark.parametrize(
    ("step", "roles"),
    [
        ('df.loc[df.label == 1, "v"] = 0', {"v": "value", "label": "condition"}),
        ('df["v"] = df.v.where(df.ok, df.w)', {"v": "value", "w": "value", "ok": "condition"}),
        ('df["v"] = df.sort_values("at").groupby("k").v.shift()', {"v": "value", "k": "condition", "at": "condition"}),
        ('df["v"] = df.k.map(df.groupby("k").label.mean())', {"label": "value", "k": "condition"}),
        ('df["v"] = df.apply(lambda r: r.v if r.ok else 0, axis=1)', {"v": "value", "ok": "condition"}),
        ('df["v"] = df.v - df[df.ok].v.mean()', {"v": "value", "ok": "condition"}),
    ],
)
def test_masks_keys_and_order_are_conditions(load, step, roles):
    lineage = load({"main.py": f'{START}{step}\ndf[["v"]].to_csv("o.csv")', "i.csv": "v,w,k,ok,at,label\n"})
    assert {edge.source_column: edge.role for edge in lineage.column_edges()} == roles


@pytest.mark.parametrize(
    ("value", "exposure"),
    [("df.v", "raw"), ("df.v.mean()", "aggregated"), ("df.v.map(lambda v: hashlib.sha256(v.encode()).hexdigest())", "masked")],
)  # fmt: skip
def test_an_edge_tells_how_much_of_a_value_shows(load, value, exposure):
    lineage = load(f'import hashlib\n{START}df.assign(w={value})[["w"]].to_csv("o.csv")')
    assert [edge.exposure for edge in lineage.column_edges()] == [exposure]


@pytest.mark.parametrize(
    ("value", "subject"), [("df.v.smooth()", "smooth"), ("scipy.stats.trimboth(df.v)", "scipy.trimboth")]
)
def test_a_call_without_a_model_costs_only_its_column(load, value, subject):
    lineage = load(f'import scipy\n{START}df["z"] = {value}\ndf[["id", "z"]].to_csv("o.csv")')
    assert edges(lineage) == {("id", "id"), ("v", "z")}
    assert [warning.subject for warning in lineage.warnings()] == [subject]
    assert [lineage.upstream(f"file:o.csv.{name}").complete for name in ("id", "z")] == [True, False]


@pytest.mark.parametrize(
    ("code", "sources"),
    [
        ('if ask():\n    df["v"] = df.a\nelse:\n    df["v"] = df.b', {"a", "b"}),
        ('if ask():\n    df["v"] = df.a', {"a", "v"}),
        ('parts = []\nfor _ in ask():\n    part = df.copy()\n    part["v"] = part.a\n    parts.append(part)\ndf = pd.concat(parts)', {"a"}),
    ],
)  # fmt: skip
def test_each_arm_of_a_branch_changes_the_frame_on_its_own(load, code, sources):
    lineage = load({"main.py": f'{START}{code}\ndf[["v"]].to_csv("o.csv")', "i.csv": "a,b,v\n"})
    assert {source for source, _ in edges(lineage)} == sources


def test_columns_picked_by_type_are_a_gap_only_where_the_pick_shows(load):
    code = 'numbers = df.select_dtypes("number")\ndf[numbers.columns] = numbers.fillna(0)\n'
    lineage = load({"main.py": f'{START}{code}df.to_csv("all.csv")\nnumbers.to_csv("some.csv")', "i.csv": "a,b\n"})
    assert edges(lineage) == {("a", "a"), ("b", "b")}
    assert [lineage.upstream(f"file:{name}.csv.a").complete for name in ("all", "some")] == [True, False]


def test_columns_pass_through_spark_duckdb_and_sql(load):
    code = """import duckdb, pandas as pd, pyspark.pandas as ps
first = spark.table("s").select("k", "a").toPandas().assign(b=lambda d: d.a * 2)
second = duckdb.sql("SELECT k, b + 1 AS c FROM first").df().groupby("k", as_index=False).agg(d=("c", "sum"))
third = spark.createDataFrame(second).withColumnRenamed("d", "e").pandas_api()
third["f"] = third.e + first.a.max()
third[["f"]].to_spark().write.saveAsTable("t")"""
    lineage = load(code)
    assert (edges(lineage), list(lineage.warnings())) == ({("a", "f")}, [])


def test_a_loop_with_branches_over_a_wide_frame_is_followed_to_its_end(load):
    code = """for name in df.columns:
    if df[name].dtype != object:
        if df[name].max() < 100:
            df[name] = df[name].astype("int8")
        elif df[name].max() < 9999:
            df[name] = df[name].astype("int16")
        else:
            df[name] = df[name].astype("float32")
df.to_csv("o.csv")"""
    names = [f"c{at}" for at in range(300)]
    lineage = load({"main.py": START + code, "i.csv": ",".join(names) + "\n"})
    assert (edges(lineage), list(lineage.warnings())) == ({(name, name) for name in names}, [])
