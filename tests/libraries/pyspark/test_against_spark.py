"""Real local PySpark as referee: the same output columns, each with the same inputs as in its analysed plan."""

import inspect
from collections import defaultdict
from pathlib import Path

import pytest

from lineage_widget.libraries.pyspark.function_kinds import COLUMN_KEYWORDS, TEXT_POSITIONS

pytestmark = pytest.mark.slow
pyspark = pytest.importorskip("pyspark")

TABLES = {"a": "k INT, x INT, y INT, d TIMESTAMP, xs ARRAY<INT>, m STRING, j STRING", "b": "k INT, p INT, q STRING"}
PRELUDE = """
from functools import reduce
from pyspark.sql import DataFrame, Window, functions as F, types as T
a, b = spark.table("a"), spark.table("b")
"""
LINES = (Path(__file__).parent / "against_spark.lines").read_text().splitlines()[1:]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = pyspark.sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
        builder = builder.config("spark.driver.bindAddress", "127.0.0.1").config("spark.driver.host", "127.0.0.1")
        session = builder.config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse"))).getOrCreate()
    for name, columns in TABLES.items():
        session.createDataFrame([], columns).createTempView(name)
    yield session
    session.stop()


def each(sequence):
    iterator = sequence.iterator()
    while iterator.hasNext():
        yield iterator.next()


def ids(attributes):
    return [attribute.exprId().id() for attribute in each(attributes)]


def traced(plan, tables):
    """The stored columns behind each attribute that a node of the plan gives."""
    kind, output = plan.nodeName(), ids(plan.output())
    if kind == "SubqueryAlias" and plan.alias() in TABLES:
        tables.add(plan.alias())
        return {one.exprId().id(): {f"{plan.alias()}.{one.name()}"} for one in each(plan.output())}
    children = [(ids(child.output()), traced(child, tables)) for child in each(plan.children())]
    inputs = {key: columns for _, found in children for key, columns in found.items()}

    def behind(expression):
        return {column for key in ids(expression.references()) for column in inputs.get(key, ())}

    if kind in ("Union", "Intersect"):
        return {key: {c for keys, found in children for c in found[keys[at]]} for at, key in enumerate(output)}
    if kind == "Expand":
        rows = [list(each(row)) for row in each(plan.projections())]
        return {key: {column for row in rows for column in behind(row[at])} for at, key in enumerate(output)}
    if kind == "Generate":
        return inputs | dict.fromkeys(ids(plan.generatorOutput()), behind(plan.generator()))
    return inputs | {one.exprId().id(): behind(one) for one in each(plan.expressions()) if one.nodeName() == "Alias"}


@pytest.mark.parametrize("line", LINES)
def test_columns_and_their_inputs(line, spark, load):
    variables = {"spark": spark}
    exec(f"{PRELUDE}result = {line}", variables)
    plan, tables = variables["result"]._jdf.queryExecution().analyzed(), set()
    inputs, expected = traced(plan, tables), defaultdict(set)
    for name, key in zip(variables["result"].columns, ids(plan.output()), strict=True):
        # A pivot's FOR column decides rows, by our definition, where Spark rewrites it into each aggregate.
        expected[name] |= inputs[key] - ({"a.m"} if "pivot(" in line and "unpivot" not in line else set())

    declared = "".join(f'spark.sql("CREATE TABLE {name} ({columns})")\n' for name, columns in TABLES.items())
    lineage = load(f'{declared}{PRELUDE}({line}).write.saveAsTable("result")')
    found = {column.name: set() for node in lineage.nodes() if node.id == "result" for column in node.columns}
    for edge in lineage.column_edges():
        found[edge.target_column].add(f"{edge.source}.{edge.source_column}")
    assert list(found.items()) == list(expected.items())
    assert {edge.source for edge in lineage.edges() if edge.target == "result"} == tables
    assert not lineage.warnings()


def test_texts_are_values_where_pyspark_takes_no_column_name():
    for name, positions in TEXT_POSITIONS.items():
        if function := getattr(pyspark.sql.functions, name, None):
            parameters = list(inspect.signature(function).parameters.values())
            assert all("ColumnOrName" not in str(parameters[position].annotation) for position in positions), name
            assert not {parameters[position].name for position in positions} & COLUMN_KEYWORDS, name
