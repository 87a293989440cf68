"""`from_spark` on real local Spark, classic and through Spark Connect. The lineage tables are made here."""

import json
import threading
from datetime import date, timedelta

import pytest

import lineage_widget as lw
from lineage_widget.live.spark import read, session
from tests.live.local_spark import local_spark

pytestmark = pytest.mark.slow
SETUP = """
CREATE DATABASE bronze; CREATE DATABASE gold; CREATE DATABASE audit;
CREATE TABLE bronze.orders (id INT COMMENT 'The key', net DOUBLE, `odd name` STRUCT<a: INT>, day DATE)
  USING parquet PARTITIONED BY (day) COMMENT 'As delivered';
CREATE TABLE gold.sales (id INT, gross DOUBLE) USING parquet;
CREATE TABLE gold.alone (x INT) USING parquet;
USE gold;
CREATE VIEW totals (sale, doubled) AS SELECT id, gross * 2 AS twice FROM sales WHERE gross > 0 -- why
;
CREATE VIEW every AS SELECT *, 1 AS one FROM alone;
ALTER TABLE alone ADD COLUMNS (later INT);
USE default;
CREATE NAMESPACE other.shop;
CREATE TABLE other.shop.`it's; --` (a INT)
"""
FIELDS = (
    "entity_type string, entity_id string, source_table_full_name string, source_path string, source_type string, "
    "target_table_full_name string, target_path string, target_type string, event_date date, event_time timestamp, "
    "direct_access boolean, entity_metadata struct<job_info: struct<job_id: string>, genie_space_id: string>"
)
OTHER = {
    "spark.sql.catalog.other": "org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog",
    "spark.sql.catalog.other.url": "jdbc:derby:memory:other;create=true",
}


def ago(days):
    return str(date.today() - timedelta(days))


def event(source, target, days=1, entity=("JOB", "7"), **more):
    row = {"entity_type": entity[0], "entity_id": entity[1], "event_date": ago(days), "direct_access": True}
    for side, name in (("source", source), ("target", target)):
        row[f"{side}_path" if name and "/" in name else f"{side}_table_full_name"] = name
    return row | {"event_time": f"{ago(days)}T12:00:00"} | more


ORDERS, SALES = "spark_catalog.bronze.orders", "spark_catalog.gold.Sales"
TABLE_EVENTS = [
    event("s3://landing/orders/", ORDERS, entity=("PIPELINE", "p1")),
    *(event(ORDERS, SALES, days) for days in (2, 2, 5, 30)),
    event("main.old.orders", SALES, 200),
    event(SALES, None, entity=("DASHBOARD_V3", "d1")),
    event(SALES, None, entity=(None, None), entity_metadata={"genie_space_id": "g1"}),
    event(SALES, None, entity=(None, None)),
    event("spark_catalog.gold.totals", "main.out.o'brien", entity=("NOTEBOOK", "9"), source_type="VIEW"),
    event(SALES, "main.out.o'brien", entity=("NOTEBOOK", "9"), direct_access=False),
    event("main.far.a", "main.far.b"),
    event("dev.far.a", "dev.far.b"),
]
COLUMN_EVENTS = [
    *(event(ORDERS, SALES, days, source_column_name="net", target_column_name="gross") for days in (2, 5)),
    event(ORDERS, SALES, 30, source_column_name="id", target_column_name="id"),
    event(SALES, None, entity=("DASHBOARD_V3", "d1"), source_column_name="gross"),
    event("main.far.a", "main.far.b", source_column_name="x", target_column_name="y"),
]
DOWNSTREAM = {
    ("gold.sales", "gold.totals"),
    ("gold.sales", "dashboard:d1"),
    ("gold.sales", "app:g1"),
    ("gold.totals", "main.out.o'brien"),
}
UPSTREAM = {("file:s3://landing/orders", "bronze.orders"), ("bronze.orders", "gold.sales")}


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    pytest.importorskip("pyspark")
    folder = tmp_path_factory.mktemp("spark")
    with local_spark(folder, **OTHER) as (classic, connect):
        for statement in SETUP.replace("'s; ", "'s\0 ").split(";"):
            classic.sql(statement.replace("\0", ";"))
        columns = ", source_column_name string, target_column_name string"
        for name, rows, more in (("table", TABLE_EVENTS, ""), ("column", COLUMN_EVENTS, columns)):
            (folder / name).write_text("\n".join(map(json.dumps, rows)))
            classic.sql(f"CREATE TABLE audit.{name}_lineage ({FIELDS}{more}) USING json LOCATION '{folder / name}'")
        yield {"classic": classic, "connect": connect}


@pytest.fixture(scope="module", params=["classic", "connect"])
def spark(request, sessions):
    assert ("connect" in type(sessions[request.param]).__module__) == (request.param == "connect")
    return sessions[request.param]


@pytest.fixture(scope="module")
def whole(spark):
    return lw.from_spark(spark, lineage_schema="audit")


def narrow(spark, **more):
    return lw.from_spark(spark, **{"lineage_schema": "audit", "catalogs": "spark_catalog"} | more)


def pairs(lineage):
    return sorted((edge.source, edge.target) for edge in lineage.edges())


def flaws(lineage):
    """The warnings, but for the one that a focus always gives."""
    return [warning for warning in lineage.warnings() if warning.code != "outside-focus"]


def into(lineage, node):
    return {
        (e.source, e.source_column, e.target_column, e.transform) for e in lineage.column_edges() if e.target == node
    }


class Failing:
    """The real session, but for statements and tables whose text holds a word."""

    def __init__(self, spark, word, failure):
        self.spark, self.word, self.failure = spark, word, failure

    def sql(self, text):
        return self.failure() if self.word in text else self.spark.sql(text)

    def table(self, text):
        return self.failure() if self.word in text else self.spark.table(text)


def deny():
    raise RuntimeError("[INSUFFICIENT_PERMISSIONS] Insufficient privileges. SQLSTATE: 42501\nJVM stacktrace: ...")


def test_the_catalog_gives_columns_types_and_comments(whole):
    orders = whole.info("bronze.orders")
    assert [(column.name, column.type, column.description) for column in orders.columns] == [
        ("id", "int", "The key"),
        ("net", "double", None),
        ("odd name", "struct<a:int>", None),
        ("day", "date", None),
    ]
    assert (orders.description, orders.complete) == ("As delivered", True)
    assert [column.name for column in whole.info("other.shop.it's; --").columns] == ["a"]
    assert not [warning for warning in whole.warnings() if not warning.file.startswith("other.sys")]


def test_views_go_through_the_sql_engine(whole):
    assert whole.info("gold.totals").kind == "view"
    assert into(whole, "gold.totals") == {
        ("gold.sales", "id", "sale", "renamed"),
        ("gold.sales", "gross", "doubled", "derived"),
    }
    assert whole.info("gold.totals.doubled").filters == ("gross > 0",)
    assert into(whole, "gold.every") == {("gold.alone", "x", "x", "direct")}
    assert [column.name for column in whole.info("gold.every").columns] == ["x", "one"]


def test_observed_edges_stand_once_with_their_last_day(whole):
    far = {("main.far.a", "main.far.b"), ("dev.far.a", "dev.far.b"), ("gold.alone", "gold.every")}
    assert pairs(whole) == sorted(UPSTREAM | DOWNSTREAM | far)
    [edge] = [edge for edge in whole.edges() if edge.target == "gold.sales"]
    assert edge.evidence == f"audit.table_lineage, last seen {ago(2)}"
    seen = {(e.source_column, e.transform, e.last_seen) for e in whole.column_edges() if e.target == "gold.sales"}
    assert seen == {("net", "unknown", ago(2)), ("id", "unknown", ago(30))}
    kinds = {node.id: node.kind for node in whole.nodes()}
    assert [kinds[id] for id in ("job:7", "job:p1", "notebook:9", "file:s3://landing/orders")] == [
        "job",
        "job",
        "notebook",
        "file",
    ]
    assert "audit.table_lineage" not in kinds


def test_code_gains_columns_and_gives_formulas(whole):
    code = lw.from_sql(
        "INSERT INTO gold.sales SELECT id, net * 1.2 FROM bronze.orders; CREATE TABLE gold.copy AS SELECT * FROM gold.sales;"
        "CREATE VIEW gold.totals AS SELECT id AS sale, gross * 2 AS doubled FROM gold.sales WHERE gross > 0"
    )
    for merged in (whole | code, code | whole):
        assert pairs(merged) == sorted([*pairs(whole), ("gold.sales", "gold.copy")])
        [edge] = [e for e in merged.column_edges() if (e.target, e.target_column) == ("gold.sales", "gross")]
        assert (edge.expression, edge.transform, edge.last_seen) == ("net * 1.2", "derived", ago(2))
        assert into(merged, "gold.copy") == {("gold.sales", name, name, "direct") for name in ("id", "gross")}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"focus": "SALES.gross"}, UPSTREAM | DOWNSTREAM),
        ({"focus": "gold.sales", "direction": "upstream", "depth": 1}, {("bronze.orders", "gold.sales")}),
        (
            {"focus": "o'brien", "direction": "upstream", "depth": 2},
            {("gold.totals", "main.out.o'brien"), ("gold.sales", "gold.totals")},
        ),
        (
            {"focus": "gold.sales", "direction": "upstream", "since": 365},
            {*UPSTREAM, ("main.old.orders", "gold.sales")},
        ),
        ({"catalogs": ["dev"]}, {("dev.far.a", "dev.far.b")}),
    ],
)
def test_the_call_narrows(spark, arguments, expected):
    lineage = narrow(spark, **arguments)
    assert pairs(lineage) == sorted(expected)
    assert not {"gold.alone", "main.far.b"} & {node.id for node in lineage.nodes()}
    assert bool(into(lineage, "gold.sales")) == (("bronze.orders", "gold.sales") in expected)


def test_a_focus_must_fit_one_table_and_is_never_sql(spark):
    with pytest.raises(lw.LineageError, match=r"fits more than one table: dev\.far\.b, main\.far\.b"):
        narrow(spark, focus="far.b", catalogs=["main", "dev"])
    with pytest.raises(lw.LineageError, match="No table"):
        narrow(spark, focus="x' OR '1'='1")


def test_without_lineage_tables_the_catalog_remains(spark):
    lineage = lw.from_spark(spark, catalogs="spark_catalog", focus="gold.totals")
    assert pairs(lineage) == [("gold.sales", "gold.totals")]
    [warning] = flaws(lineage)
    assert warning.code == "no-lineage-tables"
    assert "'system.access'" in warning.message


@pytest.mark.parametrize(("word", "named"), [("`orders`", "SELECT on bronze.orders"), ("column_", "SELECT on audit")])
def test_a_refusal_names_the_permission_and_the_rest_loads(spark, word, named):
    lineage = narrow(Failing(spark, word, deny), focus="gold.sales", direction="upstream")
    [warning] = flaws(lineage)
    assert (warning.code, named in warning.message, "stacktrace" in warning.message) == (
        "missing-permission",
        True,
        False,
    )
    assert pairs(lineage) == sorted(UPSTREAM)
    assert (lineage.upstream("gold.sales").complete, lineage.upstream("gold.sales.gross").complete) == (True, False)


def test_an_answer_that_leaves_the_focus_is_not_complete(spark):
    lineage = narrow(spark, focus="gold.sales", direction="upstream")
    assert (lineage.upstream("gold.sales").complete, lineage.downstream("gold.sales").complete) == (True, False)
    assert not narrow(spark, focus="gold.sales", direction="upstream", depth=1).upstream("gold.sales").complete


def test_without_lineage_tables_only_code_says_what_fills_a_table(spark):
    catalog = lw.from_spark(spark, catalogs="spark_catalog")
    assert not catalog.upstream("gold.totals").complete
    assert not catalog.downstream("bronze.orders").complete
    both = catalog | lw.from_sql("INSERT INTO gold.sales SELECT id, net FROM bronze.orders")
    assert (both.upstream("gold.totals").complete, both.upstream("gold.every").complete) == (True, False)


def test_caps_say_how_to_narrow(spark, monkeypatch):
    monkeypatch.setattr(read, "MOST_COLUMN_EDGES", 1)
    lineage = narrow(spark, focus="gold.sales", direction="upstream", depth=1)
    [warning] = flaws(lineage)
    assert "too-many-edges" in {gap.code for gap in lineage.upstream("gold.sales.gross").gaps}
    assert "too-many-edges" not in {gap.code for gap in lineage.upstream("gold.sales").gaps}
    assert (warning.code, "focus=" in warning.message) == ("too-many-edges", True)
    monkeypatch.setattr(read, "MOST_TABLE_EDGES", 2)
    with pytest.raises(lw.LineageError, match=r"More than 2 distinct table edges.*focus=.*since="):
        narrow(spark)


def test_a_query_that_takes_too_long_is_left_and_through_connect_stopped(spark, monkeypatch):
    seconds, ended = 300 if "connect" in type(spark).__module__ else 3, threading.Event()

    def question():
        try:
            spark.sql(f"SELECT reflect('java.lang.Thread', 'sleep', id + {seconds * 1000}) FROM range(1)").collect()
        finally:
            ended.set()

    monkeypatch.setattr(session, "CATALOG_SECONDS", 1)
    with pytest.raises(session.Refused, match="no answer in 1 seconds"):
        session.Session(spark).ask(question)
    assert ended.wait(60)


def test_an_information_schema_saves_describing_each_table(spark):
    statements = [
        "CREATE DATABASE information_schema",
        "CREATE VIEW information_schema.tables (table_schema, table_name, table_type, comment, table_owner, storage_path) AS "
        "SELECT * FROM VALUES ('gold', 'sales', 'MANAGED', 'Booked', 'finance', ''), ('gold', 'totals', 'VIEW', '', '', '')",
        "CREATE VIEW information_schema.columns (table_schema, table_name, ordinal_position, column_name, full_data_type, comment) AS "
        "SELECT * FROM VALUES ('gold', 'sales', 1, 'gross', 'double', 'With tax'), ('gold', 'sales', 0, 'id', 'int', '')",
    ]
    try:
        for statement in statements:
            spark.sql(statement).collect()
        lineage = narrow(Failing(spark, "`gold`.`sales`", deny), focus="gold.totals", direction="upstream", depth=1)
    finally:
        spark.sql("DROP DATABASE IF EXISTS information_schema CASCADE").collect()
    sales = lineage.info("gold.sales")
    assert [(column.name, column.description) for column in sales.columns] == [("id", None), ("gross", "With tax")]
    assert (sales.owner, sales.description, flaws(lineage)) == ("finance", "Booked", [])
    assert len(into(lineage, "gold.totals")) == 2


def test_a_focus_is_followed_through_the_paths_of_external_tables(sessions, tmp_path):
    spark, folder = sessions["classic"], f"file:{tmp_path}/kept"
    rows = [
        event("main.a.raw", f"{folder}/"),
        event(folder, "main.a.copy"),
        event("main.a.copy", "main.a.last", source_path="s3://b/copy"),
        event("main.a.more", "s3://b/copy"),
    ]
    (tmp_path / "rows").write_text("\n".join(map(json.dumps, rows)))
    spark.sql("CREATE DATABASE paths")
    try:
        spark.sql(f"CREATE TABLE paths.kept (a INT) USING parquet LOCATION '{folder}'")
        spark.sql(f"CREATE TABLE paths.table_lineage ({FIELDS}) USING json LOCATION '{tmp_path / 'rows'}'")
        around = lw.from_spark(spark, focus="paths.kept", lineage_schema="paths")
        above = lw.from_spark(spark, focus="main.a.last", direction="upstream", depth=2, lineage_schema="paths")
    finally:
        spark.sql("DROP DATABASE paths CASCADE")
    assert {("main.a.raw", "paths.kept"), ("paths.kept", "main.a.copy")} <= set(pairs(around))
    assert ("main.a.more", "main.a.copy") in pairs(above)
