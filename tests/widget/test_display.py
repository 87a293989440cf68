import base64
import html
import json
import re

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output

import lineage_widget as lw

SQL = "CREATE TABLE gold.sales AS SELECT cents / 100 AS euros FROM shop.orders WHERE note <> '<&>'"
LIVE = "application/vnd.jupyter.widget-view+json"


@pytest.fixture(autouse=True)
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    yield InteractiveShell.instance(user_ns={})
    InteractiveShell.clear_instance()


def outputs(value):
    with capture_output() as captured:
        display(value)
    return [output.data for output in captured.outputs]


def picture(output):
    return base64.b64decode(re.search(r'base64,([^"]+)"', output["text/html"])[1]).decode()


def page_data(output):
    page = html.unescape(re.search(r"srcdoc='([^']*)'", output["text/html"])[1])
    return json.loads(re.search(r'id="lineage-data">(.*?)</script>', page)[1])


def test_a_live_widget_is_followed_by_its_picture():
    widget = lw.from_sql(SQL).show("sales.euros")
    live, still = outputs(widget)
    assert live[LIVE]["model_id"] == widget.model_id
    assert widget.get_state()["_picture"] in still["text/html"] and ">cents<" in picture(still)
    assert [LIVE in output for output in outputs(lw.from_sql(SQL))] == [True, False]


def test_html_is_one_sandboxed_output_with_what_was_set_in_python():
    widget = lw.from_sql(SQL).show(mode="html", height=300)
    widget.selected = "orders.cents"
    [output] = outputs(widget)
    data = page_data(output)
    assert LIVE not in output and widget.comm is None
    assert 'sandbox="allow-scripts allow-downloads"' in output["text/html"] and "height:300px" in output["text/html"]
    assert data["view"]["selected"] == "shop.orders.cents"
    assert data["slice"]["detail"]["writes"][0]["filters"] == ["note <> '<&>'"]


def test_static_is_the_picture_alone():
    [output] = outputs(lw.from_sql(SQL).show("sales.euros", mode="static"))
    assert (
        ">euros<" in picture(output) and ">euros<" in output["image/svg+xml"] and "var(" not in output["image/svg+xml"]
    )
    assert "iframe" not in output["text/html"] and LIVE not in output


@pytest.mark.parametrize("mode", ["html", "static"])
def test_reading_selected_says_that_nothing_flows_back(mode):
    widget = lw.from_sql(SQL).show("sales", mode=mode)
    assert isinstance(widget, lw.LineageWidget)
    with pytest.warns(UserWarning, match=f'mode="{mode}" nothing flows back'):
        assert widget.selected == "gold.sales"


def test_auto_is_html_on_databricks_unless_told_otherwise(monkeypatch):
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "15.4")
    [output] = outputs(lw.from_sql(SQL))
    assert "<iframe" in output["text/html"]
    assert LIVE in outputs(lw.from_sql(SQL).show(mode="widget"))[0]


def test_on_fabric_the_picture_is_folded(monkeypatch):
    monkeypatch.setenv("MSNOTEBOOKUTILS_RUNTIME_TYPE", "jupyter")
    live, still = outputs(lw.from_sql(SQL))
    assert LIVE in live and "<details>" in still["text/html"]


def test_html_of_a_large_graph_keeps_every_table_and_the_columns_at_the_focus():
    # Each of these characters takes six times its size in an attribute or a notebook file.
    nodes = [{"id": f"gold.t{at}", "columns": [{"name": "c", "description": "é'<" * 400}]} for at in range(800)]
    [output] = outputs(lw.load({"version": 1, "nodes": nodes}).show("t700", mode="html"))
    part = page_data(output)["slice"]
    assert len(json.dumps(output)) < 2_000_000 and len(part["outline"]["nodes"]) == 800
    assert [node["id"] for node in part["detail"]["nodes"]] == ["gold.t700"]


def test_a_wrong_mode_lists_the_choices():
    with pytest.raises(lw.LineageError, match="auto, widget, html, static"):
        lw.from_sql(SQL).show(mode="png")


def test_the_magic_draws_its_cell(shell):
    shell.run_line_magic("load_ext", "lineage_widget")
    widget = shell.run_cell_magic(
        "lineage", "sales.euros --dialect tsql", "SELECT [cents] AS euros INTO gold.sales FROM a"
    )
    assert widget.selected == "gold.sales.euros"
    for line, cause in [("nothing", "nothing"), ("--colour", "--colour"), ("--dialect klingon", "klingon")]:
        with pytest.raises(UsageError, match=cause):
            shell.run_cell_magic("lineage", line, SQL)
