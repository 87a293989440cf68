"""The browser walks and searches a slice by itself. It must answer as the kernel does."""

import json
import subprocess
from pathlib import Path

import msgspec
import pytest

import lineage_widget as lw
from lineage_widget.queries.impact import impact
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.search import search
from lineage_widget.queries.trace import trace
from lineage_widget.view.slice import slice_of
from tests.browser.graphs import chains, every_kind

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
GRAPHS = {
    "demo": lambda: lw.demo()._graph,
    "stars": lambda: lw.from_sql(STARS, dialect="databricks")._graph,
    "kinds": every_kind,
}


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    script = tmp_path_factory.mktemp("twins") / "answer.cjs"
    build = "require('esbuild').buildSync({entryPoints: ['test/answer.ts'], bundle: true, platform: 'node', outfile: process.argv[1]})"
    subprocess.run(["node", "--input-type=commonjs", "-e", build, script], cwd=JS, check=True)

    def answers(part, targets, texts=()):
        question = msgspec.json.encode({"slice": part, "names": list(map(str, targets)), "texts": texts})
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
        told = [f"{', '.join(nodes)} ({at}) names {node}.{column}" for node, column, nodes, at in answer["idle"]]
        assert sorted(told) == sorted(note.partition(" to no effect")[0] for note in impact(graph, target).notes)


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
