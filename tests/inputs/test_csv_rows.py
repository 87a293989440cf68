import pytest

import lineage_widget as lw
from lineage_widget.inputs.csv_rows import read_rows


@pytest.mark.parametrize("mark", [";", "^"])
@pytest.mark.parametrize(
    "rows", ["source,target\nc.s.a,c.s.b\n", "source_table_full_name,target_table_full_name\nc.s.a,c.s.b\n"]
)
def test_tables_and_exports_know_the_delimiter_that_excel_states(folder, mark, rows):
    lineage = lw.load(folder({"lineage.csv": f"sep={mark}\n{rows.replace(',', mark)}"}))
    assert [(edge.source, edge.target) for edge in lineage.edges()] == [("c.s.a", "c.s.b")]
    assert not lineage.warnings()


def test_a_seed_knows_the_delimiter_that_excel_states(folder):
    root = folder({"dbt_project.yml": "name: p", "seeds/s.csv": "sep=^\nid^a,b,c\n1^2\n"})
    assert [column.name for column in lw.load(root).nodes()[0].columns] == ["id", "a,b,c"]


def test_a_cell_spans_lines_only_where_that_is_allowed():
    text = 'a,"b\nc,"\nd,e\n'
    assert list(read_rows(text, ",")) == [(1, ["a", "b\nc,"]), (3, ["d", "e"])]
    assert list(read_rows(text, ",", multiline=False)) == [(1, None), (2, None), (3, ["d", "e"])]
