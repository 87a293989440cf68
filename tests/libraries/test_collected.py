"""Collected rows keep their columns on the way through plain Python, or else the step says that they do not."""

import pytest

from tests.notebook_cases import found_in

START = """
import heapq, itertools, random
from pyspark.sql import functions as F
from tqdm import tqdm
rows = spark.sql("SELECT id, price FROM s").collect()
def put(value, table="t"):
    spark.sql(f"INSERT INTO {table} (amount) VALUES ({value})")
"""
SAME_ROWS = [
    "sorted(rows, key=lambda r: r.id)",
    "reversed(list(rows))",
    "tuple(set(rows))",
    "rows.copy()",
    "filter(lambda r: r.id > 1, rows)",
    "filter(None, rows)",
    "map(lambda r: r.asDict(), rows)",
    "itertools.chain(rows, rows)",
    "itertools.chain.from_iterable([rows])",
    "itertools.islice(rows, 5)",
    "itertools.takewhile(lambda r: r.id, rows)",
    "heapq.nlargest(3, rows)",
    "random.sample(rows, 3)",
    "tqdm(sorted(rows))",
    "[r for r in rows if r.id]",
    "dict(zip(range(3), rows)).values()",
    "(rows if unknown else sorted(rows))",
]
FOLLOWED = [
    *(f"for row in {rows}: put(row['price'])" for rows in SAME_ROWS),
    "for i, row in enumerate(tqdm(rows), start=1): put(row.price)",
    "for i, (k, row) in enumerate(zip([1, 2], sorted(rows))): put(row.price)",
    "for k, row in itertools.product([1], rows): put(row.price)",
    "for batch in itertools.batched(rows, 9):\n    for row in batch: put(row.price)",
    "put(next(iter(rows), None).price)",
    "put(max(rows, key=lambda r: r.id).price)",
    "put(min((r for r in rows if r.id), key=lambda r: r.id).price)",
    "put(max(enumerate(rows))[1].price)",
    "put(max(r.price for r in rows))",
    "for id, price in rows: put(price)",
    "put(rows[0][1])",
    "for row in rows: put(row[-1])",
    "low, high = spark.table('s').selectExpr('min(id)', 'max(price)').first()\nput(high)",
    "put(rows[0].price > 5)",
    "spark.conf.set('my.price', rows[0].price)\nspark.sql('INSERT INTO t (amount) VALUES (${my.price})')",
    "put(rows.pop().asDict().get('price', 0))",
]
LOST = [
    "put(rows[0].id * rows[0].price)",
    "for key, group in itertools.groupby(rows): put(key)",
    "for id, price in sorted(rows): put(price)",
    "put(reshape(rows)['price'])",
    "spark.range(1).select(F.lit(spark.table('s').first()[1]).alias('amount')).write.saveAsTable('t')",
]


@pytest.mark.parametrize("code", FOLLOWED)
def test_the_column_is_followed(load, code):
    lineage = load({"main.py": START + code})
    assert found_in(lineage)["columns"] == {("s.price", "t.amount")}
    assert not any(step.partial for step in lineage.steps())


@pytest.mark.parametrize("code", LOST)
def test_a_lost_column_is_a_gap_of_its_own_target_alone(load, code):
    lineage = load({"main.py": f"{START}{code}\nput(rows[0].price, 'u')"})
    found = found_in(lineage)
    assert found["tables"] == {("s", "t"), ("s", "u")}
    assert found["columns"] == {("s.price", "u.amount")}
    assert found["warnings"] == {"unsupported-dataframe-step"}
    assert [lineage.upstream(column).complete for column in ("t.amount", "u.amount")] == [False, True]


def test_zip_goes_through_all_that_is_known(load):
    lineage = load({"main.py": START + "for name, row in zip(['t', 'u'], rows): put(row.price, name)"})
    assert found_in(lineage)["columns"] == {("s.price", "t.amount"), ("s.price", "u.amount")}


@pytest.mark.parametrize("value", ["5 * rows[0]['price'] + 1", "-rows[0].price"])
def test_arithmetic_does_not_pass_for_the_column_itself(load, value):
    lineage = load({"main.py": START + f'spark.sql(f"INSERT INTO t (amount) VALUES ({{{value}}})")'})
    found = [(edge.source_column, edge.transform, edge.expression) for edge in lineage.column_edges()]
    assert found == [("price", "derived", "${computed_from_price}")]


def test_collected_values_that_declare_a_column_show_only_their_names(load):
    code = 'row = spark.table("s").first()\nspark.sql(f"CREATE TABLE t ({row.field} {row.kind})")\n'
    nodes = load(code + 'spark.sql("CREATE TABLE u AS SELECT * FROM t")').nodes()
    columns = {node.id: [(column.name, column.type) for column in node.columns] for node in nodes}
    assert columns["t"] == [("${field}", "${kind}")]
    assert [name for name, _ in columns["u"]] == ["${field}"]
