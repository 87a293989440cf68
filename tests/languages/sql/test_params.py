"""Params fill the placeholders and variables of a script."""

import lineage_widget as lw


def test_params_settle_names_and_dynamic_sql():
    sql = """CREATE PROC p @src sysname AS
    INSERT INTO $(db).dbo.t SELECT a FROM s
    EXEC ('INSERT INTO u SELECT b FROM ' + @src)"""
    lineage = lw.from_sql(sql, dialect="tsql", params={"DB": "dw", "src": "r"})
    assert [(edge.source, edge.target) for edge in lineage.edges()] == [("s", "dw.dbo.t"), ("r", "u")]
    assert not lineage.warnings()


def test_params_fill_a_schema_written_with_an_at_sign():
    lineage = lw.from_sql("INSERT INTO @cdm.t (a) SELECT a FROM @raw.s", params={"cdm": "omop"})
    assert [(edge.source, edge.target) for edge in lineage.edges()] == [("@raw.s", "omop.t")]
