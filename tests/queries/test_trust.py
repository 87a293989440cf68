import pytest

import lineage_widget as lw

SHOP = """
CREATE TABLE orders (id INT, buyer INT, amount INT, note TEXT);
CREATE TABLE people (id INT, country TEXT, name TEXT);
CREATE TABLE allowed AS SELECT id, name FROM people WHERE country = 'NL';
CREATE TABLE paid AS SELECT o.amount, o.note FROM orders o JOIN allowed a ON a.id = o.buyer;
"""


def chain(lineage, x):
    return {(row.node, row.column, row.effect) for row in lineage.trust_chain(x)}


def test_a_column_rests_on_the_tables_that_only_filter_it_and_on_all_behind_them():
    assert chain(lw.from_sql(SHOP), "paid.amount") == {
        ("orders", "amount", "value"), ("orders", "buyer", "rows"), ("allowed", "id", "rows"),
        ("people", "id", "rows"), ("people", "country", "rows"),
    }  # fmt: skip


def test_a_table_that_is_only_joined_to_gives_a_node_its_rows():
    assert chain(lw.from_sql(SHOP), "paid") == {
        ("orders", None, "value"), ("allowed", None, "rows"), ("people", None, "rows"),
    }  # fmt: skip


@pytest.mark.parametrize(
    ("sql", "column"),
    [
        ("CREATE TABLE t AS SELECT a FROM s WHERE EXISTS (SELECT 1 FROM ghost)", None),
        ("CREATE TABLE t AS SELECT s.a FROM s CROSS JOIN ghost", None),
        ("CREATE TABLE t AS SELECT a FROM s WHERE a NOT IN (SELECT g.k FROM ghost g)", "k"),
        ("CREATE TABLE t AS SELECT a FROM s EXCEPT SELECT k FROM ghost", "k"),
        ("CREATE TABLE t AS SELECT a FROM s; DELETE FROM t WHERE a IN (SELECT g.k FROM ghost g)", "k"),
        ("CREATE VIEW m AS SELECT s.a FROM s, ghost g WHERE g.k = 1; CREATE TABLE t AS SELECT a FROM m", "k"),
    ],
)
def test_an_undeclared_filter_table_is_a_weak_link(sql, column):
    rows = lw.from_sql(sql, schema={"s": ["a"]}).trust_chain("t.a")
    assert [(row.column, row.effect, row.weak) for row in rows if row.node == "ghost"] == [
        (column, "rows", ("unresolved",))
    ]


def test_a_cycle_ends_and_leaves_the_column_itself_out():
    lineage = lw.from_sql("INSERT INTO a (x) SELECT x FROM b WHERE k > 0; INSERT INTO b (k) SELECT x FROM a")
    assert chain(lineage, "a.x") == {("b", "x", "value"), ("b", "k", "rows")}


def test_whatever_has_an_impact_on_a_column_is_in_its_chain():
    lineage = lw.demo()
    chains = {
        (node.id, column.name): {(row.node, row.column) for row in lineage.trust_chain(f"{node.id}.{column.name}")}
        for node in lineage.nodes()
        for column in node.columns
    }
    checked = 0
    for cause in chains:
        hit = {(row.node, row.column) for row in lineage.impact(".".join(cause))}
        for place, rows in chains.items():
            if place != cause and (place in hit or (place[0], None) in hit):
                checked += 1
                assert {cause, (cause[0], None), (cause[0], "*")} & rows, (cause, place)
    assert checked > 1000


def test_a_table_that_a_step_fills_is_no_weak_link_but_one_that_is_only_changed_is(tmp_path):
    (tmp_path / "nb.py").write_text(
        'spark.sql("DELETE FROM src WHERE a < 0")\n'
        'spark.table("src").select("a").write.saveAsTable("mid")\n'
        'spark.sql("INSERT INTO late (a) SELECT a FROM mid")\n'
        'spark.table("late").select("a").write.saveAsTable("out")\n'
    )
    rows = lw.load(tmp_path, cache=False).trust_chain("out.a")
    assert {row.node: row.weak for row in rows} == {"late": (), "mid": (), "src": ("unresolved",)}
