"""What the cases of Power Query's table functions cannot say."""

import pytest

import lineage_widget as lw

TABLE = 'Sql.Database("s.example", "db"){[Schema="s", Item="a"]}[Data]'


@pytest.mark.parametrize(
    ("kind", "clauses"), [("", ("LEFT JOIN B",)), (", JoinKind.LeftAnti", ("ANTI JOIN B",)), (", JoinKind.Inner", ())]
)
def test_a_merge_states_its_kind(tmp_path, kind, clauses):
    query = f'let B = {TABLE} in Table.NestedJoin({TABLE}, "id", B, "id", "b"{kind})'
    (tmp_path / "T.tmdl").write_text(f"table T\n\tpartition T = m\n\t\tsource = {query}\n")
    assert [step.clauses for step in lw.load(tmp_path).steps()] == [clauses]
