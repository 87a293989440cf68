import pytest

from tests.notebook_cases import found_in

START = 'import pandas as pd\ndf = pd.read_csv("i.csv")\n'


def edges(lineage):
    return {(edge.source_column, edge.target_column) for edge in lineage.column_edges()}


@pytest.mark.parametrize(
    ("step", "names"),
    [("copy()", ["x", "X"]), ('drop(columns="X")', ["x"]), ('rename(columns={"X": "y"})', ["x", "y"])],
)
def test_columns_that_differ_in_case_are_two(load, step, names):
    nodes = load(START + f'df[["x", "X"]].{step}.to_csv("o.csv")').nodes()
    assert [column.name for node in nodes if node.id == "file:o.csv" for column in node.columns] == names


@pytest.mark.parametrize("condition", ["ask()", "'a >'", "f'{ask()} and {other()}'"])
def test_a_query_that_cannot_be_read_keeps_the_columns_in_a_partial_step(load, condition):
    lineage = load(START + f'df.query({condition})[["id"]].to_csv("o.csv")')
    assert (edges(lineage), found_in(lineage)["filters"]) == ({("id", "id")}, set())
    assert [step.partial for step in lineage.steps()] == [True]
