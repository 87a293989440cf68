"""A small file of each format that is not read. Each names the table `raw.buoys`."""

import io
import json
import zipfile

SQL = "INSERT INTO mart.list SELECT id FROM raw.buoys"
QUERY = "SELECT id FROM raw.buoys"


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return stream.getvalue()


def xml(root, attributes=""):
    return f'<?xml version="1.0"?>\n<{root} {attributes}><Q name="date" type="name">{QUERY}</Q></{root}>'


_DATAFORM = {"workflow_settings.yaml": "defaultDataset: mart"}

_SPARK = 'import org.apache.spark.sql.SparkSession\nval tides = spark.table("raw.buoys") // "tides"'

#: The format, the file, its content, and the files that must lie beside it.
SAMPLES = [
    ("SSIS package", "a.DTSX", '<DTS:Executable><property name="OpenRowset">[raw].[buoys]</property></DTS:Executable>'),
    ("SSIS package", "b.dtsx", '<T SqlStatementSource="SELECT id&#xA;FROM&#xA;buoys" />'.encode("utf-16")),
    ("SSIS package", "a.ispac", zipped({"a.dtsx": xml("x")})),
    ("Biml script", "a.biml", xml("Biml")),
    ("Paginated report", "a.rdl", xml("Report")),
    ("Paginated report", "damaged.rdl", xml("Report").encode() + b"\0" * 99),
    ("Analysis Services cube", "a.dsv", xml("V", 'xmlns="http://schemas.microsoft.com/analysisservices/2003/engine"')),
    ("DAX or MDX query", "a.dax", "EVALUATE 'buoys'"),
    ("DAX or MDX query", "a.mdx", "SELECT [Measures].[n] ON COLUMNS FROM [buoys]"),
    ("Power BI dataflow", "model.json", {"pbi:mashup": {"document": 'shared T = Db{[Item="buoys"]}'}}),
    ("Power Query file", "a.pq", f'let\n  S = Sql.Database("s", "d", [Query="{QUERY}"])\nin\n  S'),
    ("Mapping sheet in another format", "mapping.xls", b"\xd0\xcf\x11\xe0\0" + "from raw.buoys".encode("utf-16-le")),
    ("Access database", "a.accdb", b"\0\x01\0\0Standard ACE DB\0\xff" + QUERY.encode("utf-16-le") + b"\xff"),
    ("Database package", "a.dacpac", zipped({"model.xml": f"<V><![CDATA[{QUERY}]]></V>"})),
    ("U-SQL script", "a.usql", f"@a = {QUERY};"),
    ("Stream Analytics query", "a.asaql", "SELECT id INTO list FROM buoys"),
    ("Bicep template of Data Factory", "a.bicep", "resource d 'Microsoft.DataFactory/factories/datasets@2018' = {table: 'buoys'}"),
    ("Data Factory change data capture", "c.json", {"SourceConnectionsInfo": [{"name": "buoys"}], "TargetConnectionsInfo": []}),
    ("Synapse Link", "l.json", {"sourceDatabase": {"linkedService": {}}, "targetDatabase": {}, "tableName": "buoys"}),
    ("Databricks Genie space", "a.geniespace.json", {"data_sources": {"tables": [{"identifier": "raw.buoys"}]}}),
    ("Databricks alert", "a.dbalert.json", {"query_lines": [QUERY]}),
    ("Databricks metric view", "m.yaml", "source: raw.buoys\nmeasures:\n  - name: n\n    expr: count(1)"),
    ("Dataform file", "a.sqlx", 'config { type: "table" }\nSELECT name FROM ${ref("raw", "buoys")}'),
    ("Dataform file", "definitions/deep/a.js", "for (const t of ['buoys']) helpers.make(t)", _DATAFORM),
    ("Dataform file", "includes/a.js", f"module.exports = `{QUERY}`", {"dataform.json": "{}"}),
    ("Dataform file", "a.js", "publish('list').query(ctx => `SELECT id FROM ${ctx.ref('buoys')}`)"),
    ("SQLMesh Python model", "m.py", 'from sqlmesh import model\n@model("mart.list", depends_on=["raw.buoys"])\ndef f(): pass'),
    ("Bruin asset", "b.sql", f"/* @bruin\nname: mart.list\n@bruin */\n{QUERY}"),
    ("LookML file", "a.view.lkml", "view: v { sql_table_name: raw.buoys ;; dimension: name { type: date } }"),
    ("Malloy model", "a.malloy", "source: b is db.table('raw.buoys')"),
    ("PRQL query", "a.prql", "from raw.buoys | take 1"),
    ("Cube model", "c.yml", "cubes:\n  - name: c\n    sql_table: raw.buoys"),
    ("Snowflake semantic model", "s.yaml", "tables:\n  - name: t\n    base_table:\n      table: buoys"),
    ("SAP HANA view", "a.hdbcalculationview", xml("scenario")),
    ("Tableau workbook or data source", "a.twb", "<workbook><relation type='table' table='[raw].[buoys]'/></workbook>"),
    ("Tableau workbook or data source", "a.twbx", zipped({"a.twb": xml("workbook"), "Data/a.csv": "tides"})),
    ("Tableau Prep flow", "a.tfl", zipped({"flow": json.dumps({"table": "[raw].[buoys]"})})),
    ("Qlik script or app", "a.qvs", f"T: LOAD name; SQL {QUERY};"),
    ("Superset dataset", "d.yaml", "table_name: buoys\ndatabase_uuid: 1"),
    ("Metabase question", "q.yaml", f"dataset_query:\n  query: {QUERY}\nserdes/meta: []"),
    ("Grafana dashboard", "g.json", {"panels": [{"rawSql": QUERY}]}),
    ("JasperReports or BIRT report", "a.jrxml", xml("jasperReport")),
    ("AWS Glue job", "g.json", {"Command": {"Name": "glueetl"}, "DefaultArguments": {"--table": "buoys"}}),
    ("AWS Glue job", "g.yaml", "Resources:\n  J:\n    Type: AWS::Glue::Job\n    Arguments: raw.buoys"),
    ("AWS Glue job", "g.tf", 'resource "aws_glue_job" "j" {\n  name = "j"\n  table = "buoys"\n}'),
    ("Terraform file with views or data jobs", "v.tf", f'resource "snowflake_view" "v" {{\n  statement = "{QUERY}"\n}}'),
    ("Alteryx workflow", "a.yxmd", xml("AlteryxDocument")),
    ("Informatica export", "i.XML", '<!DOCTYPE POWERMART SYSTEM "p.dtd">\n<POWERMART><SOURCE NAME="BUOYS"/></POWERMART>'),
    ("DataStage export", "a.dsx", f'BEGIN DSJOB\n  Value "{QUERY}"'),
    ("Oracle Data Integrator export", "o.xml", xml("SunopsisExport")),
    ("Talend job", "a_0.1.item", xml("talendfile:ProcessType")),
    ("Pentaho or Hop pipeline", "a.ktr", xml("transformation")),
    ("Pentaho or Hop pipeline", "a.hpl", xml("pipeline")),
    ("NiFi flow", "flow.json", {"processors": [{"type": "org.apache.nifi.processors.standard.ExecuteSQL", "q": QUERY}]}),
    ("Matillion job", "a.tran.yaml", "pipeline:\n  targetTable: buoys"),
    ("KNIME workflow", "a.knwf", zipped({"w/Reader (#1)/settings.xml": xml("config")})),
    ("Oozie workflow", "workflow.xml", xml("workflow-app", 'xmlns="uri:oozie:workflow:0.5"')),
    ("Kestra flow", "k.yaml", f"tasks:\n  - type: io.kestra.plugin.jdbc.duckdb.Query\n    sql: {QUERY}"),
    ("Sling replication", "r.yaml", "source: A\ntarget: B\nstreams:\n  buoys:"),
    ("Meltano project", "meltano.yml", "select:\n  - raw-buoys.*"),
    ("Airbyte connection", "c.json", {"syncCatalog": {"streams": [{"name": "buoys", "destinationSyncMode": "append"}]}}),
    ("Kafka connector", "k.json", {"connector.class": "JdbcSource", "table.whitelist": "buoys"}),
    ("DVC pipeline", "dvc.yaml", "stages:\n  s:\n    cmd: dump raw.buoys\n    outs: [a]"),
    ("Liquibase changelog", "c.xml", f"<databaseChangeLog><createView>{QUERY}</createView></databaseChangeLog>"),
    ("SQL*Loader control file", "a.ctl", "LOAD DATA\nINTO TABLE raw.buoys (name)"),
    ("Teradata load script", "a.tpt", f"DEFINE JOB j ( '{SQL}' )"),
    ("SAS program", "a.sas", "data mart.list; set raw.buoys; keep name date; run;"),
    ("Stata script", "a.do", 'odbc load, table("buoys")'),
    ("SPSS syntax", "a.sps", f"GET DATA /SQL='{QUERY}'."),
    ("R script", "a.R", 'tides <- dbReadTable(con, "buoys") # "tides"'),
    ("R Markdown or Quarto document", "a.qmd", f"# Title\n```{{sql}}\n{QUERY}\n```"),
    ("Julia script", "a.jl", f'DBInterface.execute(db, "{QUERY}")'),
    ("MATLAB script", "a.m", "t = sqlread(conn, 'buoys');"),
    ("Scala or Java Spark job", "A.scala", _SPARK),
    ("Scala or Java Spark job", "A.java", _SPARK),
    ("Flink, Beam or Kafka Streams job", "F.java", f'import org.apache.flink.table;\nenv.executeSql("{SQL}");'),
    ("Pig script", "a.pig", "a = LOAD 'raw.buoys' USING HCatLoader();"),
    ("Zeppelin notebook", "note.json", {"paragraphs": [{"text": f"%sql\n{QUERY}"}]}),
    ("IPython script", "a.ipy", 'spark.table("raw.buoys")'),
    ("Shell script that runs SQL", "a.sh", f"# tides\npsql <<END\n{SQL};\nEND"),
    ("Shell script that runs SQL", "bin/nightly", f'#!/usr/bin/env bash\nhive -e "{SQL}"'),
    ("Shell script that runs SQL", "a.bat", "bcp raw.buoys in b.dat -T"),
    ("Shell script that runs SQL", "Makefile", f'out:\n\tsqlite3 db "{QUERY}"'),
    ("Program with SQL in its texts", "A.cs", f'var tides = db.Execute("{SQL}");'),
    ("Configuration with SQL in it", "c.yml", f"description: tides\nsql: |\n  {SQL}"),
    ("Configuration with SQL in it", "c.json", {"sql": SQL.replace(" ", "\n")}),
    ("Text file with SQL in it", "a.txt", SQL),
    ("Zip archive with code", "old.zip", zipped({"etl/a.sql": SQL})),
]  # fmt: skip

#: None of these holds lineage.
ORDINARY = {
    "package.json": {"name": "buoys", "scripts": {"publish": "npm publish"}, "tasks": [], "resources": {}},
    "rows.json": [{"name": "buoys", "type": "table", "query": "create a view"}],
    "deploy.json": {"$schema": "deploymentTemplate.json#", "resources": [{"type": "Microsoft.Sql/servers"}]},
    "ci.yml": "jobs:\n  test:\n    steps:\n      - run: select a runner from the pool\nsource: buoys",
    "pom.xml": "<project><name>buoys</name></project>",
    "settings.xml": "<settings><mirror>buoys</mirror></settings>",
    "definitions/a.js": "publish('buoys', event)\nassert(done)",
    "app.js": 'db.query("INSERT INTO buoys (id) VALUES (?)")',
    "lib.min.js": f'"{SQL}"',
    "src/test/scala/ATest.scala": _SPARK,
    "Source.scala": "import org.apache.spark.sql.connector.read.Scan\nclass Buoys",
    "plot.R": 'plot(1:3, main = "buoys")',
    "page.mdx": "Select one from [buoys](a.md)",
    "View.m": "@interface Buoys\n@end",
    "build.sh": "psql -f load.sql\n# bq load buoys",
    "main.tf": 'resource "aws_s3_bucket" "buoys" {}',
    "notes.txt": "Insert into the slot, then select buoys from the menu.",
    "style.csl": "<style>buoys</style>",
    "colours.cube": "LUT_3D_SIZE 2",
    "rows.pq": b"PAR1\0\xff\xfe\0buoys",
    "book.prc": b"BOOKMOBI\0\xff\xfe\0",
    "radio.pls": "[playlist]\nFile1=buoys",
    "rows.tab": "id\tname\n1\tselect",
    "photos.zip": zipped({"buoys.png": "x", "README.md": "x"}),
    "db/db.sqlproj": "<Project/>",
    "db/bin/db.dacpac": zipped({"model.xml": xml("M")}),
}
