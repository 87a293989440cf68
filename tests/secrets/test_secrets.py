"""No secret reaches an export or the cache, and hiding one costs no lineage. Each made-up secret starts with `hush`."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

import lineage_widget as lw
from lineage_widget.link import scrub
from lineage_widget.model.names import Name
from lineage_widget.model.records import Column, Diagnostic, Source
from lineage_widget.plan.unit import Declaration, Unit
from tests.projects import column_edges, left_on_disk, loaded, table_edges

NOTEBOOK = "# Databricks notebook source\nfrom pyspark.sql import functions as F\n"
DBT = {"dbt_project.yml": "name: d\n"}


def select(item):
    return {"a.sql": f"CREATE TABLE t AS SELECT a, {item} FROM s"}


def where(condition, suffix="sql"):
    return {f"a.{suffix}": f"CREATE TABLE t AS SELECT a FROM s WHERE {condition}"}


def notebook(code):
    return {"n.py": f'{NOTEBOOK}df = spark.table("s")\n{code}\ndf.write.saveAsTable("t")\n'}


def comment(text):
    return {"a.sql": f"CREATE TABLE s (a INT COMMENT '{text}'); CREATE TABLE t AS SELECT a FROM s"}


def manifest(raw, compiled, macros=None):
    model = {"resource_type": "model", "name": "t", "package_name": "d", "original_file_path": "models/t.sql"}
    model |= {"raw_code": raw, "compiled_code": compiled, "depends_on": {"macros": list(macros or ())[:1]}}
    version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
    document = {"metadata": {"dbt_schema_version": version}, "nodes": {"model.d.t": model}, "macros": macros or {}}
    return {"manifest.json": json.dumps(document)}


def event(job_facets=None, facets=None):
    output = {"namespace": "pg", "name": "t", "facets": facets or {}}
    job = {"namespace": "n", "name": "j", "facets": job_facets or {}}
    found = {"eventType": "COMPLETE", "job": job, "inputs": [{"namespace": "pg", "name": "s"}], "outputs": [output]}
    return {"events.jsonl": json.dumps(found)}


def script_pipeline(expression, **parameters):
    scripts = [{"type": "Query", "text": {"value": expression, "type": "Expression"}}]
    activity = {"name": "Run", "type": "Script", "typeProperties": {"scripts": scripts}}
    return json.dumps({"properties": {"activities": [activity], "parameters": parameters}})


def bundle(variable):
    return {
        "databricks.yml": f"bundle: {{name: b}}\nvariables: {{{variable}: {{default: hushone}}}}\nresources:\n  jobs:\n"
        "    j:\n      tasks:\n      - task_key: k\n        notebook_task:\n          notebook_path: n.py\n"
        f"          base_parameters: {{extra: '${{var.{variable}}}'}}\n",
        **notebook('df = df.withColumn("b", F.lit(dbutils.widgets.get("extra")))'),
    }


def fragment(**properties):
    nodes = [{"id": "s", "type": "bronze", **properties}, {"id": "t", "type": "gold"}]
    return {"x-graph.json": json.dumps({"nodes": nodes, "edges": [{"from": "s", "to": "t"}]})}


PROJECTS = {
    # Given to a function.
    "a key by name": select("encrypt(a, key => 'hushkey') AS e"),
    "a key in hex": {"a.tsql": "SELECT ENCRYPTBYPASSPHRASE(0xAB12CD34EF, a) AS e INTO t FROM s"},
    "a dollar-quoted key": {"a.pgsql": "CREATE TABLE t AS SELECT pgp_sym_decrypt(a, $$hushkey$$) AS e FROM s"},
    "a key with a quote": select("aes_encrypt(a, 'hush''hushtail') AS e"),
    "a key in double quotes": {"a.hql": 'CREATE TABLE t AS SELECT aes_encrypt(a, "hushkey") AS e FROM s'},
    "a key in parts": select("aes_decrypt(unhex(a), concat('hushone', 'hushtwo'), 'GCM') AS e"),
    "a qualified function": select("util.hmac_sha256(a, 'hushkey') AS e, AEAD.ENCRYPT(b'hushset', a, b) AS f"),
    "a salt": select("sha2(concat(a, 'hush9Xq'), 256) AS h, crypt(a, 'hushsalt') AS c"),
    "a key from a CTE": {
        "a.sql": "CREATE TABLE t AS WITH k AS (SELECT 'hushkey' AS v) SELECT hmac(a, v) AS e FROM s, k"
    },
    "a key from a subquery": select("hmac(a, (SELECT 'hushkey')) AS e"),
    "a key in a join": {"a.sql": "CREATE TABLE t AS SELECT a FROM s JOIN s r ON r.h = hmac(s.a, 'hushkey')"},
    "a key in a sort": {"a.sql": "CREATE TABLE t AS SELECT a FROM s ORDER BY hmac(a, 'hushkey') LIMIT 1"},
    "a connection": select("dblink_connect('c', 'hushconnection') AS c"),
    # Compared with a secret's column.
    "reversed": where("'hushone' = s.password"),
    "in a function": where("lower(trim(\"Api_Key\")) LIKE 'hushone%' AND db_pwd = md5('hushtwo')"),
    "in a list": where("token NOT IN ('hushone', 'hushtwo') AND secret BETWEEN 'hushthree' AND 'hushfour'"),
    "distinct": where("password IS DISTINCT FROM 'hushone' OR coalesce(pwd, 'hushtwo') = b"),
    "in brackets": where("[Client Secret] = N'hushone' AND passcode = 48151623", "tsql"),
    "in JSON": where("j ->> 'api_key' = 'hushone'", "pgsql"),
    "a simple CASE": select("CASE password WHEN 'hushone' THEN 1 WHEN 'hushtwo' THEN 2 END AS c"),
    "in a subquery": where("EXISTS (SELECT 1 FROM s r WHERE r.password = 'hushone')"),
    # Written to one.
    "aliased": select("CASE WHEN a THEN 'hushone' ELSE upper('hushtwo') END password"),
    "in a struct": select("named_struct('user', a, 'password', 'hushone') AS n, struct('hushtwo' AS token) AS m"),
    "a later arm of a union": {"a.sql": "CREATE TABLE t AS SELECT a, password FROM s UNION SELECT a, 'hushone' FROM s"},
    "renamed later": {"a.sql": "CREATE TABLE t AS SELECT a, v AS password FROM (SELECT *, 'hushone' AS v FROM s) q"},
    "a view's columns": {"a.sql": "CREATE VIEW t (a, password) AS SELECT a, 'hushone' FROM s"},
    "values": {"a.sql": "INSERT INTO t (a, password) VALUES ((SELECT max(a) FROM s), 'hushone'), (f(2), 'hushtwo')"},
    "merged": {
        "a.sql": "MERGE INTO t USING s ON t.a = s.a WHEN MATCHED THEN UPDATE SET password = 'hushone' "
        "WHEN NOT MATCHED THEN INSERT (a, token) VALUES (s.a, 'hushtwo')"
    },
    "by position": {"a.sql": "CREATE TABLE t (a INT, password TEXT); INSERT INTO t SELECT a, 'hushone' FROM s"},
    "by position, declared elsewhere": {
        "ddl.sql": "CREATE TABLE t (a INT, password TEXT)",
        "load.sql": "INSERT INTO t SELECT a, 'hushone' FROM s",
        "rows.sql": "INSERT INTO t VALUES (1, 'hushtwo')",
    },
    "through a temporary table": {
        "a.tsql": "CREATE TABLE #w (a INT, v TEXT); INSERT INTO #w SELECT a, 'hushone' FROM s;"
        "INSERT INTO t (a, password) SELECT a, v FROM #w"
    },
    "a partition": {"a.hql": "INSERT INTO t PARTITION (token = 'hushone') SELECT a FROM s"},
    "DataFrames": notebook(
        'df = df.withColumn("password", F.lit("hushone")).where(df.token.isin("hushtwo", "hush\'three"))\n'
        'df = df.select("*", F.lit("hushfour").alias("api_key"), F.aes_encrypt("a", F.lit("hushfive")))\n'
        'df = df.withColumn("v", F.lit("hushsix")).withColumnRenamed("v", "secret").fillna({"pwd": "hushseven"})'
    ),
    # The value of a variable.
    "a T-SQL variable": {
        "a.tsql": "DECLARE @salt varchar(9) = 'hushone'; EXEC('SELECT a + ''' + @salt + ''' AS b INTO t FROM s')"
    },
    "a setting": {"a.hql": "SET hivevar:salt=hushone;\nCREATE TABLE t AS SELECT concat(a, 'x${salt}y') AS b FROM s"},
    "a param without quotes": {**select("a || ${salt} AS b"), "lineage.yml": "params: {salt: hush9Xq}"},
    "a param in a path": {
        "a.sql": "CREATE TABLE t AS SELECT * FROM s, read_csv('https://h/${token}/a.csv'), read_csv('s3://b/${pwd}/a')",
        "lineage.yml": "params: {token: hushone, pwd: hush_two}",
    },
    "a param in broken SQL": {
        "a.sql": "CREATE TABLE t AS SELECT a FROM s WHERE a b ${password} c",
        "lineage.yml": "params: {password: hush9Xq}",
    },
    "a nested param": {
        **DBT,
        "models/t.sql": "select a || '{{ var(\"db\").password }}' as b from s",
        "lineage.yml": "params: {db: {password: hushone}}",
    },
    "Jinja variables": {
        **DBT,
        "models/t.sql": "{% set salt = 'hushone' %}{% set pwd %}hushtwo{% endset %}{% set c = {'token': 'hushthree'} %}"
        "select a || '{{ salt }}{{ pwd }}{{ c.token }}' as b, {{ mask('a', 'hushfour') }} as c, {{ mask('a') }} as d from s",
        "macros/m.sql": "{% macro mask(column, pepper='hushfive') %}{{ column }} || '{{ pepper }}'{% endmacro %}",
    },
    "a compiled variable": manifest(
        "select a || '{{ var(\"salt\") }}' as b from s", "select a || 'hushone' as b from s"
    ),
    "a compiled plural": manifest("select '{{ var(\"salts\")[0] }}' as b from s", "select a || 'hushone' as b from s"),
    "a Jinja plural": {
        **DBT,
        "models/t.sql": "{% set api_keys = ['hushone'] %}select a || '{{ api_keys[0] }}' as b from s",
    },
    "a Power Query plural": {
        **select("b"),
        "M.SemanticModel/definition/tables/T.tmdl": "table T\n\tcolumn b\n\t\tsourceColumn: b\n\tpartition T = m\n"
        '\t\tsource = let ApiKeys = {"hushone"} in Sql.Database("h", "d", '
        """[Query="SELECT a + '" & ApiKeys{0} & "' AS b FROM s"])\n""",
    },
    "a pipeline's plurals": {
        "P.DataPipeline/pipeline-content.json": script_pipeline(
            "@concat('SELECT a + ''', pipeline().parameters.api_keys[0], ''' AS b INTO u FROM s')",
            api_keys={"type": "array", "defaultValue": ["hushone"]},
        ),
        "Q.DataPipeline/pipeline-content.json": script_pipeline(
            "@concat('SELECT a + ''', pipeline().parameters.db.salts[0], ''' AS b INTO v FROM s')",
            db={"type": "object", "defaultValue": {"salts": ["hushtwo"]}},
        ),
        **select("b"),
    },
    "a compiled macro": manifest(
        "select {{ outer('a') }} as b from s",
        "select a || 'hushone' as b from s",
        {
            "macro.d.outer": {"macro_sql": "", "depends_on": {"macros": ["macro.d.inner"]}},
            "macro.d.inner": {"macro_sql": '{{ c }} || \'{{ env_var("DBT_ENV_SECRET_X", "hushone") }}\''},
        },
    ),
    "a manifest's SQL": manifest("", "select a, 'hushone' as password from s"),
    "Python's variables": notebook(
        'import os\ndef salted(name, salt, pepper="hushone"):\n    return F.concat(name, F.lit(salt + pepper))\n'
        'key = os.getenv("API_KEY", "hushtwo")\nclass C:\n    token: str = "hushthree"\n'
        'df = df.withColumn("b", salted("a", "hushfour")).select("b", F.concat("a", F.lit(key)), F.lit(C.token))'
    ),
    "a bundle's variable": bundle("api_key"),
    "a bundle's plural": bundle("api_keys"),
    "a param of notebooks that run each other": {
        **notebook('dbutils.notebook.run("other", 0, {"x": "1"})'),
        "other.py": NOTEBOOK,
        "lineage.yml": "params: {password: hushone}",
    },
    # Shapes.
    "a connection string": comment("Driver={x}; Password = hushone; PWD={hush;hushtwo}"),
    "a note": comment('password: hush1! and the token is hush2x, or {"api_key": "hushthree"}'),
    "addresses": comment("ftp://u:p@hushone@h/x jdbc:oracle:thin:scott/hushtwo@h https://h/f?a=1&code=hushthree"),
    "issued tokens": comment(f"ghp_hush{'a' * 32} sk_live_hush{'1' * 20} Bearer hush.1234 hush{'A' * 82}=="),
    "a private key": comment("-----BEGIN RSA PRIVATE KEY-----\nhushone\nhushtwo\n-----END RSA PRIVATE KEY-----"),
    "a term": {**select("b"), "lineage.yml": "terms: {T: {description: 'Pwd=hushone;', defines: t}}"},
    "DQL": {"a.dql": 'block "B" {\n  description = "Pwd=hushone;"\n  query = """SELECT a FROM t"""\n}', **select("b")},
    "a statement in a facet": event(
        {"sql": {"query": "CREATE USER u IDENTIFIED BY 'hushone'; INSERT INTO t (a, pwd) VALUES (1, 'hushtwo')"}}
    ),
    "other facets": event(
        facets={
            "documentation": {"description": "Pwd=hushone"},
            "tags": {"tags": [{"key": "password", "value": "hushtwo"}]},
            "columnLineage": {
                "fields": {
                    "password": {
                        "inputFields": [{"namespace": "pg", "name": "s", "field": "a"}],
                        "transformationDescription": "nvl(a,'hushthree')",
                    }
                }
            },
        }
    ),
    "properties": fragment(auth={"credentials": {"key": ["hushone"]}}, options=[{"name": "pwd", "value": "hushtwo"}]),
    "a mapping sheet": {
        "lineage.csv": "Source Table,Target Table,Source Column,Target Column,Transformation,API Key\n"
        "s,t,a,password,\"nvl(a, 'hushone')\",hushtwo\n"
    },
}


@pytest.mark.parametrize("name", PROJECTS)
def test_a_secret_reaches_no_export_and_not_the_cache(name, tmp_path, monkeypatch):
    cold = loaded(tmp_path, monkeypatch, PROJECTS[name])
    warm = lw.load(tmp_path / "in")
    assert ("s", "t") in table_edges(cold)
    assert "reader-failed" not in {warning.code for warning in cold.warnings()}
    assert [rows().to_dicts() for rows in (cold.column_edges, cold.steps, cold.nodes, cold.warnings)] == [
        rows().to_dicts() for rows in (warm.column_edges, warm.steps, warm.nodes, warm.warnings)
    ]
    assert set(re.findall(r"hush\w+|ab12cd34ef|48151623", left_on_disk(tmp_path, cold))) == set()


def test_text_and_frames_are_scrubbed_as_files_are():
    sql = lw.from_sql("CREATE TABLE t AS SELECT a || '${salt}' AS b FROM s", params={"salt": "hushone"})
    tables = lw.from_tables([{"source": "s", "target": "t", "Note": "Pwd=hushtwo"}])
    assert sql.column_edges()[0].expression == "a || '***'"
    assert "Pwd=***" in tables.info("t").properties["Note"]


def test_a_reader_need_not_know_of_secrets():
    text = "Server=s;Pwd=hushone"
    column = Column("a", text, tags=(text,), description=text, properties={"any": [text]})
    declaration = Declaration(Name("t"), label=text, columns=(column,), domain=text, owner=text, same_as=(text,))
    unit = Unit(Source("a.new", "new"), (declaration,), warnings=(Diagnostic("new", text),))
    assert repr(scrub.scrub_unit(unit).unit) == repr(unit).replace("hushone", "***")


@pytest.mark.parametrize(
    "formula",
    [
        "CASE WHEN status = 'open' AND token IS NULL THEN 'new' ELSE 'old' END",
        "IF(password = '', 'missing', 'given')",
        "token_type = 'bearer' AND secret_scope = 'prod' AND password_length > 1000",
        "result IN ('pass', 'token', 'other')",
        "md5(concat_ws('||', 'orders', coalesce(a, '_null_'), to_char(b, 'YYYY-MM-DD HH24')))",
        "a.key = b.key AND replace(url, 'sort=date', 'http://host:8080/a@b') = c",
        "sign(a - 1000) * 2",
        "j ->> 'token'",
        "a.token = '0x00000000000000000000000000000000000000ee' AND token.chain = 'ethereum'",
    ],
)
def test_an_ordinary_formula_stays_as_written(formula):
    lineage = lw.from_sql(f"CREATE TABLE t AS SELECT {formula} AS x FROM s a, r b, q token", dialect="postgres")
    assert {edge.expression for edge in lineage.column_edges()} == {formula}


def test_only_the_secret_goes_from_a_formula():
    lineage = lw.from_sql(
        "CREATE TABLE t AS SELECT CASE WHEN env = 'prod' THEN hmac(a, 'hushone', 'sha256') END AS x, "
        "CASE WHEN env = 'test' THEN 'hushtwo' END AS token FROM s WHERE password = 'hushthree' AND land = 'Norway'"
    )
    assert {edge.expression for edge in lineage.column_edges()} == {
        "CASE WHEN env = 'prod' THEN hmac(a, '***', 'sha256') END",
        "CASE WHEN env = 'test' THEN '***' END",
    }
    assert lineage.steps()[0].filters == ("password = '***' AND land = 'Norway'",)


def test_prose_about_secrets_stays_as_written():
    text = "Token: the asset sold. The password is hashed, the token is either 'erc20' or 'native'. Basic information."
    lineage = lw.from_sql("CREATE TABLE t (a INT COMMENT '{}')".format(text.replace("'", "''")), dialect="snowflake")
    assert lineage.nodes()[0].columns[0].description == text


def test_a_password_that_is_also_a_name_cuts_no_lineage(tmp_path, monkeypatch):
    code = """password, TOKEN = "airflow", "token_v2"
df = spark.read.csv("/opt/airflow/in.csv").select(F.col(TOKEN).alias("airflow"))
df.write.saveAsTable("airflow.t")"""
    lineage = loaded(tmp_path, monkeypatch, {"n.py": NOTEBOOK + code})
    assert column_edges(lineage) == {("file:/opt/airflow/in.csv.token_v2", "airflow.t.airflow")}


def test_a_secret_in_a_tables_name_is_hidden_with_a_warning():
    lineage = lw.from_sql("CREATE TABLE t_${token} AS SELECT a FROM s", params={"token": "hush9Xq"})
    assert table_edges(lineage) == {("s", "t_***")}
    assert [warning.code for warning in lineage.warnings()] == ["hidden-name"]


def test_a_description_that_an_edit_gives(tmp_path, monkeypatch):
    edits = "edits:\n  nodes:\n    b: {description: 'From Server=x;Pwd=Zq81hunter;'}\n"
    lineage = loaded(tmp_path, monkeypatch, {"a.sql": "CREATE TABLE b AS SELECT x FROM a", "lineage.yml": edits})
    lineage = lineage.edit(nodes={"b.x": {"description": "See https://ann:Zq81hunter@db.example.com"}})
    assert lineage.info("b").description == "From Server=x;Pwd=***;"
    assert "zq81hunter" not in left_on_disk(tmp_path, lineage)


def test_a_cache_from_before_secrets_were_hidden_is_erased(tmp_path, monkeypatch):
    (tmp_path / "kept").mkdir()
    with closing(sqlite3.connect(tmp_path / "kept" / "cache.sqlite")) as database, database:
        database.execute("CREATE TABLE entries (key BLOB UNIQUE, used INT, checksum INT, data BLOB)")
        database.execute("INSERT INTO entries VALUES ('k', 1, 1, ?)", ["Zq81hunter" * 5000])
    lineage = loaded(tmp_path, monkeypatch, {"a.sql": "CREATE TABLE b AS SELECT x FROM a"})
    assert "zq81hunter" not in left_on_disk(tmp_path, lineage)
