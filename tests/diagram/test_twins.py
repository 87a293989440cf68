"""The browser walks and searches a slice by itself. It must answer as the kernel does."""

import json
import subprocess
from pathlib import Path

import msgspec
import pytest

import lineage_widget as lw
from lineage_widget.diagram.options import ViewOptions
from lineage_widget.diagram.slice import slice_of
from lineage_widget.export.export import prepare
from lineage_widget.export.scene import whole_slice
from lineage_widget.queries.impact import impact
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.search import search
from lineage_widget.queries.tagged import tagged
from lineage_widget.queries.trace import trace
from lineage_widget.queries.trace_notes import trace_with_notes
from tests.widget.browser.graphs import chains, every_kind

JS = Path(__file__).parents[2] / "js"
STARS = """
    CREATE TABLE b AS SELECT * FROM a;
    CREATE TABLE c AS SELECT * EXCEPT (secret) FROM b WHERE live;
    CREATE TABLE d AS SELECT amount * 2 AS twice, secret, 1 AS one FROM c;
    CREATE TABLE e AS SELECT guess FROM a JOIN d2 ON a.id = d2.id;
    INSERT INTO a (amount) SELECT twice FROM d;
    CREATE TABLE f AS WITH w AS (SELECT twice, one FROM d) SELECT one FROM w;
    UPDATE d SET one = twice WHERE secret > 0;
"""
CODE = """
    CREATE TABLE t (id INT, live INT, mail TEXT);
    DELETE FROM t WHERE id NOT IN (SELECT id FROM kept);
    GO
    CREATE PROCEDURE p AS BEGIN
      IF EXISTS (SELECT 1 FROM t WHERE live = 1) PRINT 'some';
      DECLARE @n INT; SELECT @n = count(*) FROM t WHERE live = 1;
      INSERT INTO u (h, n) SELECT HASHBYTES('MD5', mail), 1 FROM t;
    END
    GO
    CREATE VIEW v AS SELECT h, count(h) AS n FROM u GROUP BY h;
"""
GAPS = """
    CREATE TABLE people (id INT, born DATE);
    CREATE TABLE hand (id INT);
    CREATE TABLE paid AS SELECT id, amount FROM ${env}.orders;
    CREATE TABLE mixed AS SELECT p.id, guess, md5(d.day) AS day, d.day AS plain
    FROM paid p JOIN people ON p.id = people.id JOIN days d ON d.day = people.born;
    CREATE VIEW late AS SELECT * FROM mixed;
"""
GRAPHS = {
    "code": lambda: lw.from_sql(CODE, dialect="tsql").edit(nodes={"t.mail": {"tags": ["pii"]}})._graph,
    "demo": lambda: lw.demo()._graph,
    "stars": lambda: lw.from_sql(STARS, dialect="databricks")._graph,
    "kinds": every_kind,
    "gaps": lambda: lw.from_sql(GAPS).edit(add=[("hand", "late")], nodes={"people.born": {"tags": ["pii"]}})._graph,
}


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    script = tmp_path_factory.mktemp("twins") / "answer.cjs"
    build = "require('esbuild').buildSync({entryPoints: ['test/answer.ts'], bundle: true, platform: 'node', outfile: process.argv[1]})"
    subprocess.run(["node", "--input-type=commonjs", "-e", build, script], cwd=JS, check=True)

    def answers(part, targets, texts=(), tags=()):
        question = msgspec.json.encode({"slice": part, "names": list(map(str, targets)), "texts": texts, "tags": tags})
        return json.loads(subprocess.run(["node", script], input=question, capture_output=True, check=True).stdout)

    return answers


def everything(graph):
    return [
        Target(node.id, column) for node in graph.nodes.values() for column in (None, *(it.name for it in node.columns))
    ]


def traced(graph, target):
    return sorted([str(Target(hop.node, hop.column)), hop.direction, hop.depth] for hop in trace(graph, target))


@pytest.mark.parametrize("name", GRAPHS)
def test_trace_and_impact_of_every_node_and_column(ask, name):
    graph = GRAPHS[name]()
    targets = everything(graph)
    for target, answer in zip(targets, ask(slice_of(graph), targets)["names"], strict=True):
        assert answer["complete"], target
        assert sorted(answer["trace"]) == traced(graph, target), target
        assert sorted(answer["impact"]) == sorted(
            [str(Target(hit.node, hit.column)), hit.effect, hit.ambiguous] for hit in impact(graph, target)
        ), target
        for key, own in (
            ("originGaps", trace_with_notes(graph, target, "upstream")),
            ("impactGaps", impact(graph, target)),
        ):
            assert {*answer[key]} == {gap.code for gap in own.gaps}, target
        told = [f"{', '.join(nodes)} ({at}) names {node}.{column}" for node, column, nodes, at in answer["idle"]]
        assert sorted(told) == sorted(note.partition(" to no effect")[0] for note in impact(graph, target).notes)


@pytest.mark.parametrize("name", ["code", "stars"])
def test_the_report_of_a_column_gives_its_whole_impact(ask, name):
    graph = GRAPHS[name]()
    for target in (it for it in everything(graph) if it.column):
        [answer] = ask(whole_slice(prepare(graph, str(target), ViewOptions(), True, ())), [target])["names"]
        hits = [[str(Target(hit.node, hit.column)), hit.effect, hit.ambiguous] for hit in impact(graph, target)]
        assert sorted(answer["impact"]) == sorted(hits), target


@pytest.mark.parametrize("name", ["code", "demo", "gaps"])
def test_where_a_tag_goes(ask, name):
    graph = GRAPHS[name]()
    [found] = ask(slice_of(graph), [], tags=["pii"])["tagged"]
    expected = {
        (*place, exposure)
        for place, exposure in {(row.node, row.column): row.exposure for row in tagged(graph, "pii")}.items()
    }
    assert set(map(tuple, found)) == expected and len({exposure for *_, exposure in expected}) > 1


def test_search(ask):
    graph = lw.demo()._graph
    texts = ["orders", "CUST", "amount", "_id", "dbo.", "fct_sales.am", "sales fct", "rate", "paid", "(", "zzz", " "]
    expected = [[str(Target(it.node, it.column)) for it in search(graph, text)[:50]] for text in texts]
    assert ask(slice_of(graph), [], texts)["searches"] == expected


@pytest.mark.parametrize("budget", [9_000, 60_000])
def test_a_partial_slice_never_passes_off_part_of_a_path_as_all(ask, budget):
    graph = chains(40, width=12)
    focus = Target("silver.t7", "c0")
    targets = [focus, *everything(graph)]
    answers = ask(slice_of(graph, [focus], budget=budget), targets)["names"]
    complete = [
        (target, answer) for target, answer in zip(targets, answers, strict=True) if answer and answer["complete"]
    ]

    assert complete[0][0] == focus
    assert len(complete) < len(targets)
    for target, answer in complete:
        assert sorted(answer["trace"]) == traced(graph, target), target
