"""The names of dialects."""

import pytest

import lineage_widget as lw
from tests.languages.sql.case_files import edges_by_column


@pytest.mark.parametrize(
    ("name", "dialect"),
    [("mssql", "tsql"), ("SQL Server", "tsql"), ("PostgreSQL", "postgres"), ("sparksql", "spark"), ("ansi", "ansi")],
)
def test_dialect_names(name, dialect):
    assert lw.from_sql("SELECT a FROM s", dialect=name).sources()[0].dialect == dialect


def test_every_sql_dialect_of_sqlglot_is_read():
    from sqlglot.dialects import DIALECTS

    for name in set(DIALECTS) - {"PRQL", "DAX"}:
        assert set(edges_by_column("INSERT INTO t (b) SELECT a FROM s", dialect=name)) == {("a", "b")}, name


def test_a_wrong_dialect_suggests_the_right_one():
    with pytest.raises(lw.LineageError, match="Did you mean 'snowflake'"):
        lw.from_sql("SELECT 1", dialect="snowflak")
