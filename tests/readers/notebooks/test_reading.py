import io
import json
import sys
from unittest import mock
from zipfile import ZipFile

import pytest

import lineage_widget as lw
from lineage_widget.readers.notebooks.program import Program
from tests.notebook_cases import found_in

COPY = 'spark.table("s").write.saveAsTable("t")\n'


def jupyter(*cells, **metadata):
    entries = [
        cell if isinstance(cell, dict) else {"cell_type": "code", "source": cell.splitlines(True)} for cell in cells
    ]
    return json.dumps({"cells": entries, "metadata": metadata, "nbformat": 4})


def archive(members):
    data = io.BytesIO()
    with ZipFile(data, "w") as zipped:
        for name, commands in members.items():
            listed = [{"command": text, "position": position} for position, text in commands or ()]
            zipped.writestr(name, json.dumps({"version": "NotebookV1", "commands": listed}) if commands else "{")
    return data.getvalue()


def test_evidence_gives_notebook_cell_and_line(load):
    text = {"cell_type": "markdown", "source": COPY}
    code = 'from pyspark.sql.functions import col\n(spark.table("s")\n  .select((col("a") + 1).alias("b"))\n  .write.saveAsTable("t"))'
    lineage = load({"Load Sales.ipynb": jupyter(text, code)})
    assert [edge.evidence for edge in lineage.edges()] == ["Load Sales.ipynb, cell 2, line 4"]
    assert [step.container for step in lineage.steps()] == ["notebook:Load Sales"]
    assert [(e.expression, e.transform, e.cell, e.line) for e in lineage.column_edges()] == [("a + 1", "derived", 2, 3)]


def test_lines_of_a_source_notebook_are_the_files(load):
    text = '# Databricks notebook source\nx = 1\n\n# COMMAND ----------\n\nspark.sql("""\nINSERT INTO t\nSELECT a + 1 AS b FROM s\n""")\n'
    lineage = load(text)
    assert [edge.evidence for edge in lineage.edges()] == ["main.py, cell 2, line 7"]
    assert [edge.line for edge in lineage.column_edges()] == [8]


def test_a_step_in_a_library_is_cited_where_the_notebook_calls_it(load):
    lineage = load(
        {
            "lib.py": "def save(df):\n    df.write.saveAsTable('t')\n",
            "main.py": "import lib\n\nlib.save(spark.table('s'))\n",
        }
    )
    assert [edge.evidence for edge in lineage.edges()] == ["main.py, line 3"]
    assert [source.file for source in lineage.sources()] == ["main.py"]


def test_formulas_transforms_and_exposure(load):
    code = """from pyspark.sql import functions as F
df = spark.table("s").withColumn("net", F.col("a") - F.col("b"))
df.groupBy(F.sha2("e", 256).alias("h"), F.col("k").alias("key")).agg(F.sum("net").alias("n"), F.max("c").alias("m")).write.saveAsTable("t")"""
    found = {(e.source_column, e.expression, e.transform, e.exposure) for e in load(code).column_edges()}
    assert found == {
        ("a", "sum(a - b)", "aggregate", "aggregated"),
        ("b", "sum(a - b)", "aggregate", "aggregated"),
        ("c", "max(c)", "aggregate", "raw"),
        ("e", "sha2(e, 256)", "derived", "masked"),
        ("k", "k", "renamed", "raw"),
    }


def test_only_a_step_through_an_unknown_method_is_partial(load):
    lineage = load(COPY + 'spark.table("s").mystery().write.saveAsTable("u")\nspark.table("s").other().show()')
    assert {step.writes: step.partial for step in lineage.steps()} == {("t",): False, ("u",): True}
    assert [(warning.line, "'mystery'" in warning.message) for warning in lineage.warnings()] == [(2, True)]


def test_a_placeholder_names_its_params_entry(load):
    code = 'spark.table(dbutils.widgets.get("source")).write.saveAsTable("t")'
    assert ["params={'source': ...}" in warning.message for warning in load(code).warnings()] == [True]
    assert not load(code, params={"source": "s"}).warnings()


def test_jupyter_parameters_magics_and_databricks_languages(load):
    parameters = {"cell_type": "code", "source": 'name = "t"', "metadata": {"tags": ["parameters"]}}
    files = {
        "a.ipynb": jupyter("!pip install x\n%matplotlib inline", parameters, '%%time\nspark.table("s").write.saveAsTable(name)', "%%bash\nif then"),
        "b.ipynb": jupyter("CREATE TEMP VIEW v AS SELECT * FROM r", '%python\nspark.table("v").write.saveAsTable("w")', **{"application/vnd.databricks.v1+notebook": {"language": "sql"}}),
        "c.ipynb": jupyter('%%configure -f\n{"defaultLakehouse": {"name": "Gold"}}', COPY, kernelspec={"name": "synapse_pyspark"}),
    }  # fmt: skip
    found = found_in(load(files, params={"name": "u"}))
    assert (found["tables"], found["warnings"]) == ({("s", "u"), ("r", "w"), ("gold.s", "gold.t")}, set())


def test_an_archive_holds_notebooks_that_run_one_another(load):
    members = {
        "p/main.python": [(2.0, 'spark.table(name).write.saveAsTable("t")'), (1.0, "%run ./names")],
        "p/names.python": [(1, 'name = "s"')],
        "p/gold.sql": [(1, "CREATE TABLE u AS SELECT * FROM t")],
        "p/broken.python": None,
    }
    lineage = load({"all.dbc": archive(members)})
    assert {(e.source, e.target, e.evidence) for e in lineage.edges()} == {
        ("s", "t", "all.dbc/p/main.py, cell 2, line 1"),
        ("t", "u", "all.dbc/p/gold.sql, cell 1, line 1"),
    }
    assert [(w.code, w.file) for w in lineage.warnings()] == [("invalid-json", "all.dbc/p/broken.py")]


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("n.ipynb", '{"cells": [', "invalid-json"),
        ("n.ipynb", "[]", "invalid-notebook"),
        ("n.py", b"# Databricks notebook source\nx = '\0'", "unreadable-file"),
        ("n.dbc", b"no zip", "unreadable-file"),
        ("databricks.yml", "a: [", "invalid-yaml"),
        (
            "databricks.yml",
            "resources: {jobs: {j: {tasks: [{notebook_task: {notebook_path: gone}}, 3]}}}",
            "missing-notebook",
        ),
        ("n.py", "spark.table('a'\n", "invalid-python"),
        (
            "n.py",
            "spark.table('a')" + ".select('a')" * 20_000,
            "invalid-python" if sys.version_info >= (3, 11) else "step-limit",
        ),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_file_costs_itself_alone(load, name, content, code):
    lineage = load({name: content, "main.py": COPY})
    assert [(warning.code, warning.file) for warning in lineage.warnings()] == [(code, name)]
    assert found_in(lineage)["tables"] == {("s", "t")}


def test_unrelated_files_are_skipped_quietly(load):
    files = {
        "setup.py": "print 'old'",
        "binary.py": b"\0\1\2\xff\xfe\0\0\xd8",
        "plot.ipynb": jupyter("import math\nmath.pi"),
        "tests/test_load.py": "import pytest\n" + COPY.replace('"t"', '"fake"'),
        "main.py": COPY,
    }
    lineage = load(files)
    assert [(source.file, source.format) for source in lineage.sources()] == [("main.py", "python")]


def test_code_is_never_executed(load, tmp_path):
    mark = tmp_path / "mark"
    load(
        f"import os, pathlib\nos.mkdir({str(mark)!r})\npathlib.Path({str(mark)!r}).write_text('x')\nexec(\"open({str(mark)!r}, 'w')\")\n{COPY}"
    )
    assert not mark.exists()


def test_a_long_chain_and_many_branches_stay_small(load):
    chain = "".join(f'.withColumn("c{n}", F.col("a"))' for n in range(300))
    branches = "".join(f'if ask({n}):\n    df = df.withColumn("d{n}", F.col("b"))\n' for n in range(60))
    lineage = load(f'df = spark.table("s").select("a", "b"){chain}\n{branches}df.write.saveAsTable("t")')
    assert (len(lineage.steps()), len(lineage.column_edges()), len(lineage.warnings())) == (1, 362, 0)


SECRETS = """# Databricks notebook source
from pyspark.sql import functions as F
db_password = "HUSH1x"
settings = {"apiKey": "HUSH2x"}
dbutils.widgets.text("token", "HUSH3x")
df = spark.read.csv("https://ann:HUSH4x@host/in.csv?sig=HUSH5x")
df = df.union(spark.read.json(f"https://host/{settings['apiKey']}/{unknown()}/data"))
df = df.union(spark.read.jdbc(f"jdbc:sqlserver://host;user=ann;password=HUSH6x;database=d", "t"))
df = df.union(spark.read.format("eventhubs").option("eventhubs.connectionString", "SharedAccessKey=HUSH7x;EntityPath=hub").load())
df = df.withColumn("a", F.concat("x", F.lit(db_password))).withColumn("b", F.aes_encrypt("x", F.lit("HUSH8x")))
df = df.withColumn("c", F.expr(f"concat(x, '{dbutils.widgets.get('token')}')")).where(F.col("password") == "HUSH9x")
df = df.withColumn("d", F.concat("x", F.lit("Server=s;Pwd=HUSH10x"))).withColumn("e", F.expr("aes_decrypt(x, 'HUSH11x')"))
df.select("*", F.concat("x", F.lit(db_password))).write.saveAsTable("t")
spark.sql(f"INSERT INTO u SELECT concat(x, '{db_password}') AS y FROM t WHERE secret = 'HUSH12x'")
spark.sql(f"SELECT {db_password} {db_password} FROM WHERE")
# COMMAND ----------
# MAGIC %sql
# MAGIC INSERT INTO v SELECT concat(x, '${token}', '${client_secret}') AS y FROM t
# COMMAND ----------
password = "HUSH13x" "
"""


def test_secrets_reach_nothing(load, tmp_path):
    lineage = load(SECRETS, params={"client_secret": "HUSH14x"})
    lineage.save(tmp_path / "out.json")
    rows = (lineage.nodes(), lineage.edges(), lineage.column_edges(), lineage.steps(), lineage.warnings())
    everything = (tmp_path / "out.json").read_text() + repr([one.to_dicts() for one in rows])
    assert {("file:https://host/in.csv", "t"), ("file:eventhubs://hub", "t"), ("t", "v")} < found_in(lineage)["tables"]
    assert [n for n in range(1, 15) if f"hush{n}x" in everything.lower()] == []


def test_notebooks_that_run_joins_share_the_one_lakehouse_that_any_states(load):
    lakehouse = {"lakehouse": {"default_lakehouse_name": "Silver"}}
    files = {
        "all.ipynb": jupyter("%run a", "%run b"),
        "a.ipynb": jupyter(COPY),
        "b.ipynb": jupyter("x = 1", dependencies=lakehouse),
    }
    assert found_in(load(files))["tables"] == {("silver.s", "silver.t")}


def test_the_demo_has_a_notebook():
    hops = lw.demo().upstream("product_ranking.revenue_eur")
    assert {("gold.dbo.fct_sales", "amount_eur"), ("shop.orders", "amount_cents")} <= {
        (hop.node, hop.column) for hop in hops
    }


def test_a_module_that_only_defines_things_is_run_for_its_importers_alone(load):
    library = "import re\nWORD = re.compile('a')\ndef load():\n    " + COPY
    with mock.patch.object(Program, "run", autospec=True, side_effect=Program.run) as run:
        lineage = load({"lib.py": library, "main.py": "import lib\nlib.load()"})
    assert (found_in(lineage)["tables"], [call.args[1].path for call in run.mock_calls]) == ({("s", "t")}, ["main.py"])


def test_a_step_keeps_the_clauses_that_shape_its_rows(load):
    lineage = load('spark.table("s").join(spark.table("r"), "k", "left_anti").limit(5).write.saveAsTable("t")')
    clauses = " ".join(lineage.steps()[0].clauses).upper()
    assert "LIMIT 5" in clauses and "ANTI" in clauses


def test_every_worksheet_of_an_old_notebook_is_read(load):
    sheets = [{"cells": [{"cell_type": "code", "input": code}]} for code in ("x = 1", COPY)]
    assert found_in(load({"n.ipynb": json.dumps({"worksheets": sheets, "nbformat": 3})}))["tables"] == {("s", "t")}


def test_run_takes_arguments_in_single_quotes(load):
    files = {"a.ipynb": jupyter("%run b {'name': 's'}"), "b.ipynb": jupyter("import x\n" + COPY.replace('"s"', "name"))}
    assert found_in(load(files))["tables"] == {("s", "t")}


def test_version_3_lines_may_lack_their_ends(load):
    cell = {"cell_type": "code", "language": "python", "input": ["# Copy", COPY.strip()]}
    assert found_in(load({"n.ipynb": json.dumps({"worksheets": [{"cells": [cell]}]})}))["tables"] == {("s", "t")}


def test_a_sent_sql_file_that_stands_alone_is_still_cited(load):
    sql = "CREATE TEMP VIEW v AS SELECT a FROM s;\nCREATE TABLE t AS SELECT a FROM v;\nno statement"
    code = 'for one in open("load.sql").read().split(";"):\n    spark.sql(one)'
    assert {step.file for step in load({"load.sql": sql, "main.py": code}).steps()} == {"load.sql", "main.py"}


def test_a_verdict_is_no_secret(load):
    code = 'CHECK_PASS = "PASS"\nspark.table("s").where(f"r = \'{CHECK_PASS}\'").write.saveAsTable("t")'
    assert load(code).steps()[0].filters == ("r = 'PASS'",)


def test_a_template_counts_by_itself_where_the_code_that_sends_it_is_ignored(load):
    files = {
        "lineage.yml": "ignore: {files: [main.py]}",
        "gold.sql": "CREATE TABLE {gold}.t AS SELECT a FROM s",
        "main.py": 'spark.sql(open("gold.sql").read().format(gold="g"))',
    }
    assert found_in(load(files))["tables"] == {("s", "${gold}.t")}


@pytest.mark.parametrize("broken", ["{", "{}"])
def test_a_notebook_that_cannot_be_read_is_no_namesake(load, broken):
    lineage = load({"new/load.ipynb": jupyter(COPY), "old/load.ipynb": broken})
    assert [step.container for step in lineage.steps()] == ["notebook:load"]


def test_a_notebook_that_runs_a_partly_known_one_is_read_within_its_callers_runs(load):
    files = {
        "main.ipynb": jupyter("%run ./middle"),
        "middle.ipynb": jupyter('dbutils.notebook.run(open("/tmp/next").read())'),
    }
    with mock.patch.object(Program, "run", autospec=True, side_effect=Program.run) as run:
        lineage = load(files)
    assert [warning.subject for warning in lineage.warnings()] == ["${read}"]
    # The runs that go into its own Unit come last.
    roots = [call.args[1].path for call in run.call_args_list if call.args[0].builder.file == "middle.ipynb"]
    assert roots[-2:] == ["middle.ipynb", "main.ipynb"]


def test_a_warehouse_kernel_alone_shows_a_notebook_of_fabric(load):
    cell = "INSERT INTO [dbo].[t] SELECT TOP 1 a FROM [dbo].[s]"
    lineage = load({"n.ipynb": jupyter(cell, kernelspec={"name": "sqldatawarehouse", "language": "sql"})})
    assert [(edge.source, edge.target) for edge in lineage.edges()] == [("dbo.s", "dbo.t")]
    assert [source.dialect for source in lineage.sources()] == ["tsql"]
