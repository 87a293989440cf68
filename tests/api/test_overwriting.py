"""No way of writing a file destroys an input or a read-only file, and a script that saves beside its input reruns."""

import json
import os
import pickle
import stat
import threading
import zipfile
from pathlib import Path

import pytest

import lineage_widget as lw
from lineage_widget.cli import main
from lineage_widget.reading import parallel as reading

FRAGMENT = '{"nodes": [{"id": "gold.c", "type": "gold"}]}'
TABLE = "source,target\nshop.x,shop.y\n"
EXPORTS = [
    ("x-graph.json", None), ("edges.csv", None), ("m.xml", None), ("e.jsonl", None), ("m.json", "sqlflow"),
    ("e.json", "openlineage"),
]  # fmt: skip


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("a.sql", "CREATE TABLE silver.a AS SELECT x * 2 AS y FROM shop.z")
    write("b.sql", "CREATE TABLE gold.doomed AS SELECT y FROM silver.a")


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def assert_refused(save, name, cause="one of the inputs"):
    before = Path(name).read_bytes()
    with pytest.raises(lw.LineageError, match=cause):
        save(name)
    assert Path(name).read_bytes() == before and not list(Path().rglob("*.tmp"))


def assert_kept(lineage, name, cause="one of the inputs"):
    for format in ("fragment", "csv"):
        assert_refused(lambda it, format=format: lineage.save(it, format=format), name, cause)
    for rows in (lineage.edges(), lineage.nodes()[:1], lineage.info(lineage.nodes()[0].id).columns):
        assert_refused(rows.to_csv, name, cause)


def command(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


@pytest.mark.parametrize("given", [".", "*", ["a.sql", "t-graph.json", "lineage.csv"]])
def test_an_input_is_kept_however_it_was_reached(given, tmp_path):
    write("t-graph.json", FRAGMENT)
    write("lineage.csv", TABLE)
    write("lineage.yml", "tags: {pii: [shop.z.x]}")
    lineage = lw.load(given)
    Path("out").mkdir()
    Path("out/soft.json").symlink_to("../t-graph.json")
    os.link("t-graph.json", "out/hard.json")
    for name in ("a.sql", "lineage.csv", "lineage.yml", "out/../t-graph.json", "out/soft.json", "out/hard.json"):
        assert_kept(lineage, name)
    assert_kept(lineage, tmp_path / "t-graph.json")


def test_a_lineage_made_from_others_keeps_their_inputs(monkeypatch):
    loaded, other = lw.load("a.sql"), lw.from_sql("CREATE TABLE q (a INT)")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for lineage in (loaded | other, other | loaded, loaded.edit(hide=["shop.z"]), pickle.loads(pickle.dumps(loaded))):
        assert_kept(lineage, "../a.sql")
    assert_refused(other.diff(loaded).nodes.to_csv, "../a.sql")


def test_a_zip_a_config_and_metadata_tables_are_kept():
    with zipfile.ZipFile("code.zip", "w") as archive:
        archive.write("a.sql")
    write("other/rules.yml", "params: {env: prod}")
    write("edges.csv", TABLE)
    write("e.csv", "EntityId,EntityName\n1,orders\n")
    assert_kept(lw.load("code.zip"), "code.zip")
    assert_kept(lw.load("*.zip"), "code.zip")
    assert_kept(lw.load("a.sql", config="other/rules.yml"), "other/rules.yml")
    assert_kept(lw.from_tables("edges.csv"), "edges.csv")
    assert_kept(lw.from_tables({"Entities": "e.csv"}), "e.csv")


@pytest.mark.parametrize("workers", [False, True])
def test_files_that_a_reader_pulls_in_are_kept_also_after_a_cached_load(workers, monkeypatch):
    monkeypatch.setattr(reading, "_PLAINLY_MANY", 1 if workers else 1000)
    dependencies = {
        "dbt/dbt_project.yml": "name: d",
        "dbt/macros/m.sql": "{% macro two() %}2{% endmacro %}",
        "dbt/models/docs.md": "{% docs m %}Twice{% enddocs %}",
        "dbt/models/s.yml": "models: [{name: m, description: \"{{ doc('m') }}\"}]",
    }
    for name, text in dependencies.items():
        write(name, text)
    write("dbt/models/m.sql", "select a * {{ two() }} as b from t")
    for _ in ("cold", "warm"):
        lineage = lw.load("dbt/models/m.sql", "dbt/models/s.yml")
        for name in dependencies:
            assert_kept(lineage, name)


def test_a_seed_is_kept_and_files_with_no_part_in_the_graph_are_replaced():
    write("dbt_project.yml", "name: d")
    write("seeds/rates.csv", "day,rate\n1,2\n")
    write("models/m.sql", "select rate from {{ ref('rates') }}")
    for _ in range(2):
        lineage = lw.load(".")
        lineage.save("trace.csv", focus="m.rate")
        lineage.impact("rates.rate").to_csv("impact.csv")
        lineage.save("page.html")
        lineage.save("models/lineage.md")
    assert_kept(lineage, "seeds/rates.csv")


@pytest.mark.parametrize(("name", "format"), EXPORTS)
@pytest.mark.parametrize("arguments", [{}, {"layers": ["silver", "gold"], "evidence": False}])
def test_saving_beside_the_input_can_be_rerun_and_forgets_what_was_deleted(name, format, arguments):
    for _ in range(2):
        lw.load(".").save(name, format=format, **arguments)
    assert "doomed" in Path(name).read_text()
    Path("b.sql").rename("c.sql")
    write("c.sql", "CREATE TABLE gold.added AS SELECT y FROM silver.a")
    lw.load(".").save(name, format=format, **arguments)
    assert "added" in Path(name).read_text() and "doomed" not in Path(name).read_text()
    assert_refused(lambda it: lw.load("a.sql", it).save(it, format=format), name)


@pytest.mark.parametrize(("name", "format"), [it for it in EXPORTS if it[0] != "edges.csv"])
def test_an_export_that_was_edited_is_kept_and_one_with_other_line_ends_is_not(name, format):
    lw.load(".").save(name, format=format)
    Path(name).write_bytes(Path(name).read_bytes().replace(b"\n", b"\r\n"))
    lw.load(".").save(name, format=format)
    write(name, Path(name).read_text().replace("doomed", "renamed"))
    assert_refused(lambda it: lw.load(".").save(it, format=format), name)


def test_a_row_added_to_an_exported_csv_is_never_lost():
    lw.load(".").save("edges.csv")
    write("edges.csv", Path("edges.csv").read_text() + "crm.by_hand,,silver.a,,lineage,,False,,,\n")
    assert_refused(lambda it: lw.load(".").save(it, layers="gold"), "edges.csv")
    for _ in range(2):
        lw.load(".").save("edges.csv")
        assert "crm.by_hand" in Path("edges.csv").read_text()


@pytest.mark.parametrize("query", ["edges", "column_edges"])
def test_rows_saved_beside_the_input_can_be_saved_again_but_not_fewer(query):
    for _ in range(2):
        getattr(lw.load("."), query)().to_csv("rows.csv")
    assert_refused(getattr(lw.load("."), query)()[:1].to_csv, "rows.csv")


def test_the_only_copy_of_a_graph_is_kept():
    Path("wiki").mkdir()
    lw.load(".").save("wiki/x-graph.json")
    assert_refused(lw.load("wiki").save, "wiki/x-graph.json")
    lw.from_sql("CREATE TABLE far AS SELECT y FROM silver.a").save("far-graph.json")
    assert_refused(lw.load(".").save, "far-graph.json")


def test_the_commands_keep_inputs_and_read_only_files():
    write("t-graph.json", FRAGMENT)
    assert command("export t-graph.json") == 2 and Path("t-graph.json").read_text() == FRAGMENT
    assert command("build . -o wiki") == command("build . -o wiki") == 0
    built = Path("wiki/sql-graph.json").read_text()
    Path("wiki/viewer.html").chmod(0o444)
    assert command("build . -o wiki") == 2 and Path("wiki/sql-graph.json").read_text() == built
    Path("wiki/viewer.html").chmod(0o644)
    write("wiki/sql-graph.json", edited := json.dumps(json.loads(built) | {"warnings": ["Mine"]}))
    assert command("build . -o wiki") == 2 and Path("wiki/sql-graph.json").read_text() == edited


def test_a_read_only_file_is_kept():
    write("out.txt", "mine")
    Path("out.txt").chmod(0o444)
    Path("link.txt").symlink_to("out.txt")
    for name in ("out.txt", "link.txt"):
        assert_kept(lw.load("."), name, "read-only")


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_the_temporary_file_is_never_more_open_than_its_target(mode, monkeypatch):
    lineage, seen = lw.load("."), []
    write("out.md", "old")
    Path("out.md").chmod(mode)

    def watched(call):
        def watching(*arguments, **keywords):
            result = call(*arguments, **keywords)
            seen.extend(stat.S_IMODE(it.stat().st_mode) for it in Path().glob(".*.tmp"))
            return result

        return watching

    for name in ("open", "fsync"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    lineage.save("out.md")
    assert seen == [0o600, mode] and stat.S_IMODE(Path("out.md").stat().st_mode) == mode


def test_a_pipe_is_written_to_and_stays_a_pipe():
    lineage, read = lw.load("."), []
    os.mkfifo("pipe.csv")
    reader = threading.Thread(target=lambda: read.append(Path("pipe.csv").read_text()), daemon=True)
    reader.start()
    lineage.save("pipe.csv")
    assert Path("pipe.csv").is_fifo()
    reader.join()
    assert "silver.a" in read[0]


def test_a_data_file_that_the_code_reads_is_kept():
    write("n.py", "import pandas as pd\npd.read_csv('in.csv').to_csv('out.csv')")
    write("in.csv", "a,b\n1,2\n")
    with pytest.raises(lw.LineageError, match="one of the inputs"):
        lw.load(".").save("in.csv")
    assert Path("in.csv").read_text() == "a,b\n1,2\n"
