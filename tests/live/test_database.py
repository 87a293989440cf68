"""`from_database` on SQLite and DuckDB, their files, and the inspector's general route."""

import sqlite3
from contextlib import closing

import duckdb
import pytest
import sqlalchemy

import lineage_widget as lw

SHOP = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, net INT, status TEXT, gross INT GENERATED ALWAYS AS (net * 2));
CREATE VIEW paid AS SELECT * FROM orders WHERE status = 'paid';
CREATE VIEW totals AS SELECT sum(gross), count(id) AS n FROM paid;
INSERT INTO orders (id, net, status) VALUES (1, 987654321, 'paid');
"""


def starts(lineage, x):
    return {f"{row.node}.{row.column}" for row in lineage.origins(x) if (row.role, row.end) == ("value", "source")}


def make_sqlite(path, script=SHOP):
    connection = sqlite3.connect(path)
    connection.executescript(script)
    return connection


def make_duckdb(path, script=SHOP):
    connection = duckdb.connect(str(path))
    connection.execute(script)
    return connection


@pytest.fixture
def sqlite():
    with closing(make_sqlite(":memory:")) as connection:
        yield connection


@pytest.mark.parametrize("make", [make_sqlite, make_duckdb])
def test_tables_and_views(make):
    with closing(make(":memory:")) as connection:
        lineage = lw.from_database(connection)
    nodes = {node.id: node for node in lineage.nodes()}
    assert {id: node.kind for id, node in nodes.items()} == {"orders": "table", "paid": "view", "totals": "view"}
    assert [(own.name, own.primary_key, own.generated) for own in nodes["orders"].columns] == [
        ("id", True, False), ("net", False, False), ("status", False, False), ("gross", False, True),
    ]  # fmt: skip
    assert [column.name for column in nodes["totals"].columns] == ["sum(gross)", "n"]
    assert starts(lineage, "totals.sum(gross)") == {"orders.net"}
    assert not lineage.gaps()


def test_sqlite_triggers_and_attached_databases(sqlite):
    sqlite.executescript("""
        CREATE TABLE audit (was, now);
        CREATE TRIGGER logged AFTER UPDATE ON orders BEGIN INSERT INTO audit VALUES (old.status, new.net); END;
        CREATE VIRTUAL TABLE notes USING fts5(body);
        ATTACH ':memory:' AS old; CREATE TABLE old.orders (id); CREATE VIEW old.ids AS SELECT old.orders.id FROM orders;
    """)
    lineage = lw.from_database(sqlite)
    assert starts(lineage, "audit.now") == {"orders.net"}
    assert starts(lineage, "old.ids.id") == {"old.orders.id"}
    assert [node.id for node in lineage.nodes() if "notes" in node.id] == ["notes"]
    assert [node.id for node in lw.from_database(sqlite, schemas="OLD").nodes()] == ["old.ids", "old.orders"]


def test_sqlite_is_only_asked_for_its_catalog(sqlite):
    sqlite.row_factory, sqlite.text_factory = lambda cursor, row: {"row": row}, bytes
    sqlite.execute("INSERT INTO orders (id) VALUES (2)")
    sent = []
    sqlite.set_trace_callback(sent.append)
    assert len(lw.from_database(sqlite).nodes()) == 3
    assert sent
    assert all(statement.startswith("PRAGMA") or ".sqlite_master" in statement for statement in sent)
    assert sqlite.in_transaction


def test_a_broken_view_keeps_its_query_and_is_a_gap(sqlite):
    sqlite.execute("CREATE VIEW stale AS SELECT a FROM dropped")
    lineage = lw.from_database(sqlite)
    assert starts(lineage, "stale.a") == {"dropped.a"}
    assert [gap.code for gap in lineage.origins("stale.a").gaps] == ["unreadable-table"]
    assert lineage.origins("totals.n").complete


def test_duckdb_schemas_macros_and_files(tmp_path):
    (tmp_path / "fx.csv").write_text("rate\n1\n")
    connection = make_duckdb(
        ":memory:",
        f"""{SHOP}
        CREATE SCHEMA mart; CREATE TABLE mart.paid (net INT); COMMENT ON COLUMN mart.paid.net IS 'Before tax';
        CREATE VIEW fx AS SELECT * FROM read_csv('{tmp_path}/fx.csv');
        CREATE MACRO in_euro(amount) AS amount * (SELECT max(rate) FROM fx);
        CREATE MACRO "over"(least_net) AS TABLE SELECT id, net FROM orders WHERE net > least_net;
        CREATE VIEW mart.near AS SELECT net FROM paid;
        CREATE VIEW mart.far AS SELECT in_euro(net) AS euro FROM "over"(5);
        ATTACH ':memory:' AS crm; CREATE TABLE crm.people (mail TEXT); CREATE VIEW mails AS FROM crm.people;
        """,
    )
    connection.execute("BEGIN; INSERT INTO orders (id) VALUES (2)")
    connection.execute("SELECT id FROM orders ORDER BY id")
    lineage = lw.from_database(connection)
    assert connection.fetchall() == [(1,), (2,)]
    connection.rollback()
    assert starts(lineage, "mart.near.net") == {"mart.paid.net"}
    assert starts(lineage, "mart.far.euro") == {"orders.net", f"file:{tmp_path}/fx.csv.rate"}
    assert starts(lineage, "mails.mail") == {"crm.main.people.mail"}
    assert not lineage.gaps()
    mart = lw.from_database(connection, schemas=["mart"])
    assert [(gap.code, "feeds fx" in gap.message) for gap in mart.gaps()] == [("outside-focus", True)]


@pytest.mark.parametrize("pool", [sqlalchemy.pool.StaticPool, sqlalchemy.pool.SingletonThreadPool])
def test_sqlalchemy_keeps_the_open_transaction(pool):
    engine = sqlalchemy.create_engine("sqlite://", poolclass=pool)
    with engine.connect() as connection:
        connection.connection.executescript(SHOP)
        connection.exec_driver_sql("INSERT INTO orders (id) VALUES (2)")
        for given in (engine, connection):
            assert starts(lw.from_database(given), "paid.gross") == {"orders.net"}
        assert connection.exec_driver_sql("SELECT count(*) FROM orders").scalar() == 2
    engine.dispose()


def test_a_make_that_only_the_inspector_knows(tmp_path):
    make_sqlite(tmp_path / "shop").close()
    engine = sqlalchemy.create_engine("sqlite://", creator=lambda: sqlite3.connect(tmp_path / "shop"))
    engine.dialect.name = "other"
    lineage = lw.from_database(engine)
    engine.dispose()
    assert [(hop.node, hop.column) for hop in lineage.upstream("paid.gross")][-1] == ("main.orders", "net")
    assert [(gap.code, "routines" in gap.message) for gap in lineage.gaps()] == [("unreadable-catalog", True)]


@pytest.mark.parametrize(
    ("make", "name"),
    [(make_sqlite, "shop.sqlite"), (make_sqlite, "shop.db"), (make_duckdb, "shop.duckdb"), (make_duckdb, "shop.db")],
)
def test_a_named_file_is_read_and_left_as_it_was(tmp_path, make, name):
    make(tmp_path / name, "PRAGMA journal_mode = WAL;" * (make is make_sqlite) + SHOP).close()
    (tmp_path / "lineage.yml").write_text("tags:\n  money: [orders.net]\n")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    lineage = lw.load(tmp_path / name)
    assert starts(lineage, "paid.gross") == {"orders.net"}
    assert "totals" in {row.node for row in lineage.tagged("money")}
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
    with pytest.raises(lw.LineageError, match="no lineage"):
        lw.load(tmp_path)


@pytest.mark.parametrize("name", ["junk.db", "junk.sqlite", "junk.duckdb"])
def test_a_file_that_is_no_database(tmp_path, name):
    (tmp_path / name).write_bytes(b"junk" * 5000)
    with pytest.raises(lw.LineageError, match=rf"{name}: It cannot be opened as a database"):
        lw.load(tmp_path / name)


@pytest.mark.parametrize("spelt", ["orders", "main.orders", "shop.orders", "shop.main.orders"])
def test_code_meets_the_catalog(tmp_path, spelt):
    make_duckdb(tmp_path / "shop.duckdb").close()
    database = lw.load(tmp_path / "shop.duckdb")
    fill = f"INSERT INTO {spelt} (net) SELECT price FROM crm.deals;"
    for code in (lw.from_sql(fill), lw.from_sql(f"CREATE TABLE {spelt} (id INT, net INT); {fill}")):
        for lineage in (database | code, code | database):
            assert starts(lineage, "paid.gross") == {"crm.deals.price"}
            assert len(lineage.nodes()) == 4


def test_two_databases_keep_their_namesakes_apart(tmp_path):
    make_sqlite(tmp_path / "eu.db").close()
    make_sqlite(tmp_path / "us.db", "CREATE TABLE orders (net); CREATE VIEW own AS SELECT net FROM orders").close()
    lineage = lw.load(tmp_path / "eu.db", tmp_path / "us.db")
    assert starts(lineage, "paid.net") == {"eu.orders.net"}
    assert starts(lineage, "own.net") == {"us.orders.net"}
    assert [gap.code for gap in (lineage | lw.from_sql("CREATE VIEW v AS SELECT net FROM orders")).gaps()] == [
        "ambiguous-name"
    ]


def test_a_secret_in_a_view_stays_out(sqlite, tmp_path):
    sqlite.execute("CREATE VIEW login AS SELECT id, 'hunter2-horse' AS password FROM orders")
    lw.from_database(sqlite).save(tmp_path / "a-graph.json")
    assert not any(text in (tmp_path / "a-graph.json").read_text() for text in ("hunter2", "987654321"))


def test_mistakes_in_the_call(sqlite):
    with pytest.raises(lw.LineageError, match="create_engine") as raised:
        lw.from_database("postgresql://me:hunter2@localhost/shop")
    assert "hunter2" not in str(raised.value)
    with pytest.raises(lw.LineageError, match=r"No schema 'mart'\. The database has: main"):
        lw.from_database(sqlite, schemas="mart")
    with pytest.raises(lw.LineageError, match="schemas takes"):
        lw.from_database(sqlite, schemas=[])
    sqlite.close()
    with pytest.raises(lw.LineageError, match="closed database"):
        lw.from_database(sqlite)
