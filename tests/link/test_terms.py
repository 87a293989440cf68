"""Terms in lineage.yml, and the demo's answers as its source files give them."""

import pytest

import lineage_widget as lw

SQL = """CREATE TABLE orders (id INT, amount INT, tax INT);
CREATE TABLE sales AS SELECT amount, tax FROM orders;
SELECT amount FROM sales;
SELECT tax FROM sales;"""


@pytest.fixture(scope="module")
def demo():
    return lw.demo()


def test_a_where_column_reaches_exactly_the_reports_below_it(demo):
    def reports(column):
        hits = [hit for hit in demo.impact(column) if hit.kind in ("query", "model-object", "dashboard")]
        assert {hit.effect for hit in hits} == {"rows"}
        return {hit.node for hit in hits}

    # fct_sales keeps paid orders. The three reports and each model's sales stand on it; the dimensions do not.
    assert reports("silver.dbo.orders.status") == {
        "query:board_revenue.sql#1",
        "query:loyal_customers.sql#1",
        "model.Sales",
        "model:Shop.Purchases",
        "dashboard:Margins",
    }
    assert not demo.downstream("silver.dbo.orders.status")
    # Only the list of loyal customers filters by segment.
    assert reports("customer_value.segment") == {"query:loyal_customers.sql#1"}


def test_a_hashed_address_is_masked_and_a_copied_one_raw(demo):
    found = {
        f"{row.node}.{row.column}": row.exposure for row in demo.tagged("pii") if row.origin == "shop.customers.email"
    }
    assert found == {
        "shop.customers.email": "raw",
        "bronze.dbo.customers.email": "raw",
        "silver.dbo.customers.email": "raw",
        "gold.dbo.dim_customer.email": "raw",
        "query:loyal_customers.sql#1.email": "raw",
        "gold.dbo.dim_customer.email_hash": "masked",
        "customer_value.email_hash": "masked",
    }


def test_an_unused_term_is_a_gap(demo):
    terms = [node.id for node in demo.nodes() if node.kind == "term"]
    unused = [term for term in terms if "missing_definition" in {gap.code for gap in demo.business_360(term).gaps}]
    assert (len(terms), unused) == (3, ["term:Churn"])
    answer = demo.business_360("Net Revenue")
    assert (answer.domain, answer.owner, list(answer.gaps)) == ("finance", "treasury", [])
    assert [row.node for row in answer.consumers] == ["query:board_revenue.sql#1"]


def test_a_term_on_a_column_follows_that_column_alone(folder):
    lineage = lw.load(
        folder({"a.sql": SQL, "lineage.yml": "terms:\n  Amount: sales.amount\n  Sales: [sales]\n  Idle:"})
    )
    assert [(hit.node, hit.column) for hit in lineage.impact("term:Amount")] == [("sales", "amount"), ("query:a.sql#1", "amount")]  # fmt: skip
    assert [(row.node, row.columns) for row in lineage.business("Amount").backing] == [("sales", ("amount",)), ("orders", ("amount",))]  # fmt: skip
    assert {row.node for row in lineage.business_360("term:Sales").consumers} == {"query:a.sql#1", "query:a.sql#2"}
    assert lineage.business("sales.tax").terms == ("term:Sales",)


def test_a_term_is_no_source_of_data(folder):
    root = folder({"a.sql": SQL})
    plain, defined = lw.load(root), lw.load(root, config={"terms": {"Order": "orders"}})
    assert defined.trust_chain("sales.amount") == plain.trust_chain("sales.amount")
    assert defined.rollup() == plain.rollup()
    assert defined.info("orders").layer == "source"
    assert ("orders" in defined.summary().roots, defined.summary().known_origin) == (True, 1)


def test_a_block_may_name_a_term_of_lineage_yml(folder):
    lineage = lw.load(
        folder({"a.dql": 'block "B" { terms = ["order"] }', "lineage.yml": "terms: {Order: {owner: ann}}"})
    )
    assert ([(edge.source, edge.target) for edge in lineage.edges()], list(lineage.warnings())) == ([("term:Order", "block:B")], [])  # fmt: skip


def test_mistakes_are_named(folder):
    with pytest.raises(lw.LineageError, match=r"line 3: unknown key 'difines'. Did you mean 'defines'\?"):
        lw.load(folder({"a.sql": SQL, "lineage.yml": "terms:\n  A:\n    difines: sales"}))
    with pytest.raises(lw.LineageError, match=r"line 1: unknown key 'term'. Did you mean 'terms'\?"):
        lw.load(folder({"lineage.yml": "term: {}"}))
    (warning,) = lw.load(folder({"lineage.yml": "terms:\n  A:\n    defines: sales.amuont"})).warnings()
    assert (warning.code, warning.line, "sales.amount" in warning.message) == ("unused-rule", 3, True)


def test_the_tag_certified_is_a_status(demo):
    statuses = {row.node: row.status for row in demo.trust_chain("revenue_by_month.revenue") if row.status}
    assert statuses == {"gold.dbo.fct_sales": "certified"}
