import random
from itertools import pairwise

import pytest

import lineage_widget as lw
from lineage_widget.diagram.parts import map_edges, parts_of
from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import BoundStep, Diagnostic, Edge, Step
from tests.widget.browser.graphs import chains, node

SUBJECTS = ("sales", "people", "finance", "supply")
LAYERS = {"source": "sources", "silver": "staging", "gold": "marts"}


def project(name, file=lambda *_: None, subjects=SUBJECTS, size=8, **more):
    """For each subject, `size` chains from source to gold. `name` and `file` take the subject, layer and number."""
    nodes, edges = [], []
    for subject in subjects:
        for number in range(size):
            own = [node(name(subject, it, number), "table", it, file=file(subject, it, number)) for it in LAYERS]
            nodes += own
            edges += (Edge(a.id, b.id, "lineage") for a, b in pairwise(own))
    return Graph([*nodes, *more.get("nodes", ())], [*edges, *more.get("edges", ())], more.get("steps", ()))


def numbered(subject, layer, number):
    return f"t{SUBJECTS.index(subject)}{layer}{number}"


def cards(graph):
    return {(part.layer, part.name): part.count for part in parts_of(graph).all if part.parent is None}


@pytest.mark.parametrize(
    ("name", "file"),
    [
        (numbered, lambda subject, layer, _: f"repo/dbt/models/{LAYERS[layer]}/{subject}/a.sql"),
        (numbered, lambda subject, layer, _: f"01_{layer}/{subject}.Notebook/a.py"),
        (lambda subject, layer, number: f"warehouse.{subject}.{layer}{number}", lambda *_: "sql/all.sql"),
        (lambda subject, layer, number: f"{layer}.dbo.stg_{subject}__t{number}", lambda *_: None),
    ],
)
def test_folders_schemas_or_prefixes_name_the_parts_and_layers_name_none(name, file):
    assert cards(project(name, file)) == {(layer, subject): 8 for layer in LAYERS for subject in SUBJECTS}


def test_a_part_that_holds_its_own_layers_is_one_card_where_its_results_stand():
    graph = project(numbered, lambda subject, layer, _: f"models/{subject}/{LAYERS[layer]}/a.sql")
    assert cards(graph) == {(layer, it): count for layer, count in (("source", 8), ("gold", 16)) for it in SUBJECTS}


def test_domains_come_first_and_edges_are_counted_between_the_cards():
    graph = chains(31)
    names = [f"{part.layer} {part.name}" for part in parts_of(graph).all]
    assert {(names[edge.source], names[edge.target], edge.count) for edge in map_edges(graph)} == {
        (f"{a} {domain}", f"{b} {domain}", count)
        for a, b in pairwise(("bronze", "silver", "gold"))
        for domain, count in (("even", 16), ("odd", 15))
    }


def test_a_dbt_group_names_a_part(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "dbt_project.yml").write_text("name: shop")
    for number in range(42):
        config = f"{{{{ config(group='{SUBJECTS[number % 2]}') }}}}"
        (tmp_path / "models" / f"m{number}.sql").write_text(f"{config} select a from outside{number}")
    assert {name for layer, name in cards(lw.load(tmp_path, cache=False)._graph) if layer == "gold"} == {*SUBJECTS[:2]}


@pytest.mark.parametrize("seed", range(6))
def test_a_map_has_30_cards_at_most_and_every_node_is_in_one(seed):
    rng = random.Random(seed)
    subjects = [f"s{number}" for number in range(rng.choice([3, 20, 90]))]

    def file(subject, *_):
        return "/".join([subject, *rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randrange(3)), "a.sql"])

    graph = project(lambda *own: "_".join(map(str, own)), file, subjects, 600 // len(subjects))
    parts = parts_of(graph)
    alone = len(graph.nodes) - len(parts.of)

    assert 8 <= len(cards(graph)) + alone <= 30
    for at, part in enumerate(parts.all):
        inner = [other.count for other in parts.all if other.parent == at]
        assert part.count == sum(inner) + list(parts.of.values()).count(at)
        assert len(inner) <= 16


def test_unconnected_tables_and_code_that_only_runs_code_are_on_shelves():
    code = [node("job:Nightly", "job", "gold"), *(node(f"notebook:{it}", "notebook", "gold") for it in "ab")]
    graph = project(
        numbered,
        nodes=[node("idle", "table", "source"), *code],
        edges=[Edge("job:Nightly", "notebook:a", "contains")],
        steps=[BoundStep(Step("insert", (), ("t0gold0",), container=f"notebook:{it}")) for it in "ab"],
    )
    parts = parts_of(graph)
    shelved = {node: parts.all[at].name for node, at in parts.of.items() if parts.all[at].shelf}

    assert shelved == {"idle": "Unconnected", "job:Nightly": "Orchestration", "notebook:a": "Orchestration"}
    assert "notebook:b" not in parts.of


@pytest.mark.parametrize("count", [60, 900])
def test_a_few_tables_stand_on_the_map_however_many_metrics_there_are(count):
    metrics = [node(f"metric:m{number}", "metric", "model") for number in range(count)]
    graph = project(numbered, size=1, nodes=metrics, edges=[Edge("t0gold0", it.id, "reads") for it in metrics])
    assert cards(graph) == {("model", "metrics"): count}


def test_a_part_counts_each_gap_once():
    whole = chains(31)
    gaps = [
        Diagnostic("sql-syntax", "No.", subject=subject, extent=whole_nodes(targets, ["bronze.t1"]))
        for subject, targets in (("a", ["gold.t0", "gold.t2"]), ("b", ["gold.t2"]), ("c", []))
    ]
    parts = parts_of(Graph(whole.nodes.values(), whole.edges, whole.bound_steps, gaps)).all
    assert {(it.layer, it.name): it.gaps for it in parts if it.gaps} == {("gold", "even"): 2, ("bronze", "odd"): 1}


def test_a_persons_folder_names_no_part():
    graph = project(numbered, lambda subject, *_: f"Users/{subject}@corp.com/a.py")
    assert not any("corp" in part.name for part in parts_of(graph).all)
