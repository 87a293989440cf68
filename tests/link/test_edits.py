import pickle
import random

import pytest

import lineage_widget as lw
from tests.exchange.facts import codes, columns, edges, ids, node

SQL = """
CREATE TABLE orders (id INT, cents INT, status TEXT, customer INT);
CREATE TABLE customers (id INT, name TEXT);
CREATE VIEW stg_orders AS SELECT id, cents / 100 AS amount, customer FROM orders WHERE status = 'paid';
CREATE VIEW stg_customers AS SELECT id, name FROM customers;
CREATE TABLE sales AS SELECT o.id, o.amount, c.name AS who FROM stg_orders o JOIN stg_customers c ON c.id = o.customer;
"""
EDITS = """edits:
  remove:
    - [customers, stg_customers]
  add:
    - [sales, "dashboard:Board"]
    - {from: orders.status, to: sales.who}
  hide: [stg_orders]
  nodes:
    sales: {label: Sales, tags: [core]}
"""


@pytest.fixture(scope="module")
def base():
    return lw.from_sql(SQL)


def evidence(lineage, source, target):
    return [edge.evidence for edge in lineage.edges() if (edge.source, edge.target) == (source, target)]


def test_added_edges_say_that_they_are_manual(base):
    edited = base.edit(
        add=[("sales", "dashboard:Board"), ("Customers.Name", "sales.who"), ("table:crm.people", "customers")]
    )
    assert evidence(edited, "sales", "dashboard:Board") == evidence(edited, "customers", "sales") == ["manual edit"]
    assert columns(edited)["customers.name", "sales.who"] == "unknown"
    assert "dashboard:Board" in [hit.node for hit in edited.impact("orders.cents")]
    assert (node(edited, "dashboard:Board").layer, node(edited, "crm.people").kind) == ("consumer", "table")
    assert "dashboard:Board" not in ids(base)


def test_removing(base):
    tables = base.edit(remove=[("stg_customers", "sales")])
    assert edges(tables) == edges(base) - {("stg_customers", "sales")}
    assert list(tables.upstream("sales.who")) == list(tables.impact("stg_customers.id")) == []
    column = base.edit(remove=[("stg_orders.amount", "sales.amount")])
    assert (edges(column), columns(base).keys() - columns(column).keys()) == (
        edges(base),
        {("stg_orders.amount", "sales.amount")},
    )
    assert {(hit.node, hit.column) for hit in column.impact("orders.cents")} == {("stg_orders", "amount")}


def test_removing_one_column_from_a_star():
    edited = lw.from_sql("CREATE VIEW v AS SELECT * FROM t").edit(remove=[("t.secret", "v.secret")])
    assert (len(edited.downstream("t.secret")), len(edited.downstream("t.other"))) == (0, 1)


def test_hiding_bridges_values_and_filters(base):
    edited = base.edit(hide=["stg_*"])
    assert edges(edited) == {("orders", "sales"), ("customers", "sales")}
    assert columns(edited) == {
        ("orders.id", "sales.id"): "direct",
        ("orders.cents", "sales.amount"): "derived",
        ("customers.name", "sales.who"): "renamed",
    }
    assert [(e.expression, e.via) for e in edited.column_edges() if e.target_column == "amount"] == [
        ("cents / 100", ("stg_orders",))
    ]
    assert set(edited.steps()[0].filter_columns) == {"orders.status", "orders.customer", "customers.id"}


def test_a_pattern_that_fits_tables_takes_no_other_nodes(base):
    more = base.edit(add=[("sales", "dashboard:stg_board")])
    assert "dashboard:stg_board" in ids(more.edit(hide=["stg_*"]))
    assert ids(more.edit(hide=["dashboard:stg_*"])) == ids(base)


def test_hiding_code_ties_no_loads_together():
    lineage = lw.from_sql(
        "CREATE PROCEDURE p AS BEGIN INSERT INTO b SELECT x FROM a; INSERT INTO d SELECT x FROM c; END"
    )
    edited = lineage.edit(hide=["p"])
    assert (ids(edited), edges(edited)) == (["a", "b", "c", "d"], {("a", "b"), ("c", "d")})


def test_a_group_is_one_node_whose_paths_stay_apart(base):
    edited = base.edit(groups={"Staging": ["stg_orders", "stg_customers"]}, nodes={"Staging": {"owner": "ann"}})
    assert edges(edited) == {("orders", "staging"), ("customers", "staging"), ("staging", "sales")}
    assert [(hop.node, hop.column) for hop in edited.upstream("sales.id")] == [
        ("staging", "stg_orders.id"),
        ("orders", "id"),
    ]
    group = node(edited, "staging")
    assert (group.name, group.owner, group.properties["members"]) == ("Staging", "ann", ["stg_customers", "stg_orders"])


@pytest.mark.parametrize("seed", range(25))
def test_hiding_and_grouping_keep_what_reaches_what(seed, tmp_path):
    pick = random.Random(seed)
    statements = [f"CREATE TABLE t{n} (a INT, b INT)" for n in range(2 * (seed % 2))]
    for n in range(2, 8):
        left, right = pick.sample(range(n), 2)
        forms = [
            f"* FROM t{left}",
            f"b AS a, a + 1 AS b FROM t{left}",
            f"l.a, r.a AS b FROM t{left} l JOIN t{right} r ON l.b = r.b",
        ]
        statements.append(f"CREATE TABLE t{n} AS SELECT {pick.choice(forms)}")
    lineage = lw.from_sql(";".join(statements))
    inner = [name for name in ids(lineage) if name not in ("t0", "t1")]
    chosen = pick.sample(inner, 3)

    def reached(graph, query, x):
        return {(it.node, it.column) for it in getattr(graph, query)(x) if it.node not in (*chosen, "g")}

    hidden, grouped = lineage.edit(hide=chosen), lineage.edit(groups={"G": chosen})
    hidden.save(tmp_path / "a.json")
    assert set(lw.load(tmp_path / "a.json").column_edges()) == set(hidden.column_edges())
    for table in set(ids(lineage)) - set(chosen):
        assert reached(hidden, "downstream", table) == reached(lineage, "downstream", table)
        for x in (f"{table}.{column.name}" for column in node(lineage, table).columns):
            assert reached(hidden, "downstream", x) == reached(lineage, "downstream", x)
            assert reached(hidden, "impact", x) == reached(lineage, "impact", x)
            assert reached(grouped, "downstream", x) >= reached(lineage, "downstream", x)
            assert seed % 2 == 0 or reached(grouped, "downstream", x) == reached(lineage, "downstream", x)


def test_labels_descriptions_and_tags(base):
    edited = base.edit(
        nodes={"sales": {"label": "Paid sales", "layer": "silver", "domain": "shop"}, "customers.name": {"tags": "pii"}}
    )
    sales = node(edited, "sales")
    assert (sales.name, sales.layer, sales.layer_origin, sales.domain) == ("Paid sales", "silver", "rule", "shop")
    assert ("sales", "who") in [(row.node, row.column) for row in edited.tagged("pii")]


def test_edits_survive_joining_and_pickling(base):
    edited = base.edit(hide=["stg_orders"], nodes={"sales": {"label": "First"}}).edit(
        nodes={"First": {"label": "Left"}}
    )
    other = lw.from_sql("CREATE VIEW x.stg_orders AS SELECT amount FROM sales").edit(
        nodes={"sales": {"label": "Right"}}
    )
    both = edited | other
    assert [(hop.node, hop.column) for hop in both.upstream("x.stg_orders.amount")] == [
        ("sales", "amount"),
        ("orders", "cents"),
    ]
    assert (node(both, "sales").name, node(other | edited, "sales").name, codes(both)) == ("Left", "Right", [])
    assert pickle.loads(pickle.dumps(edited)).edges() == edited.edges()


@pytest.mark.parametrize(
    ("name", "options"), [("a.json", {}), ("a.json", {"evidence": False}), ("a.xml", {}), ("a.jsonl", {})]
)
def test_edits_survive_saving(base, name, options, tmp_path):
    add = [("sales", "dashboard:Board"), ("orders.status", "sales.who")]
    edited = base.edit(
        add=add, hide=["stg_customers"], groups={"Shop": ["stg_orders"]}, nodes={"sales": {"label": "Paid"}}
    )
    edited.save(tmp_path / name, **options)
    again = lw.load(tmp_path / name)
    assert (ids(again), edges(again), columns(again), node(again, "sales").name) == (
        ids(edited),
        edges(edited),
        columns(edited),
        "Paid",
    )
    assert evidence(again, "sales", "dashboard:Board") == evidence(again, "orders", "sales") == ["manual edit"]


def test_edits_in_lineage_yml_and_those_that_no_longer_fit(tmp_path):
    (tmp_path / "lineage.yml").write_text(EDITS)
    (tmp_path / "a.sql").write_text(SQL)
    lineage = lw.load(tmp_path)
    assert edges(lineage) == {("orders", "sales"), ("stg_customers", "sales"), ("sales", "dashboard:Board")}
    assert (evidence(lineage, "sales", "dashboard:Board"), codes(lineage)) == (["manual edit, lineage.yml, line 5"], [])

    (tmp_path / "a.sql").write_text(SQL.replace("stg_orders", "paid_orders"))
    rebuilt = lw.load(tmp_path)
    assert [(it.code, it.file, it.line) for it in rebuilt.warnings()] == [("unused-edit", "lineage.yml", 7)]
    assert "stg_orders" in rebuilt.warnings()[0].message and node(rebuilt, "sales").name == "Sales"

    (tmp_path / "lineage.yml").write_text("edits:\n  add:\n    - orders\n")
    with pytest.raises(lw.LineageError, match=r"lineage.yml, line 3: .*pairs"):
        lw.load(tmp_path)


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ({"hide": ["stg_order"]}, "Closest: stg_orders"),
        ({"hide": ["orders.id"]}, "is a column"),
        ({"add": ("orders", "sales")}, "pairs"),
        ({"add": [("orders.id", "sales")]}, "two nodes or two columns"),
        ({"add": [("orders.nope", "sales.id")]}, "No column 'nope'"),
        ({"add": [("sales", "board")]}, "kind in front"),
        ({"remove": [("sales", "stg_orders")]}, "other way round"),
        ({"groups": {"Sales": ["orders"]}}, "name of a node"),
        ({"nodes": {"sales": {"colour": "red"}}}, "Choose from label"),
        ({"nodes": {"sales": {"layer": "platinum"}}}, "no layer"),
    ],
)
def test_a_wrong_call_raises(base, edit, said):
    with pytest.raises(lw.LineageError, match=said):
        base.edit(**edit)


def test_a_formula_between_model_tables_stays_a_flow_of_data():
    model = lw.from_text("""table A
\tcolumn x
\t\tsourceColumn: x
table B
\tmeasure total = SUM(A[x])
table C
\tmeasure twice = [total] * 2
""")
    (a, b, c) = (one.id for one in model.nodes() if one.kind == "model-object")
    assert [hop.node for hop in model.edit(add=[(c, "dashboard:D")]).upstream("dashboard:D")] == [c, b, a]
    assert [hop.node for hop in model.edit(hide=[b]).upstream(c)] == [a]


@pytest.mark.parametrize("edit", [{"hide": ["mid"]}, {"groups": {"all": ["mid", "other"]}}], ids=["hide", "group"])
def test_a_step_still_fails_without_a_column_that_it_only_names(edit):
    lineage = lw.from_sql("""CREATE VIEW mid AS SELECT k FROM s; CREATE VIEW other AS SELECT k FROM s;
        CREATE TABLE t AS WITH c AS (SELECT u.k, u.idle FROM u JOIN mid ON mid.k = u.k) SELECT k FROM c""")
    notes = lineage.impact("u.idle").notes
    assert notes
    assert lineage.edit(**edit).impact("u.idle").notes == notes
