"""The files of other data tools. The first row that fits a file names its format."""

from typing import Final

from lineage_widget.inputs.table_words import in_quotes, in_script, in_yaml
from lineage_widget.readers.unread.row import YAML, Format, key, tag

_DATAFORM = "Compile it with `dataform compile`, save each query as a CREATE statement, and load those."
_SSAS = "analysisservices/2003/engine"

_MICROSOFT = (
    Format("SSIS package", "*.dtsx"),
    Format("SSIS package", "*.ispac", members=r"\.dtsx$"),
    Format("Biml script", "*.biml"),
    Format("Paginated report", "*.rdl *.rdlc *.rsd", may_write=False),
    Format("Analysis Services cube", "*.cube *.dim *.dsv *.partitions *.asdatabase", (_SSAS,), may_write=False),
    Format(
        "Analysis Services cube",
        "*.xmla",
        (r'<(?:QueryDefinition|TableID|DbTableName)>|"partitions"',),
        may_write=False,
    ),
    Format("DAX or MDX query", "*.dax *.msdax", (r"(?im)^\s*evaluate\b",), in_script, may_write=False),
    Format(
        "DAX or MDX query",
        "*.mdx",
        (r"(?im)^\s*select\b", r"(?i)\bon\s+(?:columns|0)\b", r"(?i)\bfrom\s+\["),
        in_script,
        may_write=False,
    ),
    Format(
        "Power BI dataflow",
        "*.json",
        (key("pbi:mashup"),),
        remedy="Save it as a Dataflow Gen2, and load its Git export.",
    ),
    Format(
        "Power Query file",
        "*.pq *.m",
        (r"(?m)^\s*let\b", r"(?m)^\s*in\b", r"\b[A-Z]\w+\.[A-Z]\w+\("),
        in_quotes,
        may_write=False,
    ),
    Format("Power Query file", "*.pqt", members=r"\.pq$"),
    Format(
        "Excel workbook with queries",
        "*.xlsx *.xlsm",
        needs_member=True,
        may_write=False,
        members=r"^xl/connections\.xml$",
    ),
    Format(
        "Mapping sheet in another format",
        " ".join(f"*{word}*.{end}" for word in ("mapping", "lineage", "sttm") for end in ("xls", "xlsb", "ods")),
        remedy="Save it as .xlsx.",
    ),
    Format("Access database", "*.accdb *.mdb"),
    Format(
        "Database package",
        "*.dacpac *.bacpac",
        remedy="Load its SQL project, or script its objects as .sql files.",
        members=r"^model\.xml$|\.sql$",
        outside=("*.sqlproj",),
    ),
    Format("U-SQL script", "*.usql", words=in_script),
    Format("Stream Analytics query", "*.asaql", words=in_script),
    Format(
        "Bicep template of Data Factory",
        "*.bicep",
        (r"'Microsoft\.DataFactory/factories/(?:pipelines|dataflows|datasets)@",),
        in_quotes,
    ),
    Format("Data Factory change data capture", "*.json", (key("SourceConnectionsInfo"), key("TargetConnectionsInfo"))),
    Format("Synapse Link", "*.json", (key("sourceDatabase"), key("targetDatabase"), key("linkedService"))),
)
_DATABRICKS = (
    Format("Databricks Genie space", "*.geniespace.json", may_write=False),
    Format(
        "Databricks Genie space",
        "*.json",
        (key("sample_questions"), key("data_sources|table_identifiers")),
        may_write=False,
    ),
    Format("Databricks alert", "*.dbalert.json", may_write=False),
    Format(
        "Databricks metric view",
        YAML,
        (r"(?m)^source:", r"(?m)^measures:", r"(?m)^[ -]*expr:"),
        in_yaml,
        may_write=False,
    ),
)
_MODELLING = (
    Format("Dataform file", "*.sqlx", words=in_script, names_its_table=True, remedy=_DATAFORM),
    Format(
        "Dataform file",
        "*.js *.ts actions.yaml",
        words=in_script,
        remedy=_DATAFORM,
        project=("workflow_settings.yaml", "dataform.json"),
        inside="definitions/|includes/",
    ),
    Format(
        "Dataform file",
        "*.js",
        (r"(?m)^\s*(?:publish|operate|assert)\(", r"\bctx\.(?:ref|self|resolve)\(|\{ref\(|\)\s*\.quer(?:y|ies)\("),
        in_script,
        remedy=_DATAFORM,
    ),
    Format(
        "SQLMesh Python model",
        "*.py",
        (r"(?m)^(?:from|import) sqlmesh\b", r"(?m)^\s*@(?:sqlmesh\.)?model\("),
        in_quotes,
        is_read_in_part=True,
    ),
    Format("Bruin asset", "*.sql *.py", (r'\A\s*(?:/\*|""")\s*@bruin\b',), in_script, is_read_in_part=True),
    Format("Bruin asset", "*.asset.yml *.asset.yaml", words=in_yaml),
    Format("LookML file", "*.lkml *.lookml", words=in_script, may_write=False),
    Format("Malloy model", "*.malloy *.malloynb *.malloysql", words=in_script, may_write=False),
    Format("PRQL query", "*.prql", words=in_script, may_write=False),
    Format("Cube model", YAML, (r"(?m)^cubes:", r"(?m)^[ -]*sql(?:_table)?:"), in_yaml, may_write=False),
    Format("Cube model", "*.js", (r"(?m)^cube\(", r"\bsql(?:_table|Table)?:"), in_quotes, may_write=False),
    Format("Snowflake semantic model", YAML, (r"(?m)^tables:", r"(?m)^[ -]*base_table:"), in_yaml, may_write=False),
    Format("SAP HANA view", "*.hdbcalculationview *.calculationview *.hdbview *.hdbprocedure *.hdbflowgraph"),
)
_REPORTING = (
    Format("Tableau workbook or data source", "*.twb *.tds", may_write=False),
    Format("Tableau workbook or data source", "*.twbx *.tdsx", may_write=False, members=r"\.(?:twb|tds)$"),
    Format("Tableau Prep flow", "*.tfl *.tflx", members=r"^flow$"),
    Format("Qlik script or app", "*.qvs", words=in_script),
    Format("Qlik script or app", "*.qvw *.qvf"),
    Format("Superset dataset", YAML, (r"(?m)^table_name:", r"(?m)^database_uuid:"), in_yaml, may_write=False),
    Format("Metabase question", YAML, (r"(?m)^dataset_query:", r"serdes/meta"), in_yaml, may_write=False),
    Format("Grafana dashboard", "*.json", (key("panels"), key("rawSql")), may_write=False),
    Format("JasperReports or BIRT report", "*.jrxml *.rptdesign", may_write=False),
)
_INTEGRATION = (
    Format(
        "AWS Glue job",
        "*.json",
        (
            rf"(?i){key('codeGenConfigurationNodes')}|{key('name', 'glue(?:etl|streaming|ray)')}"
            rf'|{key("scriptLocation", "s3")}|"AWS::Glue::Job"',
        ),
    ),
    Format(
        "AWS Glue job",
        f"{YAML} *.template",
        (r"Type\"?:\s*['\"]?AWS::Glue::Job\b|(?i:name):\s*['\"]?glue(?:etl|streaming)\b",),
        in_yaml,
    ),
    Format("AWS Glue job", "*.tf", (r'(?m)^resource\s+"aws_glue_job"',), in_yaml),
    Format(
        "Terraform file with views or data jobs",
        "*.tf",
        (
            r'(?m)^resource\s+"(?:snowflake_(?:(?:materialized_)?view|dynamic_table|task|pipe|procedure\w*)|databricks_(?:job|pipeline|(?:sql_)?query)'
            r"|google_(?:bigquery_(?:data_transfer_config|job|routine)|dataflow\w*_job)|aws_(?:athena_named_query|dms_replication_task)"
            r'|azurerm_data_factory_(?:pipeline|data_flow))"|^\s*(?:materialized_)?view\s*\{\s*query\b|^\s*view_definition\s*=',
        ),
        in_yaml,
    ),
    Format("Alteryx workflow", "*.yxmd *.yxmc *.yxwz"),
    Format("Alteryx workflow", "*.yxzp", members=r"\.yx(?:md|mc|wz)$"),
    Format("Informatica export", "*.xml", (rf"{tag('POWERMART')}|com\.informatica\.imx",)),
    Format("DataStage export", "*.dsx *.xml", (rf"BEGIN DSJOB|{tag('DSExport')}",)),
    Format("DataStage export", "*.isx", members=r"\.[pqs]jb$"),
    Format("Oracle Data Integrator export", "*.xml", (tag("SunopsisExport"),)),
    Format("Talend job", "*.item", (r"<talendfile:ProcessType\b",)),
    Format("Pentaho or Hop pipeline", "*.ktr *.kjb"),
    Format("Pentaho or Hop pipeline", "*.hpl *.hwf", (tag("pipeline|workflow"),)),
    Format("NiFi flow", "*.xml *.json", (r"[>\"]org\.apache\.nifi\.processors\.",)),
    Format("Matillion job", "*.orch.yaml *.tran.yaml", words=in_yaml),
    Format(
        "Matillion job",
        "*.json *.orchestration *.transformation",
        (key("orchestrationJobs|transformationJobs|implementationID"),),
    ),
    Format("KNIME workflow", "*.knwf *.knar", members=r"(?:settings\.xml|\.knime)$"),
    Format(
        "KNIME workflow",
        "settings.xml",
        (r"knime\.org/2008/09/XMLConfig", r'key="factory" [^>]*(?:Read|Writ|DB|Database)'),
    ),
    Format("Oozie workflow", "*.xml", ("uri:oozie:workflow",)),
    Format(
        "Kestra flow",
        YAML,
        (r"(?m)^tasks:", r"io\.kestra\.plugin\.(?:jdbc|gcp\.bigquery|aws\.athena|databricks|spark)"),
        in_yaml,
    ),
    Format("Sling replication", YAML, (r"(?m)^source:", r"(?m)^target:", r"(?m)^streams:"), in_script),
    Format("Meltano project", "meltano.yml", words=in_yaml),
    Format(
        "Airbyte connection", f"{YAML} *.json", (r"sync_?[cC]atalog\"?:", r"destination_?[sS]ync_?[mM]ode"), in_script
    ),
    Format("Kafka connector", "*.json *.properties", (r"connector\.class\"?\s*[:=]",)),
    Format("DVC pipeline", "dvc.yaml", (r"(?m)^\s+outs:",), in_yaml),
    Format(
        "Liquibase changelog",
        f"*.xml *.json {YAML}",
        ("databaseChangeLog", r"\b(?:createView|createProcedure|loadData|renameTable|renameColumn)\b"),
    ),
    Format("SQL*Loader control file", "*.ctl", (r"(?im)^\s*load\s+data\b", r"(?i)\binto\s+table\b"), in_script),
    Format(
        "Teradata load script",
        "*.tpt *.fld *.mld *.fload *.mload *.fexp",
        (r"(?i)\bdefine\s+job\b|\blogon\s",),
        in_script,
    ),
)
TOOL_FORMATS: Final = (*_MICROSOFT, *_DATABRICKS, *_MODELLING, *_REPORTING, *_INTEGRATION)
