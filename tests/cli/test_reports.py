import json
from pathlib import Path

import pytest

import lineage_widget as lw
from lineage_widget.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LINEAGE_WIDGET_CACHE", str(tmp_path / ".cache"))
    Path("a.sql").write_text("CREATE TABLE silver.a AS SELECT x * 2 AS y FROM shop.z")
    Path("b.sql").write_text("CREATE TABLE gold.b AS SELECT y FROM silver.a")

    def command(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, *capsys.readouterr()

    return command


def test_export_takes_what_save_takes(run):
    assert run("export out.svg --focus b.y --depth 1 --theme dark --width 500 --title Y")[:2] == (0, "Wrote out.svg\n")
    assert Path("out.svg").read_text("utf-8") == lw.load().to_svg("b.y", depth=1, theme="dark", width=500, title="Y")
    run("export -o out.txt -i a.sql --format csv --no-evidence --layer source --layer silver")
    assert "shop.z,x,silver.a,y,derived,,False,a.sql,1" in Path("out.txt").read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [("export", "Name one file"), ("export a.tiff", ".html"), ("export a.svg --focus q", "'q'"), ("build", "--output")],
)
def test_a_wrong_call_exits_with_2(run, line, cause):
    code, _, error = run(line)
    assert code == 2 and cause in error


def test_build_writes_a_stamped_fragment_for_each_kind_and_they_are_the_whole(run, tmp_path):
    demo = Path(lw.__file__).with_name("demo_project")
    assert run(f"build {demo} -o wiki")[0] == 0
    assert {"sql-graph.json", "dbt-graph.json", "viewer.html"} <= {it.name for it in Path("wiki").iterdir()}
    whole, parts = lw.demo(), lw.load("wiki")
    assert parts.nodes() == whole.nodes() and set(parts.column_edges()) == set(whole.column_edges())
    assert {(it.source, it.target, it.kind, it.evidence) for it in parts.edges()} == {
        (it.source, it.target, it.kind, it.evidence) for it in whole.edges()
    }
    assert len(parts.warnings()) == len(whole.warnings())
    for file in Path("wiki").glob("*.json"):
        assert json.loads(file.read_text("utf-8"))["metadata"]["generatedAt"]
        assert not lw.load(file).warnings("undeclared-node")


def test_a_build_inside_its_input_forgets_what_was_deleted(run):
    run("build . -o wiki")
    Path("b.sql").unlink()
    run("build . -o wiki")
    assert [node.id for node in lw.load("wiki").nodes()] == ["shop.z", "silver.a"]


def test_build_overwrites_no_input(run):
    Path("sql-graph.json").write_text(theirs := '{"nodes": [{"id": "gold.c", "type": "gold"}]}')
    code, _, error = run("build . -o .")
    assert code == 2 and "sql-graph.json" in error and Path("sql-graph.json").read_text() == theirs
