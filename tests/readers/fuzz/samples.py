"""A small input in each format, as paths and texts, with an edge that it must give."""

import json
import tempfile
from functools import cache
from pathlib import Path

import lineage_widget as lw
from tests.exchange.test_openlineage import DB, dataset, event, used
from tests.exchange.test_sqlflow import TEXTS
from tests.readers.dql.shop import SHOP
from tests.readers.dql.test_dql import MANIFEST

_SQL = """-- Crème brûlée, 5 €
CREATE TABLE raw.orders (id INT PRIMARY KEY, coût INT, status TEXT);
CREATE VIEW paid AS
  SELECT id, coût * 2 AS gross, 1 AS one FROM raw.orders WHERE status = 'paid';
INSERT INTO totals SELECT sum(gross) AS total FROM paid;
"""
_PYTHON = 'rows = spark.table("raw.orders")\nif rows:\n    rows.select("id", "coût").write.saveAsTable("paid")\n'
_PROPERTIES = """version: 2
sources:
  - name: raw
    schema: landing
    tables:
      - {name: orders, identifier: ord, meta: {owner: ann}, columns: [{name: id, tests: [unique, not_null]}]}
models:
  - name: café
    description: "{{ doc('about') }}"
    config: {tags: [core], group: sales, post_hook: "insert into audit select id from {{ this }}"}
    constraints: [{type: primary_key, columns: [id]}]
    columns:
      - {name: id, data_type: int, meta: {pii: true}}
  - name: daily
    latest_version: 1
    versions: [{v: 1, defined_in: daily, columns: [{include: all, exclude: [x]}]}]
snapshots:
  - {name: history, relation: "ref('café')", config: {unique_key: id, updated_at: day}}
groups: [{name: sales, owner: {name: Bo}}]
exposures:
  - {name: board, type: dashboard, owner: {email: a@example.com}, depends_on: ["ref('daily')", "metric('sales')"]}
semantic_models:
  - name: orders
    model: ref('café')
    entities: [{name: order, type: primary, expr: id}]
    dimensions: [{name: day, type: time}]
    measures: [{name: gross, agg: sum}]
metrics:
  - {name: sales, type: simple, type_params: {measure: gross}, filter: "{{ Dimension('order__day') }} > 1"}
  - {name: twice, type: derived, type_params: {expr: s * 2, metrics: [{name: sales, alias: s}]}}
"""
_MODEL = """{{ config(materialized='incremental', pre_hook=["delete from {{ this }} where id in (select id from gone)"]) }}
{% set names = ['id', 'day'] %}
select {% for name in names %}{{ name }}, {% endfor %}{{ doubled('coût') }} as gross, {{ dbt_utils.star(ref('rates'), except=['id']) }}
from {{ source('raw', 'orders') }} join {{ ref('rates') }} using (id)
{% if is_incremental() %} where day > '{{ var("since") }}' {% endif %}
"""
_MANIFEST = {
    "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "project_name": "shop", "adapter_type": "duckdb"},
    "nodes": {
        "model.shop.café": {
            "resource_type": "model", "package_name": "shop", "name": "café", "schema": "main", "original_file_path": "models\\café.sql",
            "config": {"materialized": "table", "tags": ["core"]}, "columns": {"id": {"name": "id"}},
            "raw_code": "select id from {{ source('raw', 'orders') }}", "depends_on": {"nodes": ["source.shop.raw.orders"]},
        },
    },
    "sources": {"source.shop.raw.orders": {"resource_type": "source", "source_name": "raw", "name": "orders", "schema": "raw"}},
}  # fmt: skip
_COPY = {
    "name": "Copy", "type": "Copy",
    "typeProperties": {
        side: {"type": "AzureSqlSource", "datasetSettings": {"typeProperties": {"schema": "s", "table": table, "database": "shop"}}}
        for side, table in (("source", "coût"), ("sink", "paid"))
    },
}  # fmt: skip
_M = 'Sql.Database("h.example", "shop"){[Schema="s", Item="coût"]}[Data]'
_BIM = {"name": "T", "columns": [{"name": "x", "sourceColumn": "x"}], "partitions": [{"source": {"type": "m", "expression": ["let", f"  t = {_M}", "in t"]}}]}  # fmt: skip
CONFIG = Path(__file__).parents[2] / "interface" / "version_1" / "lineage.yml"


def _json(document):
    return document if isinstance(document, str) else json.dumps(document, indent=1, ensure_ascii=False)


def _saved(name, format=None):
    with tempfile.TemporaryDirectory() as folder:
        lw.from_sql(_SQL).save(Path(folder, name), format=format)
        return {name: Path(folder, name).read_text(encoding="utf-8")}


def _demo():
    root = Path(lw.__file__).with_name("demo_project")
    files = (path for path in sorted(root.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in files}


@cache
def samples():
    paid = ("raw.orders", "paid")
    found = {
        "demo": (_demo(), ("model:Shop.Purchases", "dashboard:Margins")),
        "sql": ({"mes données/v1.2 crème.sql": _SQL}, paid),
        "dbt": ({
            "dbt_project.yml": "name: shop\nprofile: shop\nmodel-paths: ['modèles\\all']\nvars:\n  since: 2024-01-01\nmodels:\n  shop:\n    +tags: [shop]\n",
            "profiles.yml": "shop:\n  outputs:\n    dev: {type: duckdb}\n",
            "macros/doubled.sql": "{% macro doubled(x) %}\n  {{ x }} * 2\n{% endmacro %}\n",
            "modèles/all/about.md": "{% docs about %}\nPaid\n{% enddocs %}\n",
            "modèles/all/schema.yml": _PROPERTIES,
            "modèles/all/café.sql": _MODEL,
            "modèles/all/daily.sql": "select day, sum(gross) as gross from {{ ref('café') }} group by 1\n",
            "modèles/all/scored.py": "def model(dbt, session):\n    return dbt.ref('café')\n",
            "seeds/rates.csv": "id,taux réduit\n1,2\n",
        }, ("café", "daily_v1")),
        "manifest": ({"target/manifest.json": _MANIFEST}, ("raw.orders", "main.café")),
        "dql": (SHOP, ("orders", "block:Spend")),
        "tables": ({
            "Entities.csv": "EntityId,SourceZone,SourceName,TargetZone,TargetName\n1,erp,coût,bronze,coût\n2,,,gold,paid\n",
            "TargetEntitySources.csv": "TargetEntityId,SourceEntityId\n2,1\n",
            "Jobs.csv": "JobId,JobName\n1,Night run\n",
            "JobTargetEntities.csv": "JobId,TargetEntityId,NotebookPath\n1,2,/load\n",
            "EntityTags.csv": "EntityId,Tag\n1,pii\n",
            "Watermarks.csv": "EntityId,DateWatermark,LoadEndDatetime\n1,2024-01-01,2024-01-02\n",
            "EntityClassifications.csv": "EntityId,Sensitivity,Retention\n1,high,7\n",
        }, ("bronze.coût", "gold.paid")),
        "unity": ({"table_lineage.csv": "source_table_full_name,target_table_full_name,entity_type\nc.s.coût,c.s.paid,JOB\n"}, ("c.s.coût", "c.s.paid")),
        "fragment": (_saved("a-graph.json"), paid),
        "sqlflow": (_saved("model.json", "sqlflow"), paid),
        "sqlflow-xml": (_saved("model.xml"), paid),
        "openlineage": (_saved("events.json", "openlineage"), paid),
        "jupyter": ({"Année 1.ipynb": {"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": _PYTHON.splitlines(True)}]}}, paid),
        "databricks": ({
            "databricks.yml": "bundle:\n  name: shop\nresources:\n  jobs:\n    night:\n      tasks:\n        - task_key: a\n          notebook_task:\n            notebook_path: ./src/année\n",
            "src/année.py": "# Databricks notebook source\n# MAGIC %run ./names\n\n# COMMAND ----------\n\n" + _PYTHON.replace('"paid"', "name"),
            "src/names.py": '# Databricks notebook source\nname = "paid"\n',
            "src/more.sql": "-- Databricks notebook source\nCREATE TABLE more AS SELECT id FROM paid\n",
        }, paid),
        "pipeline": ({"Année.DataPipeline/pipeline-content.json": {"properties": {"activities": [_COPY]}}}, ("shop.s.coût", "shop.s.paid")),
        "dataflow": ({"Année.Dataflow/mashup.pq": (
            'section Section1;\n[DataDestinations = {[Definition = [Kind = "Reference", QueryName = "To"]]}]\n'
            f"shared Q = {_M};\nshared To = {_M.replace('coût', 'paid')};\n"
        )}, ("shop.s.coût", "shop.s.paid")),
        "bim": ({"Année.SemanticModel/model.bim": {"compatibilityLevel": 1550, "model": {"tables": [_BIM]}}}, ("shop.s.coût", "model:Année.T")),
    }  # fmt: skip
    return {name: ({path: _json(one) for path, one in files.items()}, edge) for name, (files, edge) in found.items()}


_DQL = """import { Spend } from "./spend.dql"
@schedule(daily, "9:00")
dashboard "Board" {
  param day = "x" use Spend
  layout(columns = 12) { row { chart.bar(SELECT a, f(b) FROM t, x = a) filter.dropdown("SELECT c FROM u", label = "C") } }
  tabs: [tab("One", { chart.kpi(@metric(m)) })]
}
workbook "Book" { page "P" { use "Spend" } }
block "Spend" { examples = [{ question = "q", n = -1.5 }] query { SELECT @dim(d) FROM @table("t") } }
"""
_CUBES = """cubes:
  - name: sales
    sql: SELECT * FROM t
    measures: [{name: m, type: sum, sql: '${CUBE}.a', filters: [b > 1]}]
    dimensions: [{name: d, sql: b}]
    segments: [{name: s, filter: a > 1}]
hierarchies: [{name: h, levels: [{dimension: d}]}]
"""
_MODELING = """entities: [{id: e, dbt_model: model.p.t, keys: [a]}]
relationships: [{id: r, from: e, to: "shop::entity::f", cardinality: one}]
contracts: [{id: c, entities: [e], blocks: [Spend]}]
exports: [{id: x, entity: e}]
imports: [{export: shop.x@1, purpose: p}]
"""


@cache
def more_samples():
    """Parts of formats that the samples above do not reach."""
    source = used("s.a", "x", "DIRECT/AGGREGATION", "INDIRECT/FILTER", description="d", masking=True)
    target = dataset(
        "/b", "s3://box", schema={"fields": [{"name": "x", "type": "int"}]}, tags={"tags": [{"key": "k", "field": "x"}]},
        symlinks={"identifiers": [{"namespace": DB, "name": "s.b", "type": "TABLE"}]}, ownership={"owners": [{"name": "o"}]},
        columnLineage={"fields": {"x": {"inputFields": [source]}}, "dataset": [source]},
        lineage={"inputs": [{"type": "JOB", "namespace": "n", "name": "j"}]},
        lifecycleStateChange={"previousIdentifier": {"namespace": DB, "name": "old"}},
    )  # fmt: skip
    return {
        "dql-text": {"a.dql": _DQL, "semantic-layer/a.yml": _CUBES, "domains/shop/modeling/a.dql.yaml": _MODELING},
        "dql-manifest": {"dql-manifest.json": _json(MANIFEST)},
        "fragment": {"a-graph.json": (CONFIG.parents[2] / "exchange/fragment/data/version-1-graph.json").read_text()},
        "sqlflow-nested": {"a.json": TEXTS["nested, wrapped"], "b.xml": TEXTS["xml"]},
        "openlineage-facets": {"a.json": _json([event([dataset("s.a")], [target])])},
    }


def written(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root
