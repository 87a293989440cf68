"""Each public method of the real PySpark is modelled, listed as harmless, or named here as a gap."""

import inspect

import pytest

from lineage_widget.libraries.pyspark import columns, dataframe, reader, writer
from lineage_widget.libraries.pyspark.function_kinds import CHOOSING, COMPARING, OF_ANY_ARGUMENT, OF_FIRST_ARGUMENT
from lineage_widget.libraries.pyspark.function_names import is_function

pytestmark = pytest.mark.slow
sql = pytest.importorskip("pyspark.sql")

CALLS = {
    "DataFrame": "df.{}(df)",
    "Column": "df.select(F.col('a').{}('a')).write.saveAsTable('t')",
    "GroupedData": "df.groupBy('a').{}('a')",
    "DataFrameReader": "spark.read.{}('a')",
    "streaming.DataStreamReader": "spark.readStream.{}('a')",
    "DataFrameWriter": "df.write.{}('a')",
    "DataFrameWriterV2": "df.writeTo('t').{}('a')",
    "streaming.DataStreamWriter": "df.writeStream.{}(print)",
}
GAPS = {
    "DataFrame": "asTable crosstab freqItems mapInArrow mapInPandas nearestByJoin transpose zip",
    "GroupedData": """apply applyInArrow applyInPandas applyInPandasWithState cogroup transformWithState
        transformWithStateInPandas""",
}


def real_class(path):
    return getattr(sql.streaming if "." in path else sql, path.rpartition(".")[2])


def methods(path):
    return [name for name, _ in inspect.getmembers(real_class(path), inspect.isfunction) if name[0] != "_"]


@pytest.mark.parametrize("path", CALLS)
def test_the_methods_that_are_not_understood(path, load):
    files = {
        f"{name}_{number}.py": f"df = spark.table('s')\nx = {CALLS[path].format(name)}\nx.select('a').write.save('u')"
        for number, name in enumerate(methods(path))
    }
    messages = [warning.message for warning in load(files).warnings() if "method 'select'" not in warning.message]
    unknown = {name for name in methods(path) if any(f"method {name!r} is not" in text for text in messages)}
    assert unknown == set(GAPS.get(path, "").split()) & set(methods(path))  # Some are only in later versions.


def test_the_harmless_methods_exist():
    writers = ("DataFrameWriter", "DataFrameWriterV2", "streaming.DataStreamWriter")
    assert {*dataframe.UNCHANGED, *dataframe.DESCRIBING} <= set(dir(sql.DataFrame))
    assert set(columns.PLAIN_METHODS) <= set(methods("Column"))
    assert set(reader.SETTINGS) <= {*methods("DataFrameReader"), *methods("streaming.DataStreamReader")}
    assert set(writer.SETTINGS) <= {name for path in writers for name in methods(path)}


def test_the_functions_that_have_a_kind_exist():
    kinds = {*CHOOSING, *COMPARING, *OF_ANY_ARGUMENT, *OF_FIRST_ARGUMENT}
    assert all(hasattr(sql.functions, name) and is_function(name) for name in kinds)
