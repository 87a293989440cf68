"""The steps of pipelines and dataflows: their job and their lines."""

import json
from pathlib import Path

import pytest

import lineage_widget as lw
from tests.readers.fabric.test_cases import cases, write

SAMPLES = Path(__file__).parents[4] / "shared" / "samples" / "fabric"
TABLE = 'Sql.Database("s.example", "db"){[Schema="s", Item="a"]}[Data]'


def test_a_job_holds_its_steps(tmp_path):
    sections = next(case.values[0] for case in cases() if "a file to a table" in case.id)
    (step,) = write(tmp_path, sections).steps()
    assert (step.kind, step.container, step.file, step.line) == ("copy", "job:P", "P.DataPipeline/pipeline-content.json", 2)  # fmt: skip


def test_an_activitys_steps_span_it(tmp_path):
    script = {"name": "s", "type": "Script", "typeProperties": {"scripts": [{"text": "INSERT u\nSELECT a FROM t"}]}}
    activity = json.dumps(script, indent=1)
    (tmp_path / "pipeline-content.json").write_text(f'{{"properties": {{"activities": [\n{activity}\n]}}}}')
    assert [(step.line, step.end_line) for step in lw.load(tmp_path).steps()] == [(2, 2 + activity.count("\n"))]


def test_a_pasted_query_is_a_step_that_spans_it():
    flow = lw.from_text(f"section Section1;\nshared Q = let\n  a = {TABLE}\nin\n  a;\n")
    assert [(edge.source, edge.target) for edge in flow.edges()] == [("db.s.a", "job:dataflow")]
    assert [(step.line, step.end_line) for step in flow.steps()] == [(2, 5)]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs the shared samples")
def test_the_samples():
    lineage = lw.load(SAMPLES, cache=False)
    edges = {(edge.source, edge.target) for edge in lineage.edges()}
    assert ("file:capacities", "file:FUAM_Lakehouse/Files/raw/capacities/capacities.json") in edges
    assert ("dbo.quota_fabric", "model:fabric.quota_fabric") in edges
    inputs = {(hop.node, hop.column) for hop in lineage.upstream("model:fabric.quota_fabric.Quota Ratio")}
    assert {("dbo.quota_fabric", "Usage"), ("dbo.quota_fabric", "Limit")} <= inputs
