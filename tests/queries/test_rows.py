import csv
import io

import pytest

from lineage_widget.model.records import Column, Edge, Node, Reported, Step
from lineage_widget.queries.info import info
from lineage_widget.queries.rows import Rows
from tests.queries.graphs import graph

EDGES = [Edge(f"t{n}", f"t{n + 1}", "lineage") for n in range(500)]


def test_rows_are_a_sequence():
    rows = Rows(Edge, EDGES)
    assert (len(rows), rows[-1], EDGES[3] in rows) == (500, EDGES[-1], True)
    assert isinstance(rows[1:3], Rows)
    assert rows[1:3] == EDGES[1:3] == Rows(Edge, EDGES[1:3])
    assert rows[1:3] != rows[2:4]
    with pytest.raises(AttributeError):
        rows[0].source = "other"


def test_long_answers_show_their_start_and_their_size():
    rows = Rows(Edge, EDGES)
    assert repr(rows).count("\n") == 11
    assert rows._repr_html_().count("<tr>") == 51
    assert "500 rows" in repr(rows)
    assert "500 rows" in rows._repr_html_()


def test_markup_stays_text():
    evil = "<img src=x>"
    for html in (Rows(Edge, [Edge(evil, "b", "lineage")])._repr_html_(), info(graph(evil), evil)._repr_html_()):
        assert "<img" not in html
        assert "&lt;img src=x&gt;" in html


def test_dicts_have_every_field_at_every_level():
    (node,) = Rows(Node, [Node("t", "t", "table", "gold", columns=(Column("a"),))]).to_dicts()
    assert (node["domain"], node["tags"]) == (None, [])
    assert {"name": "a", "type": None, "primary_key": False, "tags": [], "transform": None}.items() <= node["columns"][
        0
    ].items()


def test_an_empty_frame_has_its_columns():
    assert list(Rows(Edge).to_pandas().columns) == ["source", "target", "kind", "evidence", "step"]
    assert Rows(Edge, EDGES).to_pandas().loc[2, "target"] == "t3"


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@SUM(1)", " =a", "\t=a", "\r=a"])
def test_csv_cells_are_no_formulas(text):
    written = Rows(Edge, [Edge("a,b", text, "reads", "", 3)]).to_csv()
    assert list(csv.reader(io.StringIO(written, newline="")))[1] == ["a,b", "'" + text, "reads", "", "3"]


def test_csv_to_a_file(tmp_path):
    Rows(Edge, [Edge("c", "é", "reads")]).to_csv(tmp_path / "w.csv")
    assert (tmp_path / "w.csv").read_bytes() == "source,target,kind,evidence,step\r\nc,é,reads,,\r\n".encode(
        "utf-8-sig"
    )


def test_fields_for_programs_are_in_the_data_and_not_on_screen():
    steps = Rows(Step, [Step("insert", ("a",), ("b",), end_line=77, id="f00d")])
    warnings = Rows(Reported, [Reported("code", "Text.", "a.py", 1, 77, "f00d", "f00d")])
    for rows in (steps, warnings):
        shown = repr(rows) + str(rows) + rows._repr_html_()
        assert ("f00d" in shown, "77" in shown, "f00d" in rows.to_csv(), "77" in rows.to_csv()) == (
            False,
            False,
            True,
            True,
        )
