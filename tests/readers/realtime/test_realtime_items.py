"""A workspace in which events flow from a stream through a KQL database to dashboards, models and notebooks."""

import json
import random

import pytest

import lineage_widget as lw
from tests.projects import column_edges, laid_out, table_edges

GUID, OTHER = "11111111-2222-3333-4444-555555555555", "99999999-2222-3333-4444-555555555555"
DATABASE = {
    "H.Eventhouse/.children/Port.KQLDatabase/.platform": json.dumps(
        {"metadata": {"type": "KQLDatabase", "displayName": "Port"}, "config": {"logicalId": GUID}}
    ),
    "H.Eventhouse/.children/Port.KQLDatabase/DatabaseSchema.kql": """
.create-merge table Calls (quay:string, fee:real)
.create-or-alter table Calls ingestion json mapping 'm'
```
[{"column": "quay", "Properties": {"Path": "$['place']['name']"}}, {"column": "fee", "Properties": {"Path": "$.due"}}]
```
.create-or-alter function Fees(least:real) { Calls | where fee > least | summarize total = sum(fee) by quay }
""",
}
HUB = "file:eventstream://Feed/Hub"


def read(tmp_path, files):
    texts = {path: own if isinstance(own, str) else json.dumps(own, indent=1) for path, own in files.items()}
    return lw.load(laid_out(tmp_path, DATABASE | texts), cache=False)


def into(lineage, node):
    return {
        (source, target.removeprefix(node + "."))
        for source, target in column_edges(lineage)
        if target.startswith(node + ".")
    }


def node(name, type, *inputs, **properties):
    return {"name": name, "type": type, "properties": properties, "inputNodes": [{"name": own} for own in inputs]}


def column(name, *path, side=None):
    return {"node": side, "columnName": name, "columnPathSegments": [{"field": own} for own in path]}


def renamed(**columns):
    return [{"type": "Rename", "properties": {"column": own}, "alias": alias} for alias, own in columns.items()]


def stream(*operators, source=None, **settings):
    last = operators[-1]["name"] if operators else "all"
    return {
        "Feed.Eventstream/eventstream.json": {
            "sources": [source or node("Hub", "AzureEventHub")],
            "streams": [node("all", "DefaultStream", "Hub")],
            "operators": operators[::-1],
            "destinations": [node("Out", "Eventhouse", last, **{"itemId": GUID, "tableName": "Calls", **settings})],
        }
    }


SUM = {"aggregateFunction": "Sum", "column": column("due"), "alias": "fee"}
CAST = {"type": "Cast", "properties": {"column": column("due")}, "alias": "fee"}
KEYS = [{"left": column("id", side="all"), "right": column("id", side="g")}]
SQL = """WITH c AS (SELECT place, due FROM [all] TIMESTAMP BY at)
SELECT due AS quay INTO [Other] FROM c
SELECT place AS quay, SUM(due) AS fee, System.Timestamp() AS t INTO [Out] FROM c GROUP BY place, TumblingWindow(minute, 5)"""
STREAMS = {
    "mapping": stream(mappingRuleName="m"),
    "a GUID of the service": stream(mappingRuleName="m", itemId=OTHER),
    "fields": stream(
        node("f", "Filter", "all", conditions=[{"column": column("kind"), "operatorType": "Equals"}]),
        node("e", "Expand", "f", column=column("place", "berths")),
        node("m", "ManageFields", "e", columns=[*renamed(quay=column("berths", "name")), CAST]),
    ),
    "join": stream(
        node("g", "GroupBy", "all", aggregations=[SUM], groupBy=[column("id")]),
        node("j", "Join", "all", "g", joinOn=KEYS),
        node("m", "ManageFields", "j", columns=renamed(quay=column("place", side="all"), fee=column("fee", side="g"))),
    ),
    "sql": stream(node("s", "SQL", "all", query=SQL)),
}


@pytest.mark.parametrize("case", STREAMS)
def test_an_eventstream_fills_its_destination(tmp_path, case):
    lineage = read(tmp_path, STREAMS[case])
    assert into(lineage, "port.calls") == {(f"{HUB}.place", "quay"), (f"{HUB}.due", "fee")}
    assert not lineage.warnings()


def test_changes_of_a_table_lead_to_its_columns(tmp_path):
    fields = node("m", "ManageFields", "all", columns=renamed(fee=column("payload", "after", "due")))
    lineage = read(tmp_path, stream(fields, source=node("Hub", "AzureSQLDBCDC", tableName="dbo.visits")))
    assert into(lineage, "port.calls") == {("dbo.visits.due", "fee")}


@pytest.mark.parametrize("files", [stream(node("x", "Predict", "all")), stream(mappingRuleName="gone")])
def test_what_a_stream_does_not_tell_is_a_gap_of_its_table(tmp_path, files):
    lineage = read(tmp_path, files)
    assert (f"{HUB}.fee", "fee") in into(lineage, "port.calls")
    assert len(lineage.warnings()) == 1
    assert not lineage.upstream("port.calls.fee").complete


def dashboard(database=GUID):
    source = {"kind": "inline", "dataSourceId": "d"}
    texts = {
        "base": "Fees(_least)",
        "a": "_base\n\n| summarize n = sum(total)",
        "b": "Calls | summarize n = dcount(quay) by fee",
    }
    return {
        "schema_version": "60",
        "title": "Board",
        "dataSources": [{"id": "d", "database": database}],
        "parameters": [{"variableName": "_least"}],
        "baseQueries": [{"queryId": "base", "variableName": "_base"}],
        "queries": [{"id": key, "text": text, "dataSource": source} for key, text in texts.items()],
        "tiles": [{"title": key.upper(), "queryRef": {"queryId": key}} for key in "ab"] + [{"markdownText": "Hello"}],
    }


@pytest.mark.parametrize(
    ("path", "database"),
    [
        ("Board.KQLDashboard/RealTimeDashboard.json", GUID),
        ("a.json", "Port"),
        ("b.json", OTHER),
        ("c.json", "__DATABASE__"),
    ],
)
def test_a_dashboard_shows_the_columns_of_its_tiles(tmp_path, path, database):
    lineage = read(tmp_path, {path: dashboard(database)})
    assert into(lineage, "dashboard:Board") == {
        ("port.fees.total", "A[n]"),
        ("port.calls.quay", "B[n]"),
        ("port.calls.fee", "fee"),
    }
    assert not lineage.warnings()


def test_a_pivot_feeds_no_other_tile(tmp_path):
    texts = {"P": "Calls | evaluate pivot(quay, sum(fee)) | order by North", "Q": "Calls | project place = quay"}
    tiles = [{"title": title, "query": text} for title, text in texts.items()]
    lineage = read(tmp_path, {"b.json": {"schema_version": "20", "dataSources": [], "tiles": tiles}})
    assert {(row.node, row.column) for row in lineage.upstream("dashboard:b.place")} == {("port.calls", "quay")}
    assert ("port.calls.fee", "P[...]") in into(lineage, "dashboard:b")
    assert not lineage.warnings()


def test_a_queryset_may_define_what_others_call(tmp_path):
    tab = {"dataSourceId": "d", "content": ".create function Half(x:real) { x / 2 }\n\nCalls | project quay"}
    queryset = {"queryset": {"dataSources": [{"id": "d", "databaseItemId": GUID}], "tabs": [tab]}}
    lineage = read(
        tmp_path, {"Q.KQLQueryset/RealTimeQueryset.json": queryset, "a.kql": "Calls | project h = Half(fee)"}
    )
    assert {("port.calls.quay", "query:Q#1.quay"), ("port.calls.fee", "query:a.kql#1.h")} <= column_edges(lineage)


@pytest.mark.parametrize(
    "source",
    [
        'AzureDataExplorer.Contents("h", "Port", "Fees(1) | project total")',
        f'Kusto.Contents("h", "{GUID}"){{[Name = "Fees"]}}[Data](1)',
        'AzureDataExplorer.Contents("h"){[Name = "Port"]}[Data]{[Name = "Fees"]}[Data]',
    ],
)
def test_power_query_reaches_a_function(tmp_path, source):
    table = f"table T\n\tcolumn total\n\t\tsourceColumn: total\n\tpartition T = m\n\t\tsource =\n\t\t\t{source}\n"
    lineage = read(tmp_path, {"M.SemanticModel/definition/tables/T.tmdl": table})
    assert into(lineage, "model:M.T") == {("port.fees.total", "total")}


def test_a_notebook_sends_commands_queries_and_rows(tmp_path):
    code = """
import pandas as pd
from azure.kusto.data import DataFormat, KustoClient, KustoConnectionStringBuilder
from azure.kusto.data.helpers import dataframe_from_result_table
from azure.kusto.ingest import IngestionProperties, QueuedIngestClient
login = KustoConnectionStringBuilder.with_az_cli_authentication("https://h.example")
rows = pd.read_csv("in.csv")[["place", "due"]]
QueuedIngestClient(login).ingest_from_dataframe(rows, IngestionProperties("Port", "Calls", data_format=DataFormat.CSV))
client = KustoClient(login)
client.execute_mgmt("Port", ".set-or-replace Best <| Fees(0) | top 1 by total | project quay")
dataframe_from_result_table(client.execute("Port", "Best").primary_results[0])[["quay"]].to_csv("out.csv")
"""
    lineage = read(tmp_path, {"load.py": code})
    assert [(row.node, row.column) for row in lineage.origins("file:out.csv.quay")] == [("file:in.csv", "place")]
    assert not lineage.warnings()


def test_a_pipeline_runs_commands(tmp_path):
    connection = {"name": "Port", "properties": {"type": "KustoDatabase", "typeProperties": {"artifactId": GUID}}}
    settings = {"command": ".set-or-append Best <| Fees(0) | project quay"}
    activity = {"name": "a", "type": "KustoQueryLanguage", "typeProperties": settings, "linkedService": connection}
    lineage = read(tmp_path, {"P.DataPipeline/pipeline-content.json": {"properties": {"activities": [activity]}}})
    assert into(lineage, "port.best") == {("port.fees.quay", "quay")}
    assert not lineage.warnings()


def mirror(database, *tables):
    mounted = [{"source": {"typeProperties": {"schemaName": "sales", "tableName": own}}} for own in tables]
    source = {"type": "Snowflake", "typeProperties": {"database": database}}
    return {"Copy.MirroredDatabase/mirroring.json": {"properties": {"source": source, "mountedTables": mounted}}}


def catalog(name, **settings):
    document = {"catalogName": name, "databricksWorkspaceConnectionId": GUID, "mirroringMode": "Full", **settings}
    return {"Copy.MirroredAzureDatabricksCatalog/definition.json": document}


SOME = {"schemas": [{"name": "sales", "mirroringMode": "Partial", "tables": [{"name": "orders"}]}]}


@pytest.mark.parametrize(
    ("files", "origin"),
    [
        (mirror("Shop", "orders"), "shop"),
        (mirror("Copy", "orders"), "snowflake.copy"),
        (mirror("Shop"), "shop"),
        (catalog("main"), "main"),
        (catalog("main", mirroringMode="Partial", mirrorConfiguration=SOME), "main"),
        (catalog("copy"), "copy"),
    ],
)
def test_a_mirrored_table_leads_to_its_original(tmp_path, files, origin):
    lineage = read(tmp_path, files | {"W.Warehouse/v.sql": "CREATE VIEW dbo.v AS SELECT net FROM Copy.sales.orders"})
    assert [(row.node, row.column) for row in lineage.origins("w.dbo.v.net")] == [(f"{origin}.sales.orders", "net")]
    assert not [edge for edge in table_edges(lineage) if "*" in "".join(edge)]
    assert not lineage.warnings()


def damaged(value, chance):
    if chance.random() < 0.05:
        return chance.choice([None, 1, "", "all", [], {}, [{}]])
    if isinstance(value, dict):
        return {key: damaged(own, chance) for key, own in value.items()}
    return [damaged(own, chance) for own in value] if isinstance(value, list | tuple) else value


def test_damaged_definitions_never_fail(tmp_path):
    chance = random.Random(3)
    samples = [
        *STREAMS.values(),
        {"B.KQLDashboard/RealTimeDashboard.json": dashboard()},
        mirror("a", "b"),
        catalog("c"),
    ]
    files = {
        f"{at}{path}": damaged(own, chance) for at, sample in enumerate(samples * 12) for path, own in sample.items()
    }
    lineage = read(tmp_path, files)
    assert not [own.traceback for own in lineage.warnings() if own.code == "reader-failed"]
    assert len(lineage.steps()) > 40
