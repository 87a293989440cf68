"""One set of metadata tables, and the graph that it means."""

import csv
import io

TABLES = {
    "Entities": [
        ["EntityId", "SourceZone", "SourceName", "TargetZone", "TargetName", "SourceServer", "Password"],
        [1, "erp", "dbo.Vendors", "bronze", "Vendors", "sql01", "hunter2"],
        [2, None, None, "silver", "Vendors", None, None],
        [3, None, None, "gold", "dimSupplier", None, None],
        [4, "api", "Rates", "bronze", "Rates", None, None],
        [5, None, None, "gold", "factSpend", None, None],
    ],
    "TargetEntitySources": [["TargetEntityId", "SourceEntityId"], [1, None], [2, 1], [3, 2], [4, None], [5, 3], [5, 4]],
    "Jobs": [["JobId", "JobName", "Cluster"], [1, "Ingest", "small"], [2, "Model", None]],
    "JobTargetEntities": [["JobId", "TargetEntityId", "NotebookPath"], [1, 1, "/in"], [1, 4, "/in"], [2, 2, "/clean"], [2, 3, "/dim"]],
    "Watermarks": [["WatermarkId", "EntityId", "DateWatermark"], [10, 1, "newer"], [9, 1, "older"]],
    "EntityClassifications": [["EntityId", "Origin", "Sensitivity"], [1, "internal", "high"]],
    "EntityTags": [["EntityId", "Tag"], [1, "pii"], [1, "erp"]],
}  # fmt: skip
EDGES = [
    ("api.rates", "bronze.rates", "ingest"),
    ("bronze.rates", "gold.factspend", "lineage"),
    ("bronze.vendors", "silver.vendors", "lineage"),
    ("erp.dbo.vendors", "bronze.vendors", "ingest"),
    ("gold.dimsupplier", "gold.factspend", "lineage"),
    ("silver.vendors", "gold.dimsupplier", "lineage"),
]


def edges(lineage):
    return sorted((edge.source, edge.target, edge.kind) for edge in lineage.edges())


def assert_clean(lineage):
    assert (edges(lineage), list(lineage.warnings())) == (EDGES, [])
    node = lineage.info("bronze.vendors")
    assert (node.name, node.layer, node.tags, node.written_by) == ("Vendors", "bronze", ("pii", "erp"), ("job:Ingest",))
    shown = {name.lower().replace("_", ""): value for name, value in node.properties.items()}
    assert shown == {
        "entityid": "1", "targetzone": "bronze", "sourcezone": "erp", "sourcename": "dbo.Vendors", "sourceserver": "sql01",
        "notebookpath": "/in", "jobs": "Ingest", "datewatermark": "newer", "origin": "internal", "sensitivity": "high",
    }  # fmt: skip


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def write(folder, tables=TABLES, text=as_csv, name="{}.csv".format, encoding="utf-8"):
    folder.mkdir(exist_ok=True)
    for title, rows in tables.items():
        (folder / name(title)).write_bytes(text(rows).encode(encoding))
    return folder


def fill(connection, tables=TABLES, schema=""):
    for name, (header, *rows) in tables.items():
        columns = ", ".join(f"{column} {'INT' if column.endswith('Id') else 'TEXT'}" for column in header)
        connection.execute(f"CREATE TABLE {schema}{name} ({columns})")
        connection.executemany(f"INSERT INTO {schema}{name} VALUES ({', '.join('?' * len(header))})", rows)
    return connection
