"""`from_database` on a real PostgreSQL."""

import re

import pytest
import sqlalchemy

import lineage_widget as lw
from tests.live.local_postgres import PASSWORD, running_postgres

pytestmark = pytest.mark.slow

SCHEMA = """
CREATE SCHEMA sales; CREATE SCHEMA "Old Books";
CREATE TABLE customers (id int PRIMARY KEY, email text, home point);
CREATE TABLE "Customers" (id int, fax text);
COMMENT ON TABLE customers IS 'Who buys'; COMMENT ON COLUMN customers.email IS 'Personal';
CREATE TABLE rates (currency text, rate numeric);
CREATE TABLE sales.orders (id int, customer int, day date, net numeric, gross numeric GENERATED ALWAYS AS (net * 1.2) STORED)
    PARTITION BY RANGE (day);
CREATE TABLE sales.orders_2026 PARTITION OF sales.orders FOR VALUES FROM ('2026-01-01') TO ('2027-01-01');
CREATE TABLE sales.customers (id int, email text);
CREATE TABLE sales.totals (customer int, total numeric);
CREATE TABLE audit (email text, at timestamp DEFAULT now());
CREATE TABLE audit_old (reason text) INHERITS (audit);
CREATE FUNCTION in_euro(amount numeric) RETURNS numeric LANGUAGE sql AS $$ SELECT amount * max(rate) FROM rates $$;
CREATE VIEW sales.report AS
    SELECT c.email, in_euro(o.gross) AS euro FROM sales.orders o JOIN customers c ON c.id = o.customer;
CREATE VIEW "Old Books"."Fax List" AS SELECT fax FROM "Customers";
CREATE MATERIALIZED VIEW sales.recent AS SELECT id, net FROM sales.orders_2026;
CREATE FUNCTION sales.big(least_net numeric) RETURNS TABLE (id int, amount numeric) LANGUAGE sql
    AS $$ SELECT id, net FROM sales.orders WHERE net > least_net $$;
CREATE VIEW biggest AS SELECT amount FROM sales.big(100);
CREATE PROCEDURE sales.sum_up() LANGUAGE plpgsql SET search_path = sales, public AS $$
    BEGIN INSERT INTO totals SELECT customer, sum(net) FROM orders GROUP BY 1; END $$;
CREATE PROCEDURE sales.copy_customers() LANGUAGE sql BEGIN ATOMIC INSERT INTO sales.customers SELECT id, email FROM customers; END;
CREATE FUNCTION log_email() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN INSERT INTO audit (email) VALUES (NEW.email); RETURN NEW; END $$;
CREATE TRIGGER logged AFTER INSERT ON customers FOR EACH ROW EXECUTE FUNCTION log_email();
CREATE VIEW mailing AS SELECT email FROM sales.report;
INSERT INTO customers VALUES (1, 'ada@example.org');
CREATE ROLE guest LOGIN PASSWORD 'tr0ub4dor-horse';
REVOKE EXECUTE ON FUNCTION pg_get_viewdef(oid), pg_get_viewdef(oid, boolean) FROM PUBLIC;
"""


@pytest.fixture(scope="module")
def server():
    with running_postgres() as (port, log):
        engines = {
            user: sqlalchemy.create_engine(f"postgresql+psycopg://{user}:{PASSWORD}@127.0.0.1:{port}/postgres")
            for user in ("owner", "guest")
        }
        with engines["owner"].begin() as connection:
            connection.exec_driver_sql(SCHEMA)
        yield engines, log
        for engine in engines.values():
            engine.dispose()


@pytest.fixture(scope="module")
def lineage(server):
    return lw.from_database(server[0]["owner"])


def starts(lineage, x):
    return {f"{row.node}.{row.column}" for row in lineage.origins(x) if row.role == "value"}


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("sales.report.email", {"public.customers.email"}),
        ("sales.report.euro", {"sales.orders.net", "public.rates.rate"}),
        ("sales.recent.net", {"sales.orders.net"}),
        ("biggest.amount", {"sales.orders.net"}),
        ("sales.totals.total", {"sales.orders.net"}),
        ("sales.customers.email", {"public.customers.email"}),
        ("audit.email", {"public.customers.email", "public.audit_old.email"}),
        ("old books.fax list.fax", {'public."Customers".fax'}),
    ],
)
def test_origins(lineage, column, expected):
    assert starts(lineage, column) == expected


def test_facts(lineage):
    nodes = {node.id: node for node in lineage.nodes()}
    customers = nodes["public.customers"]
    assert [(own.name, own.type, own.primary_key, own.description) for own in customers.columns[:2]] == [
        ("id", "INTEGER", True, None),
        ("email", "TEXT", False, "Personal"),
    ]
    assert customers.description == "Who buys"
    assert nodes["sales.orders"].properties == {"partitioned_by": "RANGE (day)", "partitions": ["orders_2026"]}
    assert "sales.orders_2026" not in nodes
    assert nodes["sales.recent"].properties == {"type": "materialized view"}
    assert not lineage.gaps()


def test_only_catalog_queries_are_sent(server, tmp_path):
    engines, log = server
    before = len(log.read_text())
    lw.from_database(engines["owner"]).save(tmp_path / "a-graph.json")
    sent = re.findall(r"LOG:  (?:statement|execute [^:]*): (.*(?:\n\t.*)*)", log.read_text()[before:])
    assert len(sent) > 10
    assert {statement.split()[0] for statement in sent} <= {"SELECT", "BEGIN", "ROLLBACK", "DEALLOCATE"}
    tables = re.findall(r"\b(?:FROM|JOIN)\s+([a-z_][\w.]*)", " ".join(sent))
    assert {table for table in tables if not table.startswith("pg_")} == set()
    saved = (tmp_path / "a-graph.json").read_text()
    assert not any(secret in saved for secret in (PASSWORD, "127.0.0.1", "ada@"))


def test_a_view_that_may_not_be_read_is_a_gap_and_the_transaction_goes_on(server):
    with server[0]["guest"].connect() as connection:
        connection.exec_driver_sql("CREATE TEMP TABLE mine AS SELECT 1 AS n")
        lineage = lw.from_database(connection)
        assert connection.exec_driver_sql("SELECT n FROM mine").scalar() == 1
        connection.rollback()
        assert connection.exec_driver_sql("SELECT to_regclass('mine')").scalar() is None
    assert [gap.code for gap in lineage.origins("sales.report.email").gaps] == ["missing-permission"]
    assert lineage.origins("sales.totals.total").complete
    mended = lineage | lw.from_sql("CREATE VIEW sales.report AS SELECT email, 1 AS euro FROM customers")
    assert mended.origins("sales.report.email").complete


@pytest.mark.parametrize("level", ["READ COMMITTED", "AUTOCOMMIT"])
def test_an_idle_connection_stays_idle(server, level):
    with server[0]["owner"].connect().execution_options(isolation_level=level) as connection:
        lw.from_database(connection, schemas="public")
        assert not connection.in_transaction()
        connection.exec_driver_sql("SELECT 1")
        assert starts(lw.from_database(connection, schemas="sales"), "recent.net") == {"sales.orders.net"}


def test_a_view_in_a_schema_that_is_left_out_is_a_gap(server):
    public, sales = (lw.from_database(server[0]["owner"], schemas=name) for name in ("public", "sales"))
    assert [gap.code for gap in public.origins("mailing.email").gaps] == ["outside-focus"]
    assert sales.origins("report.email").complete
    assert (public | sales).origins("mailing.email").complete


def test_code_meets_the_catalog(lineage, tmp_path):
    (tmp_path / "job.py").write_text(
        "import pandas as pd, sqlalchemy\n"
        "engine = sqlalchemy.create_engine('postgresql://host/postgres')\n"
        "pd.read_sql('SELECT * FROM mailing', engine).to_csv('out.csv')\n"
    )
    (tmp_path / "load.sql").write_text(
        "CREATE TABLE customers (id int, email text); INSERT INTO customers (email) SELECT mail FROM crm.people"
    )
    assert starts(lineage | lw.load(tmp_path, cache=False), "out.csv.email") == {"crm.people.mail"}


def test_a_wrong_password_is_not_repeated(server):
    engine = sqlalchemy.create_engine(server[0]["owner"].url.set(password="hunter2-wrong"))
    with pytest.raises(lw.LineageError, match="authentication failed") as raised:
        lw.from_database(engine)
    assert "hunter2" not in str(raised.value)
