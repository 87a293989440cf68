"""What is not modelled is a gap that names its call, and costs only the columns that the call may touch."""

import pytest

from tests.notebook_cases import found_in

START = """
import outside
from pyspark.ml.feature import Tokenizer
from pyspark.sql import Window, functions as F
df = spark.table("s").select("a", "b", "k")
name = outside.name()
"""
#: Each leaves `a` alone and `b` in doubt.
ONE_COLUMN = [
    ("df.withColumn('b', outside.rule('k'))", "outside"),
    ("df.withColumn('b', F.lit(outside.rate()))", "outside"),
    ("df.withColumn('b', outside.clean(F.col('b')))", "clean"),
    ("df.withColumn('b', F.col('b').tidy('k'))", "Column.tidy"),
    ("df.withColumn('b', F.newer_function('b', 'k'))", "newer_function"),
    ("df.withColumn('b', F.sum('b').over(outside.window()))", "Column.over"),
    ("df.withColumn('b', F.col('b').withField(name, F.lit(1)))", "Column.withField"),
    ("df.withColumn('b', F.expr(f'trim({name})'))", "expr"),
    ("df.withColumn('b', F.greatest('b', name))", "${name}"),
    ("df.withColumn('b', F.when(outside.test(), 1))", "outside"),
    ("df.drop('b').withColumnRenamed(name, 'b')", "DataFrame.withColumnRenamed"),
    ("Tokenizer.load('t').transform(df.drop('b'))", "Tokenizer"),
    ("df.groupBy('a').sum()", "GroupedData.sum"),
]
ALL_COLUMNS = [
    ("df.mapInPandas(f, 'a int, b int')", "DataFrame.mapInPandas"),
    ("df.groupBy('k').applyInPandas(f, schema='a int, b int')", "GroupedData.applyInPandas"),
    ("df.transpose()", "DataFrame.transpose"),
    ("df.withColumnsRenamed(outside.names())", "DataFrame.withColumnsRenamed"),
    ("df.withColumnRenamed(name, f'{name}_2')", "DataFrame.withColumnRenamed"),
    ("df.rdd.map(lambda r: (r.a if r.k else 0, r.b)).toDF(['a', 'b'])", "rdd.map"),
    ("spark.read.format('salesforce').option('soql', 'x').load()", "format salesforce"),
    ("spark.createDataFrame(df.rdd, outside.schema())", "createDataFrame"),
    ("spark.tvf.inline(F.lit(1))", "tvf.inline"),
    ("spark.read.ledger('x')", "DataFrameReader.ledger"),
    ("spark.read.format('mongodb').options(collection='s', pipeline='[{}]').load()", "option pipeline"),
    ("spark.read.format('jdbc').options(**outside.options()).option('dbtable', 's').load()", "options"),
]
ROWS_ONLY = [
    ("df.join(spark.table('r').select('k2'), name)", "DataFrame.join"),
    ("df.rdd.filter(lambda r: r.k > 1).toDF()", "RDD.filter"),
    ("df.drop(name)", "DataFrame.drop"),
    ("df.to(outside.schema())", "DataFrame.to"),
]
LOST_WRITES = [
    ("df.write.ledger('x')", "DataFrameWriter.ledger"),
    ("df.write.format('ledger').option('book', 'x').save()", "format ledger"),
    ("df.foreach(outside.send)", "DataFrame.foreach"),
    ("df.writeStream.foreach(outside.Sender()).start()", "DataStreamWriter.foreach"),
    ("df.writeStream.foreachBatch(outside.send).start()", "outside.send"),
    ("DeltaTable.forName(spark, 's').rewrite(1)", "DeltaTable.rewrite"),
]
HARMLESS = [
    "df.repartition(4, 'k').cache().hint('broadcast').localCheckpoint()",
    "spark.read.options(header=True, sep=';', madeUp='x', **outside.options()).csv('in')",
    "spark.read.format('jdbc').options(url='u', dbtable='s', user=name, password=name, fetchsize=name, x=1).load()",
    "spark.read.format('kafka').options(subscribe='s', failOnDataLoss='false', maxTriggerDelay='15m').load()",
    "df.withColumn('b', F.lit(dbutils.widgets.get('day')))",
    "df.withColumn('b', abs(F.col('b')).substr(1, 2).startswith('k'))",
    "df.where(F.expr(f'b > {name}'))",
]


def written(load, rows):
    return load(f"{START}({rows}).select('a', 'b').write.saveAsTable('t')")


def subjects(lineage):
    return {warning.subject for warning in lineage.warnings()}


def completeness(lineage):
    return [lineage.upstream(column).complete for column in ("t.a", "t.b")]


@pytest.mark.parametrize(("rows", "subject"), ONE_COLUMN)
def test_a_gap_of_one_column(load, rows, subject):
    lineage = written(load, rows)
    assert (completeness(lineage), subjects(lineage)) == ([True, False], {subject})
    assert ("s.a", "t.a") in found_in(lineage)["columns"]


@pytest.mark.parametrize(("rows", "subject"), ALL_COLUMNS)
def test_a_gap_of_all_columns(load, rows, subject):
    lineage = written(load, rows)
    assert (completeness(lineage), subjects(lineage)) == ([False, False], {subject})


@pytest.mark.parametrize(("rows", "subject"), ROWS_ONLY)
def test_a_gap_of_uses_leaves_the_values_complete(load, rows, subject):
    lineage = written(load, rows)
    assert (completeness(lineage), subjects(lineage)) == ([True, True], {subject})
    assert not lineage.impact("s.k").complete


@pytest.mark.parametrize(("statement", "subject"), LOST_WRITES)
def test_rows_that_go_out_of_sight(load, statement, subject):
    lineage = load(f"{START}df.write.saveAsTable('t')\n{statement}")
    assert subjects(lineage) == {subject}
    assert not lineage.downstream("s").complete


@pytest.mark.parametrize("rows", HARMLESS)
def test_no_false_alarm(load, rows):
    assert not written(load, rows).warnings()


def test_repeats_of_a_call_are_one_row(load):
    lineage = load(START + "\n".join(f"df.transpose().write.saveAsTable('t{number}')" for number in range(3)))
    assert [gap.count for gap in lineage.gaps()] == [3]


@pytest.mark.parametrize(
    "expression",
    [
        "F.when(F.col('k') > 1, F.col('a')).when(F.col('b').isNull(), F.col('a') + 1)",
        "F.lag('a').over(Window.partitionBy('k').orderBy(F.desc('b')))",
        "F.max_by('a', F.struct('k', 'b'))",
        "F.col('a')[F.col('k')][F.col('b')]",
        "F.element_at('a', F.col('k') + F.col('b'))",
        "F.nvl2('k', F.nullif('a', 'b'), F.lit(0))",
        "F.filter('a', lambda x: x.between(F.col('k'), F.col('b')))",
        "F.upper(F.expr('CASE WHEN k > b THEN a END'))",
    ],
)
def test_what_only_chooses_is_a_condition(load, expression):
    edges = load(f"{START}df.select(({expression}).alias('x')).write.saveAsTable('t')").column_edges()
    assert {edge.source_column: edge.role for edge in edges} == {"a": "value", "k": "condition", "b": "condition"}
