import lineage_widget as lw
from lineage_widget.plan import expansion
from tests.projects import column_edges, laid_out


def test_selecting_a_frames_own_columns_again_and_again_does_not_multiply_them(tmp_path, monkeypatch):
    widths, named_in = [], expansion._named_in

    def counted(*arguments):
        widths.append(len(found := named_in(*arguments)))
        return found

    monkeypatch.setattr(expansion, "_named_in", counted)
    code = (
        "# Databricks notebook source\n"
        "df = spark.table('a').crossJoin(spark.table('a'))\n"
        + "df = df.withColumn('n', df.x + 1).select(df.columns)\n" * 3
        + "df.write.saveAsTable('b')"
    )
    lineage = lw.load(laid_out(tmp_path, {"n.py": code}), cache=False)
    assert ("a.*", "b.*") in column_edges(lineage)
    assert max(widths) <= 3, widths
