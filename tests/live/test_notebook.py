"""`from_notebook` and `%lineage`, in a real IPython shell and a real kernel."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbclient import NotebookClient
from traitlets.config import Config

import lineage_widget as lw
from lineage_widget.live.notebook import failures

START = "import pandas as pd\ndf = pd.read_csv('orders.csv')"
MARGIN = "df['margin'] = df.price - df.cost"
PRICE, COST = "file:orders.csv.price", "file:orders.csv.cost"


@pytest.fixture
def data(tmp_path, monkeypatch):
    (tmp_path / "orders.csv").write_text("id,price,cost,region\n1,918273,4,north\n2,7,5,south\n")
    (tmp_path / "old.csv").write_text("id,price,cost\n1,2,3\n")
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript("""
            CREATE TABLE deals (id, net, name); CREATE TABLE people (id, name, age);
            CREATE VIEW sales AS SELECT id, net * 2 AS gross FROM deals;
            INSERT INTO deals VALUES (1, 2, 'a'); INSERT INTO people VALUES (1, 'b', 3);
        """)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    return tmp_path


@pytest.fixture
def shell(data, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    sys.last_value = None
    InteractiveShell.clear_instance()
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"hist_file": ":memory:"}}))
    yield shell
    if isinstance(connection := shell.user_ns.get("con"), sqlite3.Connection):
        connection.close()
    shell.cleanup()
    InteractiveShell.clear_instance()


@pytest.fixture
def run(shell):
    def run(*cells, failing=0):
        errors = [result.error_in_exec or result.error_before_exec for result in map(stored, cells)]
        assert len(list(filter(None, errors))) == failing, errors
        return lw.from_notebook()

    def stored(cell):
        return shell.run_cell(cell, store_history=True)

    return run


def starts(lineage, x):
    return {f"{row.node}.{row.column}" for row in lineage.origins(x) if (row.role, row.end) == ("value", "source")}


def gaps(lineage, x):
    return [gap.code for gap in lineage.origins(x).gaps]


def frames(lineage):
    return {node.name: node for node in lineage.nodes() if node.kind == "frame"}


def test_a_frame_has_its_live_schema_and_leads_to_its_source(run, data):
    lineage = run(START, MARGIN, "top = df[df.margin > 0].groupby('region', as_index=False).margin.sum()", "top")
    assert {name: node.id for name, node in frames(lineage).items()} == {"df": "frame:df", "top": "frame:top"}
    assert [(column.name, column.type) for column in frames(lineage)["top"].columns][1:] == [("margin", "int64")]
    assert starts(lineage, "df.margin") == starts(lineage, "top.margin") == {PRICE, COST}
    assert {(edge.cell, edge.line) for edge in lineage.column_edges() if edge.target_column == "margin"} >= {(2, 1)}
    assert not lineage.gaps()
    lineage.save(data / "a-graph.json")
    assert not any(value in (data / "a-graph.json").read_text() for value in ("918273", "north"))
    loaded = lw.load(data / "a-graph.json")
    assert (loaded.nodes(), loaded.column_edges()) == (lineage.nodes(), lineage.column_edges())


def test_rows_that_are_typed_in_stay_out(run):
    typed = "a = pd.DataFrame({'mail': ['ada@example.org']})\nb = pd.DataFrame([('ada', 1)], columns=['who', 'n'])"
    lineage = run(START, typed)
    assert [row.end for row in lineage.origins("a.mail")] == ["constant"]
    assert not any(value in lineage.to_html() for value in ("ada@", "'ada'"))


def test_cells_count_in_the_order_that_they_ran(run):
    swap = "df = df.rename(columns={'price': 'cost', 'cost': 'price'})"
    assert starts(run(START, swap), "df.price") == {COST}
    assert starts(run(swap), "df.price") == {PRICE}
    assert starts(run("df = pd.read_csv('old.csv')"), "df.price") == {"file:old.csv.price"}
    assert frames(run("del df")) == {}


@pytest.mark.parametrize(
    "cell",
    [
        "df = pd.read_csv('missing.csv')",
        "df['price'] = df.cost + df.nope",
        "raise ValueError\ndf['price'] = df.cost",
        "\n\nx = 1 / 0; df = pd.read_csv('old.csv')",
        "df['price'] = df.cost\n)",
        "%%time\ndf['price'] = df.cost + nope",
        "%%nope\ndf",
        "def f():\n    return 1 / 0\nf()\ndf['price'] = df.cost\ndf",
    ],
)
def test_a_failed_cell_is_left_out(run, cell):
    lineage = run(START, cell, failing=1)
    assert starts(lineage, "df.price") == {PRICE}
    assert {node.id for node in lineage.nodes() if node.kind == "file"} == {"file:orders.csv"}
    assert not lineage.gaps()


def test_what_a_cell_changed_before_it_failed_is_a_gap_until_it_is_mended(run):
    lineage = run(START + "\nimport nope", START, "df['price'] = df.cost * 2\ndf['b'] = df.nope", failing=2)
    assert (starts(lineage, "df.price"), gaps(lineage, "df.price")) == (set(), ["failed-cell"])
    assert lineage.origins("df.cost").complete
    lineage = run("df['price'] = df.cost * 2\ndf['b'] = df.id")
    assert starts(lineage, "df.price") == {COST}
    assert not lineage.gaps()


@pytest.mark.parametrize("change", ["df = pd.read_csv('old.csv')", "df.insert(0, 'x', df.id)"])
def test_a_frame_that_a_failed_cell_replaced_is_a_gap(run, change):
    lineage = run(START, "kept = df.copy()", f"{change}\n1 / 0", failing=1)
    assert gaps(lineage, "df.price") == ["failed-cell"]
    assert lineage.origins("kept.price").complete


@pytest.fixture
def forgetful(monkeypatch):
    """As IPython was before release 9."""
    monkeypatch.setattr(failures, "_own_record", lambda shell: None)


def test_an_older_shell_is_watched(run, forgetful):
    run(START)
    lineage = run("df = pd.read_csv('missing.csv')", "df['price'] = nope", MARGIN, failing=2)
    assert starts(lineage, "df.margin") == {PRICE, COST}
    assert not lineage.gaps()


def test_an_older_shell_tells_only_of_its_last_failure_before_the_import(run, forgetful):
    lineage = run(START, "gone = pd.read_csv('missing.csv')", "df['price'] = nope", MARGIN, failing=2)
    assert starts(lineage, "df.margin") == {PRICE, COST}
    assert "file:missing.csv" not in {node.id for node in lineage.nodes()}
    assert gaps(lineage, "df.margin") == ["unknown-history"]
    assert run(START).origins("df.price").complete


def test_the_running_cell_counts_up_to_the_call(run, shell):
    run(START, f"import lineage_widget as lw\n{MARGIN}\nseen = lw.from_notebook()\ndf['margin'] = df.id")
    assert starts(shell.user_ns["seen"], "df.margin") == {PRICE, COST}
    assert starts(lw.from_notebook(), "df.margin") == {"file:orders.csv.id"}
    assert not lw.from_notebook().gaps()


def test_magics_and_own_modules(run, data, monkeypatch):
    monkeypatch.syspath_prepend(data)
    (data / "own_features.py").write_text("def double(frame):\n    return frame.assign(twice=frame.cost * 2)\n")
    (data / "more.py").write_text("import pandas as pd\nold = pd.read_csv('old.csv')\n")
    lineage = run(
        "import pandas as pd\nstale = pd.read_csv('old.csv').to_csv('stale.csv')",
        "%reset -f",
        f"%%time\n{START}",
        f"%time {MARGIN}",
        "df.head?",
        "cd .",
        "%run more.py",
        ">>> from own_features import double\n>>> wide = double(df)",
    )
    sys.modules.pop("own_features")
    assert starts(lineage, "wide.margin") == {PRICE, COST}
    assert starts(lineage, "wide.twice") == {COST}
    assert starts(lineage, "old.cost") == {"file:old.csv.cost"}
    assert "file:stale.csv" not in {node.id for node in lineage.nodes()}
    assert not lineage.gaps()


def test_what_the_code_does_not_explain_is_a_gap(run, shell):
    run(START)
    shell.user_ns["other"] = shell.user_ns["df"].copy()
    shell.user_ns["df"]["added"] = 1
    lineage = lw.from_notebook()
    assert gaps(lineage, "other.price") == gaps(lineage, "df.added") == ["unexplained-frame"]
    assert "'added'" in lineage.origins("df.added").gaps[0].message
    assert not lineage.upstream("df.added")
    assert lineage.origins("df.price").complete


def test_live_columns_settle_unknown_ones_and_the_catalog_leads_further(run, shell):
    lineage = run(
        "import pandas as pd, sqlite3\ncon = sqlite3.connect('shop.db')",
        "deals = pd.read_sql('SELECT * FROM deals', con)\npeople = pd.read_sql('SELECT * FROM people', con)",
        "both = deals.merge(people, on='id')\nsales = pd.read_sql('SELECT * FROM sales', con)",
    )
    expected = {"age": "people.age", "net": "deals.net", "name_x": "deals.name", "name_y": "people.name"}
    assert {name: starts(lineage, f"both.{name}").pop() for name in expected} == expected
    assert not lineage.gaps()
    shell.user_ns["sales"]["added"] = 1
    whole = lw.from_notebook() | lw.from_database(shell.user_ns["con"])
    assert starts(whole, "frame:sales.gross") == {"deals.net"}
    assert gaps(whole, "frame:sales.added") == ["unexplained-frame"]
    assert not whole.upstream("frame:sales.added")


def test_columns_whose_names_come_from_the_data(run):
    lineage = run(START, "wide = pd.get_dummies(df, columns=['region'])\ng = df.groupby('id').agg({'cost': ['min']})")
    assert starts(lineage, "wide.region_north") == {"file:orders.csv.region"}
    assert starts(lineage, "g.cost_min") == {COST}
    assert not lineage.gaps()


def test_other_libraries_and_no_computation(run, data):
    os.mkfifo(data / "pipe.csv")  # Whatever opens it waits for ever.
    lineage = run(
        "import duckdb, polars as pl",
        "eager = pl.read_csv('orders.csv')\nlazy = pl.scan_csv('pipe.csv')",
        "rel = duckdb.sql('SELECT price - cost AS margin FROM read_csv(\\'orders.csv\\')')",
    )
    assert [(column.name, column.type) for column in frames(lineage)["eager"].columns][1:2] == [("price", "Int64")]
    assert starts(lineage, "eager.price") == {PRICE}
    assert starts(lineage, "lazy.cost") == {"file:pipe.csv.cost"}
    assert [(column.name, column.type) for column in frames(lineage)["rel"].columns] == [("margin", "BIGINT")]
    assert starts(lineage, "rel.margin") == {PRICE, COST}


def test_a_live_value_settles_a_name_only_where_that_is_sure(run, data, monkeypatch):
    for name, value in {"STEM": "old", "OTHER": "orders", "API_TOKEN": "orders", "WHO": "lovelace"}.items():
        monkeypatch.setenv(name, value)
    lineage = run(
        "import os, pandas as pd",
        "stem = os.environ['STEM']\na = pd.read_csv(f'{stem}.csv')",
        "picked = os.environ.get('OTHER', 'old')\nb = pd.read_csv(picked + '.csv')",
        "twice = os.environ['STEM']\nc = pd.read_csv(f'{twice}.csv')\ntwice = os.environ['OTHER']",
        "t = os.environ['API_TOKEN']\nd = pd.read_csv(f'{t}.csv')",
        "who = os.environ['WHO']\ne = b[b.region == who]",
    )
    assert (starts(lineage, "a.price"), starts(lineage, "b.price")) == ({"file:old.csv.price"}, {PRICE})
    assert (gaps(lineage, "c.price"), gaps(lineage, "d.price")) == (["unresolved-parameter"], ["hidden-name"])
    assert "lovelace" not in lineage.to_html()


def test_the_magic(run, shell):
    run("%load_ext lineage_widget", START, MARGIN, "X = df[['price']]\nx = df[['cost']]")
    for line, selected in {"df": "frame:df", "df.margin": "frame:df.margin", "df['id']": "frame:df.id"}.items():
        assert shell.run_cell(f"%lineage {line}", store_history=True).result.selected == selected
    assert shell.run_cell("%lineage x.cost", store_history=True).result.selected == "frame:x#2.cost"
    assert "Closest: frame:df.margin" in str(shell.run_cell("%lineage df.margn", store_history=True).error_in_exec)
    assert not run("%%lineage\nCREATE VIEW v AS SELECT a FROM t").gaps()


@pytest.mark.parametrize("question", ["%lineage df.margn", "lw.from_notebook().origins('df.margn')"])
def test_a_mistyped_question_costs_its_cell_nothing(run, question):
    setup = f"import lineage_widget as lw\n%load_ext lineage_widget\n{START}"
    lineage = run(setup, f"{MARGIN}\n{question}\ndf['margin'] = df.id", failing=1)
    assert starts(lineage, "df.margin") == {PRICE, COST}
    assert not lineage.gaps()


def test_a_host_without_history(shell):
    shell.run_cell(START)
    with pytest.raises(lw.LineageError, match=r"keeps no history.*lw\.load"):
        lw.from_notebook()


def test_in_a_real_kernel(data):
    last = "import json, lineage_widget as lw\nrows = lw.from_notebook().origins('df.margin')\n"
    last += "print(json.dumps(sorted(row.column for row in rows)))"
    texts = [START, "df = pd.read_csv('missing.csv')", MARGIN, last, "%load_ext lineage_widget", "%lineage df.margin"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, texts)))
    NotebookClient(notebook, timeout=120, allow_errors=True, store_widget_state=False).execute(cwd=data)
    assert json.loads(notebook.cells[3].outputs[0].text) == ["cost", "price"]
    assert any("application/vnd.jupyter.widget-view+json" in output.data for output in notebook.cells[-1].outputs)


@pytest.mark.slow
@pytest.mark.parametrize("with_pandas_api", [False, True])
def test_spark_frames_start_no_job_and_meet_the_catalog(with_pandas_api, run, shell, data):
    from tests.live.local_spark import local_spark

    if with_pandas_api:  # It imports with only some versions of pandas.
        pytest.importorskip("pyspark.pandas", exc_type=ImportError)
    with local_spark(data, **{"spark.sql.ansi.enabled": "false"}) as (spark, connect):
        spark.sql("CREATE TABLE orders (id INT, net DOUBLE) USING parquet")
        spark.sql("CREATE VIEW sales AS SELECT id, net * 2 AS gross FROM orders")
        shell.user_ns.update(spark=spark)
        run(
            "from pyspark.sql import functions as F",
            "df = spark.table('sales').withColumn('half', F.col('gross') / 2)",
            *["on_spark = df.pandas_api()"] * with_pandas_api,
        )
        shell.user_ns["remote"] = connect.table("sales")
        jobs = spark.sparkContext.statusTracker().getJobIdsForGroup
        before, notebook = jobs(), lw.from_notebook()
        assert jobs() == before
        lineage = notebook | lw.from_spark(spark)
    schemas = {name: [(own.name, own.type) for own in node.columns] for name, node in frames(notebook).items()}
    assert schemas == {
        "df": [("id", "int"), ("gross", "double"), ("half", "double")],
        "remote": [],
    } | ({"on_spark": [("id", "int32"), ("gross", "float64"), ("half", "float64")]} if with_pandas_api else {})
    for column in ("df.half", *["on_spark.half"] * with_pandas_api):
        assert [(hop.node, hop.column) for hop in lineage.upstream(column)][-1] == ("default.orders", "net")
