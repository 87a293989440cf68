"""Whatever makes a graph from another keeps each answer's `complete`, and gives away no more than it did."""

import json
import pickle

import pytest

import lineage_widget as lw
from lineage_widget.export.parts import parts_by_kind

SQL = """
CREATE TABLE clean (id INT, amount INT);
CREATE TABLE stage AS SELECT l.id, guess FROM lefty l JOIN hush h ON l.id = h.id;
CREATE TABLE mid AS SELECT id, guess AS g FROM stage;
CREATE TABLE mart AS SELECT id, g FROM mid;
CREATE TABLE kept AS SELECT id FROM mid WHERE g > 0;
CREATE TABLE feed AS SELECT id, amount FROM ${env}.orders;
CREATE TABLE total AS SELECT amount FROM feed;
CREATE TABLE sure AS SELECT amount FROM clean;
"""
QUERIES = ("upstream", "trust_chain", "impact")


@pytest.fixture(scope="module")
def lineage():
    return lw.from_sql(SQL)


def verdicts(lineage, among=None):
    nodes = (among or lineage).nodes()
    places = [x for node in nodes for x in (node.id, *(f"{node.id}.{column.name}" for column in node.columns))]
    return {(query, x): getattr(lineage, query)(x).complete for query in QUERIES for x in places}


@pytest.mark.parametrize(
    ("name", "format"), [("a.json", None), ("a.json", "sqlflow"), ("a.xml", None), ("a.jsonl", None)]
)
def test_an_export_loads_back_with_the_same_gaps(lineage, name, format, tmp_path):
    lineage.save(tmp_path / name, format=format)
    again = lw.load(tmp_path / name)
    assert again.gaps() == lineage.gaps() and len(lineage.gaps()) == 2
    assert verdicts(again) == verdicts(lineage) and {*verdicts(again).values()} == {True, False}


def test_a_gap_that_was_accepted_does_not_come_back_from_a_fragment(tmp_path):
    (tmp_path / "a.sql").write_text(SQL)
    accepted = lw.load(
        tmp_path / "a.sql", config={"ignore": {"warnings": ["ambiguous-column", "unresolved-parameter"]}}
    )
    accepted.save(tmp_path / "a.json")
    assert not lw.load(tmp_path / "a.json").warnings() and all(verdicts(accepted).values())


def test_without_evidence_the_gaps_stay_and_their_text_goes(lineage, tmp_path):
    lineage.save(tmp_path / "a.json", evidence=False)
    again = lw.load(tmp_path / "a.json")
    assert verdicts(again) == verdicts(lineage) and len(again.gaps()) == 2
    assert all(set(gap) <= {"warning", "targets", "sources", "columnsOnly", "cause", "setting"} and gap["cause"].startswith("cause ")
               for gap in json.loads((tmp_path / "a.json").read_text())["lineageWidget"]["gaps"])  # fmt: skip


@pytest.mark.parametrize("hidden", [["stage"], ["stage", "mid"], ["lefty"], ["${env}.orders", "feed"], ["mart"]])
def test_hiding_changes_no_verdict(lineage, hidden):
    plain = lineage.edit(hide=hidden)
    assert verdicts(plain) == verdicts(lineage, among=plain)


def test_a_step_without_columns_stays_a_gap_behind_a_hidden_node():
    lineage = lw.from_sql("CREATE TABLE a (x INT); CREATE TABLE c AS SELECT b.x, a.x AS y FROM b, a")
    assert not lineage.edit(add=[("a", "b")], hide=["b"]).upstream("c.x").complete


def test_a_group_has_the_gaps_of_the_columns_that_it_shows(lineage):
    folded = lineage.edit(groups={"g": ["stage", "mid", "sure"]})
    complete = {x: folded.upstream(x).complete for x in ("g.g", "mart.g", "g.id", "g.amount", "mart.id")}
    assert complete == {"g.g": False, "mart.g": False, "g.id": True, "g.amount": True, "mart.id": True}


def test_a_gap_goes_with_the_ignored_node_that_it_is_about(tmp_path):
    (tmp_path / "a.sql").write_text(SQL)
    lineage = lw.load(tmp_path, config={"ignore": {"nodes": "stage"}})
    assert [gap.code for gap in lineage.gaps()] == ["unresolved-parameter"]
    assert lineage.impact("hush" if "hush" in [node.id for node in lineage.nodes()] else "mid").complete


def test_an_added_edge_closes_a_guess_only_with_the_other_guesses_gone(lineage):
    stated = [("lefty.guess", "stage.guess")]
    assert not lineage.edit(add=stated).upstream("mart.g").complete
    settled = lineage.edit(remove=[("hush.guess", "stage.guess")], add=stated)
    assert settled.upstream("mart.g").complete and not any(hop.ambiguous for hop in settled.upstream("mart.g"))
    assert [gap.code for gap in settled.gaps()] == ["unresolved-parameter"]


def test_an_edge_elsewhere_closes_nothing(lineage):
    edited = lineage.edit(add=[("clean.id", "stage.id"), ("clean", "stage"), ("total", "dashboard:Board")])
    assert [gap.code for gap in edited.gaps()] == [gap.code for gap in lineage.gaps()]


@pytest.mark.parametrize("suffix", ["json", "html", "md", "xml", "jsonl"])
def test_a_slice_keeps_a_gap_and_names_nothing_outside_it(lineage, suffix, tmp_path):
    lineage.save(file := tmp_path / f"a.{suffix}", focus="lefty", direction="downstream", evidence=True)
    text = file.read_text()
    assert "ambiguous-column" in text and "hush" not in text and "orders" not in text.rpartition("<script>")[0]
    if suffix == "json":
        assert not lw.load(file).upstream("mart.g").complete and len(lw.load(file).gaps()) == 1


def test_joining_and_pickling_keep_the_gaps(lineage):
    assert verdicts(lineage | lw.from_sql("CREATE TABLE z (a INT)"), among=lineage) == verdicts(lineage)
    assert verdicts(pickle.loads(pickle.dumps(lineage))) == verdicts(lineage)
    answer = lineage.upstream("mart.g")
    copied = pickle.loads(pickle.dumps(answer))
    assert (copied, copied.complete, copied.gaps, answer[:1].gaps) == (answer, False, answer.gaps, answer.gaps)


def test_each_part_of_a_build_has_the_gaps_of_its_nodes(tmp_path):
    (tmp_path / "a.sql").write_text("CREATE TABLE t AS SELECT x FROM ${env}.s")
    (tmp_path / "n.py").write_text('spark.table("${env}.s").write.saveAsTable("u")')
    for part in parts_by_kind(lw.load(tmp_path)._graph).values():
        assert any(site.node == "${env}.s" for gap in part.warnings for site in gap.extent.targets)


def test_another_producers_warning_is_a_gap_of_what_it_names_alone():
    nodes = [{"id": id} for id in ("bronze.dbo.klant", "silver.dbo.klant", "silver.dbo.order")]
    lineage = lw.load({"version": 1, "nodes": nodes, "warnings": ["No key on silver.dbo.klant.", "Slow run"]})
    assert [lineage.upstream(node["id"]).complete for node in nodes] == [True, False, True]


def test_an_older_fragments_warning_about_a_file_without_steps_doubts_no_other_table():
    warning = {"code": "unreadable-file", "message": "It is binary.", "file": "refunds.sql"}
    extra = {"version": 1, "warnings": [warning]}
    nodes = [{"id": "orders"}, {"id": "refunds"}]
    lineage = lw.load({"nodes": nodes, "edges": [], "warnings": [warning["message"]], "lineageWidget": extra})
    assert [lineage.upstream(node["id"]).complete for node in nodes] == [True, False]
