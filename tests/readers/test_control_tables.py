"""Names that control tables hold: each row gives its own edges, in pipelines, notebooks and SQL."""

import json
import random
from itertools import pairwise

import pandas as pd
import polars as pl
import pytest

import lineage_widget as lw

PAIRS = {("src.a", "dw.x"), ("src.b", "dw.y")}
ROWS = [
    {"id": 1, "source": "src.a", "target": "dw.x", "active": 1},
    {"id": 2, "source": "src.b", "target": "dw.y", "active": 1},
    {"id": 3, "source": "src.c", "target": "dw.z", "active": 0},
]
VALUES = "(1, 'src.a', 'dw.x', 1), (2, 'src.b', 'dw.y', 1), (3, 'src.c', 'dw.z', 0)"
DDL = "CREATE TABLE cfg.loads (id INT IDENTITY(1,1), source VARCHAR(99), target VARCHAR(99), active BIT DEFAULT (1));\n"
SEED = {"seed.sql": f"INSERT INTO cfg.loads (id, source, target, active) VALUES {VALUES};"}
CSV = "id,source,target,active\n1,src.a,dw.x,true\n2,src.b,dw.y,true\n3,src.c,dw.z,false\n"
COPY = "spark.table({0}).write.saveAsTable({1})"
LOOP = "for r in spark.table('cfg.loads').where('active = 1').collect():\n    " + COPY.format("r.source", "r['target']")
RUN = "EXEC('INSERT INTO ' + @t + ' SELECT * FROM ' + @s)"
CURSOR = f"""CREATE PROCEDURE dbo.load_all AS BEGIN
DECLARE @s SYSNAME, @t SYSNAME;
DECLARE c CURSOR FOR SELECT source, target FROM cfg.loads WHERE active = 1;
OPEN c; FETCH NEXT FROM c INTO @s, @t;
WHILE @@FETCH_STATUS = 0 BEGIN {RUN}; FETCH NEXT FROM c INTO @s, @t; END
END"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("LINEAGE_WIDGET_CACHE", str(tmp_path / "cache"))

    def load(files, **options):
        for name, text in files.items():
            path = tmp_path / "repo" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text if isinstance(text, str) else json.dumps(text))
        return lw.load(tmp_path / "repo", **{"cache": False, **options})

    return load


def copies(lineage):
    """The pairs of tables that steps join, apart from the control tables."""
    steps = (step for step in lineage.steps() if not step.file.endswith(".csv"))  # That is a list of edges, too.
    pairs = {(source, target) for step in steps for source in step.reads for target in step.writes}
    return {pair for pair in pairs if not any("cfg" in end or ":" in end or "loads" in end for end in pair)}


def expression(text):
    return {"value": text, "type": "Expression"}


def dataset(table):
    return {"type": "AzureSqlTable", "typeProperties": {"table": table}}


def lookup(name="Get", *, first=False, table="", **source):
    settings = {
        "source": {"type": "AzureSqlSource", **source},
        "firstRowOnly": first,
        "datasetSettings": dataset(table),
    }
    return {"name": name, "type": "Lookup", "typeProperties": settings}


def copy(row="item()"):
    ends = {
        end: {"type": "AzureSql", "datasetSettings": dataset(expression(f"@{row}.{column}"))}
        for end, column in (("source", "source"), ("sink", "target"))
    }
    return {"name": "Copy", "type": "Copy", "typeProperties": ends}


def for_each(*activities, items="@activity('Get').output.value"):
    settings = {"items": expression(items), "activities": list(activities)}
    return {"name": "Each", "type": "ForEach", "typeProperties": settings}


def pipeline(*activities, name="main", **properties):
    for before, activity in pairwise(activities):
        activity["dependsOn"] = [{"activity": before["name"]}]
    return {
        f"{name}.DataPipeline/pipeline-content.json": {"properties": {"activities": list(activities), **properties}}
    }


ACTIVE = "SELECT * FROM cfg.loads WHERE active = 'True'"
READERS = {
    "notebook": {"job.py": LOOP},
    "cursor": {"load_all.sql": CURSOR},
    "pipeline": pipeline(lookup(sqlReaderQuery=ACTIVE), for_each(copy())),
}
REGISTER = """CREATE PROCEDURE cfg.register @s VARCHAR(99), @t VARCHAR(99), @on BIT = 1 AS BEGIN
IF EXISTS (SELECT 1 FROM cfg.loads WHERE source = @s) UPDATE cfg.loads SET target = @t WHERE source = @s;
ELSE INSERT INTO cfg.loads (source, target, active) VALUES (@s, @t, @on);
END"""
TUPLES = [tuple(row.values()) for row in ROWS]
FILLERS = {
    "by position": {"a.sql": DDL + f"INSERT cfg.loads VALUES {VALUES}"},
    "defaults": {"t.sql": DDL, "a.sql": "INSERT [cfg].[loads] (source, target) VALUES (N'src.a', N'dw.x'), ('src.b', 'dw.y')"},
    "union": {"a.sql": "CREATE TABLE cfg.loads AS SELECT 'src.a' source, 'dw.x' target, 1 active UNION ALL SELECT 'src.b', 'dw.y', 1"},
    "merge": {
        "a.sql": f"""MERGE cfg.loads AS t USING (VALUES {VALUES}) AS s (id, source, target, active) ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET target = s.target
        WHEN NOT MATCHED THEN INSERT (id, source, target, active) VALUES (s.id, s.source, s.target, s.active);"""
    },
    "changed": {
        "a.sql": DDL + """INSERT INTO cfg.loads (source, target) VALUES ('src.a', 'old'), ('src.b', 'dw.y'), ('src.c', 'dw.z');
        UPDATE cfg.loads SET target = 'dw.x' WHERE id = 1; DELETE FROM cfg.loads WHERE source LIKE '%.c';"""
    },
    "registered": {
        "p.sql": REGISTER,
        "a.sql": "EXEC cfg.register 'src.a', 'dw.x'; EXEC cfg.register @t = 'dw.y', @s = 'src.b';\nEXEC cfg.register 'src.c', 'dw.z', 0",
    },
    "in a procedure": {"a.sql": f"CREATE PROCEDURE fill @run INT AS {SEED['seed.sql']}"},
    "view and join": {
        "a.sql": """INSERT INTO cfg.systems (id, prefix) VALUES (7, 'src'), (8, 'other');
        INSERT INTO cfg.items (system_id, name, target) VALUES ((SELECT id FROM cfg.systems WHERE prefix = 'src'), 'A', 'x');
        INSERT INTO cfg.items (system_id, name, target) VALUES (7, 'B', 'y');""",
        "v.sql": """CREATE VIEW cfg.loads AS SELECT CONCAT(s.prefix, '.', LOWER(i.name)) AS source, 'dw.' + i.target AS target,
        CASE WHEN s.id > 0 THEN 1 ELSE 0 END AS active, w.at FROM cfg.items i JOIN cfg.systems s ON s.id = i.system_id
        LEFT JOIN cfg.marks w ON w.name = i.name""",
    },
    "seed": {"seeds/loads.csv": CSV},
    "json": {"config/loads.json": {"tables": ROWS}},
    "yaml": {"config/loads.yml": "".join(f"- {json.dumps(row)}\n" for row in ROWS)},
    "frame": {"fill.py": f"name = 'cfg.loads'\nspark.createDataFrame({TUPLES}, {list(ROWS[0])}).write.saveAsTable(name)"},
    "sent": {"fill.py": f"for row in {TUPLES}:\n    spark.sql(f'INSERT INTO cfg.loads (id, source, target, active) VALUES {{row}}')"},
    "loaded": {"c/list.csv": CSV, "fill.py": "spark.read.csv('Files/list.csv', header=True).write.saveAsTable('cfg.loads')"},
}  # fmt: skip


@pytest.mark.parametrize("name", FILLERS)
def test_rows_are_found_however_the_input_holds_them(load, name):
    lineage = load(FILLERS[name] | READERS["pipeline"])
    assert copies(lineage) == PAIRS
    assert not [warning for warning in lineage.warnings() if warning.code == "unresolved-parameter"]


FRAME = "import pandas as pd\nt = pd.read_sql('SELECT * FROM cfg.loads', con)\nt = t[t['active'] == 1]\n"
SPARK = "from pyspark.sql import functions as F\nt = spark.table('cfg.loads').filter(F.col('active') == True)\n"
PICK = "SELECT @s = source, @t = target FROM cfg.loads WHERE active = 1"
FIRST = lookup(first=True, sqlReaderQuery=expression(f"{ACTIVE} AND id = @{{pipeline().parameters.id}}"))
FILTER = {"items": expression("@activity('Get').output.value"), "condition": expression("@equals(item().active, 1)")}
CALL = {"pipeline": {"referenceName": "child"}, "parameters": {"row": expression("@item()")}}
NOTEBOOK = {
    "notebookId": "one",
    "parameters": {key: {"value": expression(f"@item().{key}")} for key in ("source", "target")},
}
ONE = {"one.Notebook/notebook-content.py": "# Fabric notebook source\n\n# PARAMETERS CELL ********************\n\nsource = ''\n"
       "target = ''\n\n# CELL ********************\n\n" + COPY.format("source", "target")}  # fmt: skip
USES = READERS | {
    "unpacked": {"a.py": "for s, t in spark.sql('SELECT source, target FROM cfg.loads WHERE active').collect():\n    " + COPY.format("s", "t")},
    "as dicts": {"a.py": SPARK + "for r in [x.asDict() for x in t.collect()]:\n    " + COPY.format("r['source']", "r.get('target')")},
    "computed": {"a.py": SPARK + "for r in t.withColumn('n', F.concat(F.lit('src'), F.substring('source', 4, 9))).collect():\n    " + COPY.format("r.n", "r.target")},
    "joined": {"a.py": SPARK + "u = spark.table('cfg.loads').select('id', F.col('target').alias('o'))\nfor r in t.join(u, 'id').collect():\n    " + COPY.format("r.source", "r.o")},
    "to pandas": {"a.py": SPARK + "for _, r in t.toPandas().iterrows():\n    " + COPY.format("r['source']", "r.target")},
    "rdd": {"a.py": SPARK + "for s, o in t.rdd.map(lambda r: (r.source, r.target)).collect():\n    " + COPY.format("s", "o")},
    "first": {"a.py": SPARK + "r = t.where(F.col('id') == dbutils.widgets.get('n')).first()\n" + COPY.format("r.source", "r.target")},
    "two firsts": {"a.py": SPARK + "n = dbutils.widgets.get('n')\nq = lambda c: spark.sql(f\"SELECT {c} FROM cfg.loads WHERE active = 1 AND id = '{n}'\").collect()[0][0]\n" + COPY.format("q('source')", "q('target')")},
    "tuples": {"a.py": FRAME + "for r in t.itertuples():\n    " + COPY.format("r.source", "r.target")},
    "records": {"a.py": FRAME + "for r in t.to_dict('records'):\n    " + COPY.format("r['source']", "r['target']")},
    "zipped": {"a.py": FRAME + "for s, o in zip(t['source'], t['target'].tolist()):\n    " + COPY.format("s", "o")},
    "pandas file": {"x/l.csv": CSV, "a.py": "import pandas as pd\nfor _, r in pd.read_csv('x/l.csv').query('active == True').iterrows():\n    " + COPY.format("r.source", "r.target")},
    "exploded": {"x/l.json": {"all": ROWS[:2]}, "a.py": SPARK + "for r in spark.read.json('x/l.json').select(F.explode('all').alias('e')).select('e.*').collect():\n    " + COPY.format("r.source", "r.target")},
    "driver": {"a.py": "import pyodbc\nc = pyodbc.connect(x).cursor()\nc.execute('SELECT source, target FROM cfg.loads WHERE active = 1')\nfor s, t in c.fetchall():\n    c.execute(f'INSERT INTO {t} SELECT * FROM {s}')"},
    "notebook run": ONE | {"a.py": SPARK + "for r in t.collect():\n    notebookutils.notebook.run('one', 60, {'source': r.source, 'target': r.target})"},
    "select into": {"a.sql": f"CREATE PROCEDURE p @id INT AS BEGIN DECLARE @s SYSNAME, @t SYSNAME; {PICK} AND id = @id; {RUN} END"},
    "two selects": {"a.sql": f"""CREATE PROCEDURE p @id INT AS BEGIN DECLARE @t SYSNAME;
        DECLARE @s SYSNAME = (SELECT source FROM cfg.loads WHERE id = @id AND active = 1);
        SELECT @t = target FROM cfg.loads WHERE id = @id; {RUN} END"""},
    "work list": {"a.sql": f"""DECLARE @s SYSNAME, @t SYSNAME; SELECT source, target, 0 AS done INTO #w FROM cfg.loads WHERE active = 1;
        WHILE EXISTS (SELECT 1 FROM #w WHERE done = 0) BEGIN SELECT TOP 1 @s = source, @t = target FROM #w WHERE done = 0; {RUN};
        UPDATE #w SET done = 1 WHERE source = @s; END"""},
    "counter": {"a.sql": f"""DECLARE @s SYSNAME, @t SYSNAME, @i INT = 1; DECLARE @w TABLE (n INT IDENTITY, s SYSNAME, t SYSNAME);
        INSERT INTO @w VALUES ('src.a', 'dw.x'), ('src.b', 'dw.y');
        WHILE @i <= 2 BEGIN SELECT @s = s, @t = t FROM @w WHERE n = @i; {RUN}; SET @i = @i + 1; END"""},
    "one text": {"a.sql": """DECLARE @sql NVARCHAR(MAX) = N'';
        SELECT @sql += 'INSERT INTO ' + target + ' SELECT * FROM ' + source + ';' FROM cfg.loads WHERE active = 1; EXEC (@sql)"""},
    "aggregated": {"a.sql": """DECLARE @sql NVARCHAR(MAX);
        SELECT @sql = STRING_AGG(CONCAT('INSERT INTO ', target, ' SELECT * FROM ', source), ';') FROM cfg.loads WHERE active = 1;
        EXEC sp_executesql @sql"""},
    "decided by the row": {"a.sql": CURSOR.replace(" WHERE active = 1", "").replace(RUN, f"IF @s <> 'src.c' {RUN}")},
    "called": {"a.sql": CURSOR.replace(RUN, "EXEC one @s, @t"), "b.sql": f"CREATE PROCEDURE one @s SYSNAME, @t SYSNAME AS {RUN}"},
    "record": {"a.sql": """CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ DECLARE r RECORD; BEGIN
        FOR r IN SELECT * FROM cfg.loads WHERE active LOOP EXECUTE format('INSERT INTO %s SELECT * FROM %s', r.target, r.source); END LOOP; END $$"""},
    "first row": pipeline(FIRST, copy("activity('Get').output.firstRow"), parameters={"id": {"type": "int"}}),
    "filtered": pipeline(lookup(table="cfg.loads"), {"name": "On", "type": "Filter", "typeProperties": FILTER}, for_each(copy(), items="@activity('On').output.Value")),
    "procedure": {"p.sql": "CREATE PROCEDURE cfg.list @on BIT AS SELECT * FROM cfg.loads WHERE active = @on"}
    | pipeline(lookup(sqlReaderStoredProcedureName="[cfg].[list]", storedProcedureParameters={"on": {"value": 1}}), for_each(copy())),
    "child": pipeline(lookup(sqlReaderQuery=ACTIVE), for_each({"name": "Go", "type": "ExecutePipeline", "typeProperties": CALL}))
    | pipeline(copy("pipeline().parameters.row"), name="child", parameters={"row": {"type": "object"}}),
    "to a notebook": ONE | pipeline(lookup(sqlReaderQuery=ACTIVE), for_each({"name": "Go", "type": "TridentNotebook", "typeProperties": NOTEBOOK})),
}  # fmt: skip


@pytest.mark.parametrize("name", USES)
def test_each_row_gives_its_own_edges(load, name):
    lineage = load(SEED | USES[name])
    assert copies(lineage) == PAIRS
    if name not in ("called", "first row"):  # Each has a parameter that stays unknown.
        assert not [own for own in lineage.warnings() if own.code in ("unresolved-parameter", "dynamic-sql")]


@pytest.mark.parametrize("name", [*READERS, "to a notebook", "notebook run", "records", "record"])
def test_without_rows_the_gap_names_the_table_and_params_close_it(load, name):
    gaps = [gap for gap in load(USES[name]).gaps() if gap.code in ("unresolved-parameter", "dynamic-sql")]
    assert gaps
    assert all("params={'cfg.loads': rows}" in gap.remedy for gap in gaps)
    assert copies(load(USES[name], params={"cfg.loads": ROWS})) == PAIRS


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_rows_beats_those_of_the_input(load, make):
    lineage = load(SEED | READERS["cursor"], params={"Loads": make(ROWS[:1])})
    assert copies(lineage) == {("src.a", "dw.x")}


def test_lineage_yml_gives_rows(load):
    config = "params:\n  cfg.loads:\n    - {source: src.a, target: dw.x, active: true}\n"
    config += "    - {source: src.c, target: dw.z, active: false}\n"
    assert copies(load(READERS["notebook"] | {"lineage.yml": config})) == {("src.a", "dw.x")}


@pytest.mark.parametrize("name", READERS)
def test_rows_that_are_added_at_run_time_stay_a_gap(load, name):
    more = {"more.sql": "INSERT INTO cfg.loads (source, target, active) SELECT a, b, 1 FROM cfg.requests"}
    lineage = load(SEED | more | READERS[name])
    assert copies(lineage) >= PAIRS
    assert any("cfg.loads" in gap.remedy for gap in lineage.gaps())


def test_a_join_that_only_a_run_decides_pairs_no_rows(load):
    seed = "INSERT INTO cfg.a (k, source) VALUES (NEWID(), 'src.a'), (NEWID(), 'src.b');\n"
    seed += "INSERT INTO cfg.b (k, target) VALUES (NEWID(), 'dw.x'), (NEWID(), 'dw.y');"
    query = "SELECT source, target FROM cfg.a JOIN cfg.b ON a.k = b.k"
    lineage = load({"a.sql": seed} | pipeline(lookup(sqlReaderQuery=query), for_each(copy())))
    assert copies(lineage) == {("src.a", "${get.target}"), ("src.b", "${get.target}")}


@pytest.mark.parametrize("name", READERS)
def test_the_cache_follows_the_rows_and_holds_no_secret(load, name, tmp_path):
    seed = (
        "INSERT INTO cfg.loads (source, target, active, password, note) VALUES ('src.a', '{}', 1, 'hunter2x', 'aside9')"
    )
    assert copies(load({"seed.sql": seed.format("dw.x")} | READERS[name], cache=True)) == {("src.a", "dw.x")}
    assert copies(load({"seed.sql": seed.format("dw.y")}, cache=True)) == {("src.a", "dw.y")}
    lineage = load({}, cache=True, params={"cfg.loads": [{**ROWS[1], "password": "hunter3x", "note": "aside8"}]})
    assert copies(lineage) == {("src.b", "dw.y")}
    stored = b"".join(path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file())
    assert stored
    assert not any(word in stored for word in (b"hunter2x", b"hunter3x", b"aside8"))


def test_a_secret_of_a_row_is_never_pasted(load):
    rows = [{"source": "src.a", "target": "dw.x", "token": "hunter2x", "opts": '{"password": "hunter3x"}'}]
    code = "import json\nfor r in spark.table('cfg.loads').collect():\n"
    code += "    spark.sql(f\"CREATE TABLE {r.target} AS SELECT '{r.token}' a, '{json.loads(r.opts)['password']}' b, c FROM {r.source}\")"
    lineage = load({"loads.json": [*rows, *rows], "a.py": code})
    assert copies(lineage) == {("src.a", "dw.x")}
    assert "hunter" not in repr([lineage.nodes(), lineage.steps(), lineage.warnings()])


def test_ordinary_data_keeps_its_column_lineage_and_names_nothing(load):
    code = """import pandas as pd
from pyspark.sql.functions import lit
rate = spark.table('fx').first()['rate']
spark.table('orders').withColumn('r', lit(rate)).write.saveAsTable('priced')
sales = pd.read_csv('sales.csv')
for region in sales['region'].unique():
    sales[sales.region == region].to_csv(f'{region}.csv')
for name in pd.read_csv('pictures.csv')['id']:
    pd.read_csv(f'{name}.csv').to_csv('all.csv')
"""
    files = {"fx.sql": "INSERT INTO fx (rate) VALUES (7)", "sales.csv": "region,n\nnorth,1\n", "a.py": code + LOOP}
    files["pictures.csv"] = "id,n\nnorth,1\n"
    lineage = load(SEED | files)
    assert ("fx", "rate") in {(hop.node, hop.column) for hop in lineage.upstream("priced.r")}
    assert copies(lineage) >= PAIRS
    assert "north" not in repr(lineage.nodes())


def test_damaged_rows_and_queries_cost_only_themselves(load):
    chance, texts = (
        random.Random(19),
        [*(text for files in FILLERS.values() for text in files.items()), ("a.sql", CURSOR)],
    )
    for _ in range(15):
        name, text = chance.choice(texts)
        text = text if isinstance(text, str) else json.dumps(text)
        at = chance.randrange(len(text))
        damaged = (
            text[:at] + chance.choice(["", "(", "'", ",", " NULL ", "${x}", "*"]) + text[at + chance.randrange(9) :]
        )
        lineage = load({name: damaged} | READERS["pipeline"] | READERS["cursor"])
        assert "reader-failed" not in {warning.code for warning in lineage.warnings()}, damaged
