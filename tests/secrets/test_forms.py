"""The less usual ways to write a secret, and the ordinary code that only looks like one."""

import pytest

from tests.projects import left_on_disk, loaded, table_edges

SECRET = "Fak3Xq9z"
NOTEBOOK = "# Databricks notebook source\nfrom pyspark.sql import functions as F\n"


def sql(item="a", where="a > 0"):
    return {"a.sql": f"CREATE TABLE t AS SELECT {item} AS b FROM s WHERE {where}"}


def python(before, value):
    return {"n.py": f"{NOTEBOOK}{before}\nspark.table('s').withColumn('x', {value}).write.saveAsTable('t')"}


def dbt(project="", model="select a from s", description="", macro=""):
    return {
        "dbt_project.yml": f"name: d\n{project}",
        "macros/m.sql": macro,
        "models/t.sql": model,
        "models/t.yml": f"version: 2\nmodels:\n- name: t\n  description: '{description}'",
    }


def measure(formula):
    table = f"table T\n\tcolumn a\n\tcolumn Password\n\tmeasure N = {formula}\n"
    return {"M.SemanticModel/definition/tables/T.tmdl": table}


HIDDEN = {
    "comment": sql("a /* Server=x;Pwd=§; */ + 1"),
    "comment with an apostrophe": sql(where="a > 1 /* don't */ AND password = '§'"),
    "any": sql(where="api_key = ANY (ARRAY['§'])"),
    "short name": sql(where="db_pw = '§'"),
    "mac": sql("DBMS_CRYPTO.MAC(a, 2, UTL_RAW.CAST_TO_RAW('§'))"),
    "own function": sql("anonymise(a, '§')"),
    "appended": sql("a || '&api_key=' || '§'"),
    "after a backslash": sql(r"a || 'dir\token=§'"),
    "key column": sql(where="account_key = '§'"),
    "renamed": {"a.sql": "CREATE TABLE t AS WITH c AS (SELECT id, password AS p FROM s) SELECT id FROM c WHERE p = '§'"},
    "inserted": {"a.sql": "CREATE TABLE u (id int, password text)", "b.sql": "INSERT INTO u SELECT id, '§' AS x FROM s"},
    "mapping": python("API_KEY = {'dev': 'other', 'prod': '§'}", "F.lit(API_KEY['prod'])"),
    "plural": python("API_KEYS = ['§']", "F.col('a').isin(API_KEYS)"),
    "field": python("from dataclasses import dataclass\n@dataclass\nclass C:\n    salt: str", "F.concat('a', F.lit(C('§').salt))"),
    "by name": python("", "F.call_function('aes_encrypt', F.col('a'), F.lit('§'))"),
    "var": dbt("vars: {salts: {eu: §}}", "select concat(a, '{{ var('salts')['eu'] }}') x from s"),
    "macro": dbt(model="select concat(a, '{{ get_salt() }}') x from s", macro="{% macro get_salt() %}§{% endmacro %}"),
    "spaces": dbt(description="Server=x;Password=my own §;"),
    "comma": dbt(description="postgresql://etl:ab,§@db/prod"),
    "two words": dbt(description="API key: §"),
    "markdown": dbt(description="**Password**: `§`"),
    "lookup": measure('LOOKUPVALUE(T[a], T[Password], "§")'),
    "address": measure('MAX(T[a]) & "&api_key=" & "§"'),
    "tag": {"Entities.csv": "EntityId,TargetName\n1,t", "EntityTags.csv": "EntityId,Tag,TagValue\n1,api_key,§"},
}  # fmt: skip
KEPT = {
    "client_key in (1001, 1002)": sql(where="client_key IN (1001, 1002)"),
    "unknown_client": {"a.sql": "CREATE TABLE t AS SELECT coalesce(client_key, 'UNKNOWN_CLIENT') AS client_key FROM s"},
    "basic membership": sql(where="plan = 'Basic Membership'"),
    "basic customer-level facts": dbt(description="Basic customer-level facts."),
    "a + 1000": python("SALT = 1000", "F.expr('a + 1000')"),
}


@pytest.mark.parametrize("case", HIDDEN)
def test_hidden(case, tmp_path, monkeypatch):
    files = {name: text.replace("§", SECRET) for name, text in HIDDEN[case].items()}
    stored = left_on_disk(tmp_path, loaded(tmp_path, monkeypatch, files))
    assert SECRET.lower() not in stored and "***" in stored


@pytest.mark.parametrize("text", KEPT)
def test_kept(text, tmp_path, monkeypatch):
    assert text in left_on_disk(tmp_path, loaded(tmp_path, monkeypatch, KEPT[text]), with_code=False)


def test_folders_under_a_secrets_name_stay_two_nodes(tmp_path, monkeypatch):
    code = (
        "first_pass, second_pass = '/mnt/lake/stage1', '/mnt/lake/stage2'\n"
        "spark.table('salaries').write.parquet(first_pass)\n"
        "spark.read.parquet(second_pass).write.saveAsTable('report')"
    )
    assert table_edges(loaded(tmp_path, monkeypatch, {"n.py": NOTEBOOK + code})) == {
        ("salaries", "file:/mnt/lake/stage1"),
        ("file:/mnt/lake/stage2", "report"),
    }
