"""What a step says: its lines, container, reads, filters and clauses."""

import pytest

import lineage_widget as lw


def test_steps_keep_their_lines_container_and_filters():
    lineage = lw.from_sql(
        """CREATE PROCEDURE dbo.Load AS
        SELECT s.k, s.v INTO #w FROM s JOIN u ON u.k = s.k WHERE u.state != 'x' AND s.v > 0

        UPDATE t SET v = w.v FROM #w w WHERE w.k = t.k""",
        dialect="mssql",
    )
    first, second = lineage.steps()
    assert (first.kind, first.line, first.writes, first.container) == ("select_into", 2, (), "procedure:dbo.Load")
    assert (second.kind, second.line, second.reads, second.writes) == ("update", 4, ("s", "u"), ("t",))
    assert second.filters == ("u.k = s.k", "u.state != 'x' AND s.v > 0", "w.k = t.k")
    assert second.filter_columns == ("s.k", "t.k", "u.k", "u.state")
    assert [edge.via for edge in lineage.column_edges()] == [("#w",)]


def test_a_quoted_body_keeps_the_files_lines():
    sql = "SELECT 1;\nCREATE PROCEDURE p() LANGUAGE plpgsql AS $$\nBEGIN\n  INSERT INTO t SELECT a FROM s;\nEND $$;"
    assert [step.line for step in lw.from_sql(sql).steps()] == [1, 4]


def test_a_target_is_read_only_where_it_is_selected_from():
    lineage = lw.from_sql("UPDATE t SET a = b; INSERT INTO t (a) SELECT max(a) FROM t; DELETE FROM t WHERE a > 1")
    assert [step.reads for step in lineage.steps()] == [(), ("t",), ()]


def test_impact_notes_a_step_that_only_names_the_column(tmp_path):
    made = lw.from_sql(
        "\nCREATE TABLE g AS WITH c AS (SELECT id, avg(cost) AS m FROM src GROUP BY ID) SELECT id FROM c"
    )
    made.save(tmp_path / "saved.json")
    for lineage in (made, lw.load(tmp_path / "saved.json")):
        hits = lineage.impact("src.cost")
        assert (len(hits), len(hits.notes)) == (0, 1)
        assert hits.notes[0].startswith("g (<sql>, line 2) names src.cost")
        assert not lineage.impact("src.id").notes


@pytest.mark.parametrize(
    ("sql", "clauses"),
    [
        (
            "MERGE INTO t USING s ON t.k = s.k WHEN MATCHED AND s.gone THEN DELETE WHEN MATCHED THEN UPDATE SET a = s.a"
            " WHEN NOT MATCHED BY TARGET THEN INSERT (a) VALUES (s.a) WHEN NOT MATCHED BY SOURCE THEN DELETE",
            ("WHEN MATCHED THEN DELETE", "WHEN MATCHED THEN UPDATE", "WHEN NOT MATCHED THEN INSERT", "WHEN NOT MATCHED BY SOURCE THEN DELETE"),
        ),
        ("INSERT OVERWRITE TABLE t SELECT a FROM s", ("OVERWRITE",)),
        ("INSERT INTO t (a) SELECT a FROM s ON CONFLICT (a) DO NOTHING", ("ON CONFLICT DO NOTHING",)),
        ("INSERT INTO t (a) SELECT a FROM s ON CONFLICT (a) DO UPDATE SET b = 1", ("ON CONFLICT DO UPDATE",)),
    ],
)  # fmt: skip
def test_a_step_says_how_its_rows_are_written(sql, clauses):
    assert lw.from_sql(sql).steps()[0].clauses == clauses


@pytest.mark.parametrize(
    ("sql", "dialect", "lines"),
    [
        ("INSERT INTO t\nSELECT a\nFROM s;\n-- Then\nDELETE FROM t", "ansi", [(1, 3), (5, 5)]),
        ("INSERT INTO t SELECT 'two\nlines'", "ansi", [(1, 2)]),
        ("INSERT INTO t\nSELECT a b c\nFROM s", "ansi", [(1, 3)]),
        ("EXEC ('INSERT INTO t '\n+ 'SELECT a FROM s')", "tsql", [(1, 2)]),
        ("DO $$ BEGIN\nINSERT INTO t\nSELECT a FROM s;\nEND $$", "postgres", [(2, 3)]),
        ("CREATE FUNCTION f() RETURNS TABLE AS\nRETURN SELECT a\nFROM s", "tsql", [(1, 3)]),
    ],
)
def test_a_step_knows_its_last_line(sql, dialect, lines):
    assert [(step.line, step.end_line) for step in lw.from_sql(sql, dialect=dialect).steps()] == lines
