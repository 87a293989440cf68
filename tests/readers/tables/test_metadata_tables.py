import sqlite3
from contextlib import closing

import duckdb
import narwhals
import openpyxl
import pandas
import polars
import pytest
import sqlalchemy

import lineage_widget as lw
from tests.readers.tables.vendors import EDGES, TABLES, as_csv, assert_clean, edges, fill, write


class SparkFrame:
    """What we use of a Spark DataFrame, whose rows are tuples."""

    __module__ = "pyspark.sql.connect.dataframe"

    def __init__(self, header, rows):
        self.columns, self.rows = header, rows

    def collect(self):
        return [tuple(row) for row in self.rows]


@pytest.mark.parametrize(
    "frame",
    [
        lambda header, rows: pandas.DataFrame(rows, columns=header),  # A missing id makes the others 1.0.
        lambda header, rows: pandas.DataFrame(rows, columns=header).convert_dtypes().set_index(header[0]),
        lambda header, rows: pandas.DataFrame([["Export", *[None] * (len(header) - 1)], header, *rows]),
        lambda header, rows: polars.DataFrame(rows, header, orient="row"),
        lambda header, rows: polars.LazyFrame(rows, header, orient="row"),
        lambda header, rows: [dict(zip(header, row, strict=True)) for row in rows],
        SparkFrame,
    ],
)
def test_frames(frame):
    assert_clean(lw.from_tables({f"dbo.{name}": frame(header, rows) for name, (header, *rows) in TABLES.items()}))


def test_connections(tmp_path):
    with closing(fill(sqlite3.connect(tmp_path / "meta.db"))) as connection:
        connection.row_factory = sqlite3.Row
        assert_clean(lw.from_tables(connection))
        assert connection.in_transaction
        connection.commit()
    engine = sqlalchemy.create_engine(f"sqlite:///{tmp_path / 'meta.db'}")
    with engine.connect() as connection:
        assert_clean(lw.from_tables(connection))
    assert_clean(lw.from_tables(engine))
    engine.dispose()


def test_schema_chooses_between_two_sets_of_tables():
    with duckdb.connect() as connection:
        with pytest.raises(lw.LineageError, match="no Entities table"):
            lw.from_tables(connection)
        connection.execute("CREATE SCHEMA etl; CREATE SCHEMA old")
        assert_clean(lw.from_tables(fill(connection, schema="etl.")))
        assert_clean(lw.from_tables({name: connection.table(f"etl.{name}") for name in TABLES}))
        with pytest.raises(lw.LineageError, match=r"etl, old. Choose one with schema="):
            lw.from_tables(fill(connection, {"Entities": TABLES["Entities"]}, "old."))
        assert_clean(lw.from_tables(connection, schema="ETL"))
    with pytest.raises(lw.LineageError, match="could not be read"):
        lw.from_tables(connection)


def messy(rows):
    header, *body = rows
    body = [[f"{cell}.0" if isinstance(cell, int) else "NULL" if cell is None else f" {cell} " for cell in row] for row in body]  # fmt: skip
    return "sep=;\r\n" + as_csv(
        [["Export, May"], [], [name.upper() for name in header], [""] * len(header), *body, []], ";"
    )


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"text": messy, "encoding": "utf-8-sig", "name": "{}.CSV".format},
        {"text": lambda rows: as_csv(rows, "\t"), "encoding": "utf-16"},
        {"text": lambda rows: as_csv([row[::-1] for row in rows])},
        {"name": lambda title: f"export{len(title)}{title[-2]}.csv"},
    ],
)
def test_csv_files_by_name_or_header(tmp_path, how):
    folder = write(tmp_path, **how)
    assert_clean(lw.load(folder))
    assert_clean(lw.from_tables(folder))
    assert_clean(lw.load(*sorted(folder.iterdir(), reverse=True)))


def test_files_under_any_name_and_in_any_folder(tmp_path):
    folders = {name: write(tmp_path / f"in{len(name)}{name[-2]}", {"x": rows}) for name, rows in TABLES.items()}
    assert_clean(lw.from_tables({name: folder / "x.csv" for name, folder in folders.items()}))
    assert_clean(lw.load(tmp_path))


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for name, rows in TABLES.items():
        sheet = book.create_sheet("Blad2" if name == "Entities" else name.lower())
        for row in [["Our metadata"], [], *([None, *row] for row in rows)]:
            sheet.append(row)
    book.save(tmp_path / "meta.xlsx")
    (tmp_path / "~$meta.xlsx").write_bytes(b"lock")
    assert_clean(lw.load(tmp_path))
    assert_clean(lw.from_tables(dict.fromkeys(TABLES, tmp_path / "meta.xlsx")))
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "meta.xlsx").read_bytes()[:900])
    assert [(warning.code, warning.file) for warning in lw.load(tmp_path).warnings()] == [
        ("unreadable-file", "cut.xlsx")
    ]


def test_each_set_keeps_its_own_ids(tmp_path):
    other = {
        "Entities": [["EntityId", "TargetZone", "TargetName"], [1, "silver", "a"], [2, "gold", "b"]],
        "TargetEntitySources": [["TargetEntityId", "SourceEntityId"], [2, 1]],
    }
    expected = sorted([*EDGES, ("silver.a", "gold.b", "lineage")])
    first, second = write(tmp_path / "a"), write(tmp_path / "b", other)
    assert edges(lw.load(tmp_path)) == edges(lw.from_tables(first) | lw.from_tables(second)) == expected


def test_bad_rows_are_warnings_and_the_rest_loads(tmp_path):
    tables = {name: list(rows) for name, rows in TABLES.items()}
    tables["Entities"] += [[2, None, None, "silver", "Twin"], [6, None, None, "gold", None]]
    tables["TargetEntitySources"] += [[99, 1], [1, 98], [3, 97]]
    tables["JobTargetEntities"] += [[7, 5]]
    tables["EntityTags"] += [[96, "x"]]
    write(tmp_path, tables)
    (tmp_path / "Jobs.csv").write_text('JobId,JobName\n1,Ingest\n3,"Open\n2,Model\n')
    lineage = lw.load(tmp_path)
    assert edges(lineage) == EDGES
    assert [(warning.code, warning.file, warning.line) for warning in lineage.warnings()] == [
        ("duplicate-id", "Entities.csv", 7), ("invalid-row", "Entities.csv", 8), ("dangling-id", "EntityTags.csv", 4),
        ("dangling-id", "JobTargetEntities.csv", 6), ("invalid-row", "Jobs.csv", 3),
        *(("dangling-id", "TargetEntitySources.csv", line) for line in (8, 9, 10)),
    ]  # fmt: skip


def test_a_missing_table_or_column_is_named(tmp_path):
    with pytest.raises(lw.LineageError, match="need the Entities table"):
        lw.load(write(tmp_path, {"TargetEntitySources": TABLES["TargetEntitySources"]}))
    with pytest.raises(lw.LineageError, match="needs the columns EntityId and TargetName, but has EntityId, Title"):
        lw.from_tables({"Entities": [{"EntityId": 1, "Title": "a"}]})
    with pytest.raises(lw.LineageError, match="must be a DataFrame or the path of a file, not a int"):
        lw.from_tables({"Entities": 5})


def test_missing_or_unreadable_mappings_are_reported(tmp_path):
    lineage = lw.load(write(tmp_path, {"Entities": TABLES["Entities"], "TargetEntitySources": [["a", "b"], [2, 1]]}))
    assert [warning.code for warning in lineage.warnings()] == ["missing-table", "missing-column"]
    write(tmp_path, {"TargetEntitySources": TABLES["TargetEntitySources"][:1]})
    assert [warning.code for warning in lw.load(tmp_path).warnings()] == ["empty-table"]


def test_accents_compare_however_they_are_composed_and_credentials_are_dropped():
    lineage = lw.from_tables(
        [
            {"source": "sftp://ann:pw111@host/a.csv", "target": "café", "Via": "Server=s;Pwd=pw222"},
            {"source": "cafe\u0301", "target": "b"},
        ]
    )
    assert [node.id for node in lineage.nodes()] == ["b", "café", "file:sftp://host/a.csv"]
    assert "pw" not in str(lineage.nodes().to_dicts())


def test_unrelated_csv_files_and_seeds_are_left_alone(tmp_path):
    write(tmp_path, {
        "jobs": [["job_id", "job_name"], [1, "Clerk"]], "entities": [["id", "name"], [1, "Acme"]],
        "mail": [["from", "to", "subject"], ["a", "b", "Hi"]], "tags": [["entity_id", "tag"], [1, "x"]],
    })  # fmt: skip
    write(tmp_path / "seeds", {"pairs": [["source", "target"], ["a", "b"]]})
    (tmp_path / "dbt_project.yml").write_text("name: p")
    lineage = lw.load(tmp_path)
    assert ([node.id for node in lineage.nodes()], list(lineage.warnings())) == (["pairs"], [])


def test_a_list_of_sources_and_targets():
    lineage = lw.from_text(
        "Target;Source;Job;Note\n[Gold].[Sales];in/sales.csv;Night;daily\ndashboard:Board;gold.sales;;\nlonely;;;"
    )
    assert edges(lineage) == [("file:in/sales.csv", "gold.sales", "ingest"), ("gold.sales", "dashboard:Board", "reads")]
    assert lineage.info("gold.sales").properties == {"Note": "daily (from file:in/sales.csv)", "Jobs": "Night"}
    assert [(warning.code, warning.line) for warning in lineage.warnings()] == [("invalid-row", 4)]


def test_two_columns_under_other_names_are_a_stated_guess():
    lineage = lw.from_tables(pandas.DataFrame([["a", "b"]]), schema={"a": ["x"]})
    assert (edges(lineage), [warning.code for warning in lineage.warnings()]) == (
        [("a", "b", "lineage")],
        ["guessed-columns"],
    )
    assert [column.name for column in lineage.info("a").columns] == ["x"]
    with pytest.raises(lw.LineageError, match="needs the columns source and target"):
        lw.from_tables(pandas.DataFrame({"parent": ["a"], "child": ["b"]}))


def test_entities_alone_and_mappings_by_name():
    entities = [{"EntityId": 1, "FromZone": "bronze", "FromEntityName": "a", "ToZone": "silver", "ToEntityName": "A", "PrimaryKeys": "x, y", "Owner": "ann"}]  # fmt: skip
    lineage = lw.from_tables({"Entities": entities})
    assert edges(lineage) == [("bronze.a", "silver.a", "lineage")]
    assert (lineage.info("silver.a").primary_key, lineage.info("silver.a").owner) == (("x", "y"), "ann")
    entities.append({"EntityId": 2, "ToZone": "gold", "ToEntityName": "B"})
    lineage = lw.from_tables({"Entities": entities, "TargetEntitySources": [{"SourceEntityName": "silver.A", "TargetEntityName": "b"}]})  # fmt: skip
    assert edges(lineage) == [("silver.a", "gold.b", "lineage")]


def test_tags_travel_from_the_tables_through_sql():
    tags = [{"EntityId": 3, "TagName": "pii", "TagValue": "true", "ColumnName": "mail"}, {"EntityId": 2, "TagName": "pii", "TagValue": "no"}]  # fmt: skip
    entities = [dict(zip(TABLES["Entities"][0], row, strict=True)) for row in TABLES["Entities"][1:]]
    lineage = lw.from_tables({"Entities": entities, "EntityTags": tags}) | lw.from_sql("CREATE VIEW v AS SELECT md5(mail) AS h FROM gold.dimSupplier")  # fmt: skip
    assert [(row.node, row.column, row.exposure) for row in lineage.tagged("pii")] == [("gold.dimsupplier", "mail", "raw"), ("v", "h", "masked")]  # fmt: skip


@pytest.mark.slow
def test_real_spark_frames(tmp_path, monkeypatch):
    sql = pytest.importorskip("pyspark.sql")
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    builder = sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    with builder.config("spark.sql.warehouse.dir", str(tmp_path / "warehouse")).getOrCreate() as spark:
        folder = write(tmp_path / "in")
        assert_clean(
            lw.from_tables(
                {name: spark.read.csv(str(folder / f"{name}.csv"), header=True, inferSchema=True) for name in TABLES}
            )
        )


def test_excels_escaped_line_ends_are_no_part_of_a_name(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Source", "Target"], ["orders_x000D_\n", "sales"]):
        book.active.append(row)
    book.save(tmp_path / "lineage.xlsx")
    assert [(edge.source, edge.target) for edge in lw.load(tmp_path).edges()] == [("orders", "sales")]


def column_edges(lineage):
    return sorted((f"{e.source}.{e.source_column}", f"{e.target}.{e.target_column}") for e in lineage.column_edges())


class TwinColumns:
    """A frame that narwhals refuses as it does an Arrow table with two columns of one name."""

    def __narwhals_dataframe__(self):
        raise narwhals.exceptions.DuplicateError("Expected unique column names, got:\n- 'target' 2 times")


@pytest.mark.parametrize(
    "make", [TwinColumns, lambda: pytest.importorskip("pyarrow").table([[1], [2]], names=["target", "target"])]
)
def test_two_columns_of_one_name_in_a_frame_are_an_error(make):
    frame = make()
    with pytest.raises(lw.LineageError, match=r"(?s)Lineage cannot be read: .*'target'"):
        lw.from_tables({"Lineage": frame})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Source Schema,Source Table,Target Schema,Target Table\nstg,c,dw,c", [("stg.c", "dw.c")]),
        ("SourceZone,SourceName,TargetZone,TargetName\nbronze,c,silver,c", [("bronze.c", "silver.c")]),
        ("FromZone,SourceEntityName,ToZone,TargetEntityName\nbronze,c,silver,c", [("bronze.c", "silver.c")]),
        ("source_db,source_schema,source,target_db,target_schema,target\nd,s,s.c,e,t,e.t.c", [("d.s.c", "e.t.c")]),
        ("source_schema,source,target\ns,in/c.csv,c", [("file:in/c.csv", "c")]),
        ('source,target\n"s.a\nstg_b",order lines', [("s.a", "order lines"), ("stg_b", "order lines")]),
        ("Source,Source Table,Target Table\nCRM,a,b", [("a", "b")]),
        ('source,target\n"a, s.b",c; d', [("a", "c"), ("a", "d"), ("s.b", "c"), ("s.b", "d")]),
        ("source,target\nraw.a & raw.b,Profit & Loss", [("raw.a", "profit & loss"), ("raw.b", "profit & loss")]),
        ('source,target\n"[a, b]",Profit & loss report', [("a, b", "profit & loss report")]),
        ("source,target\na,b\na,\u2014\na,N/A (not loaded)", [("a", "b")]),
    ],
)
def test_each_end_of_a_row_of_names(tmp_path, text, expected):
    (tmp_path / "mappings.csv").write_text(text, encoding="utf-8")
    assert [edge[:2] for edge in edges(lw.load(tmp_path))] == expected


def test_a_row_of_names_may_map_columns(tmp_path):
    (tmp_path / "sheet.csv").write_text(
        "System,Source Table,Source Column,Target Table,Target Column,Transformation\n"
        "crm,a,id,b,key,\n"
        "crm,a,first + [last name],b,name,Joined by a space\n"
        "crm,c,all other fields,b,the same,\n"
        'crm,"d, e",id,b,key,\n'
    )
    lineage = lw.from_tables({"Lineage": tmp_path / "sheet.csv"})
    assert [edge[:2] for edge in edges(lineage)] == [("a", "b"), ("c", "b"), ("d", "b"), ("e", "b")]
    assert column_edges(lineage) == [("a.first", "b.name"), ("a.id", "b.key"), ("a.last name", "b.name")]
    assert {edge.expression for edge in lineage.column_edges()} == {None, "Joined by a space"}
    assert [(warning.code, warning.line) for warning in lineage.warnings()] == [("invalid-row", 4), ("invalid-row", 5)]


def test_a_source_that_may_be_a_column_is_not_taken_for_a_table():
    with pytest.raises(lw.LineageError, match="source may name tables or columns"):
        lw.from_tables([{"target_table": "b", "target_column": "id", "source": "a.id"}])


def test_a_list_leaves_entities_their_own_sources():
    lineage = lw.from_tables({"Entities": [dict(zip(*TABLES["Entities"][:2], strict=True))], "Lineage": [{"source": "bronze.vendors", "target": "b"}]})  # fmt: skip
    assert [edge[:2] for edge in edges(lineage)] == [("bronze.vendors", "b"), ("erp.dbo.vendors", "bronze.vendors")]


def test_a_workbooks_name_tells_its_table_among_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in (["No", "Owner", "Source Table", "Target Table"], [1, "ann", "a", "b"]):
        sheet.append(row)
    book.save(tmp_path / "mappings.xlsx")
    lineage = lw.load(tmp_path)
    assert (edges(lineage), list(lineage.warnings())) == ([("a", "b", "lineage")], [])


def test_a_list_that_lacks_one_end_says_so(tmp_path):
    with pytest.raises(
        lw.LineageError, match="needs the columns Source Table and Target Table, but has Origin, Target Table"
    ):
        lw.load(write(tmp_path, {"mappings": [["Origin", "Target Table"], ["a", "b"]]}))
