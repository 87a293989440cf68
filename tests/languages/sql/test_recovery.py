"""A statement that fails costs its own columns, and the warning says whose fault that is."""

import lineage_widget as lw


def test_an_unreadable_statement_says_where_and_why():
    lineage = lw.from_sql("SELECT 1;\nINSERT INTO t\nSELECT a\nFROM s WHERE b c;")
    (warning,) = lineage.warnings()
    assert (warning.code, warning.line) == ("unreadable-statement", 4)
    assert "starts on line 2" in warning.message
    assert "syntax error near 'c'" in warning.message
    assert [(step.reads, step.writes, step.partial) for step in lineage.steps()][1] == (("s",), ("t",), True)


def test_a_fault_of_ours_keeps_its_traceback_and_the_statements_tables(monkeypatch):
    def take_hints(statement, span):
        raise KeyError(span)

    monkeypatch.setattr("lineage_widget.languages.sql.statements.insert.take_hints", take_hints)
    lineage = lw.from_sql("SELECT 1;\nINSERT INTO t SELECT a FROM s")
    (warning,) = lineage.warnings()
    assert (warning.code, warning.line) == ("reader-failed", 2)
    assert warning.traceback.endswith(" in take_hints")
    assert [(edge.source, edge.target) for edge in lineage.edges()] == [("s", "t")]
