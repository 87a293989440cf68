"""The served page gets its figure from Python."""

import msgspec

import lineage_widget as lw
from lineage_widget.diagram.options import ViewOptions
from lineage_widget.export.scene import view_of
from tests.server.running import serving


def test_the_figure_of_a_view_is_the_saved_one_and_a_wrong_view_is_refused(tmp_path):
    (tmp_path / "a.sql").write_text("CREATE TABLE b AS SELECT x + 1 AS y FROM a; CREATE TABLE c AS SELECT y FROM b")
    view = msgspec.to_builtins(view_of(None, ViewOptions(direction="upstream"))) | {"focus": "c", "selected": "b.y"}
    with serving(tmp_path) as http:
        figure = http.post("/view/figure", json={"view": view}).json()
        assert figure == lw.load(tmp_path, cache=False).to_svg("b.y", direction="upstream")
        for wrong in ({"selected": "nothing"}, {"layers": ["tin"]}, {"direction": "up"}):
            assert http.post("/view/figure", json={"view": view | wrong}).is_client_error
