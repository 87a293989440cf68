"""The pipeline engine, with a service that is not Fabric."""

import json

from lineage_widget.inputs.file import InputFile, Settings
from lineage_widget.inputs.json_documents import parse_object
from lineage_widget.inputs.stores import Store
from lineage_widget.languages.pipelines import runs


class Factory:
    connection_keys = ("inputs", "outputs")
    file = InputFile("p", Store(), Settings())

    def find_pipeline(self, settings):
        return settings.part("pipeline").text("referenceName")

    def connect(self, path, activity, environment):
        return activity

    def shared_values(self, path, pipeline):
        return {"globalParameters": {"zone": "raw", "password": "hunter2"}}


def run(**pipelines):
    return runs.run_pipelines({name: parse_object(json.dumps(body)) for name, body in pipelines.items()}, {}, Factory())


def loop(items, *activities):
    return {"type": "ForEach", "typeProperties": {"items": items, "activities": activities}}


def test_a_service_supplies_its_own_look_ups():
    call = {"pipeline": {"referenceName": "child"}, "parameters": {"t": "@item()"}}
    source = "@{pipeline().globalParameters.zone}.@{pipeline().parameters.t}"
    copy = {"type": "Copy", "inputs": [source], "outputs": ["@pipeline().globalParameters.password"]}
    found = run(
        child={"parameters": {"t": {}}, "activities": [copy]},
        parent={"activities": [loop(["a", "b"], {"type": "ExecutePipeline", "typeProperties": call})]},
    )
    assert [activity.settings["inputs"] for activity in found.activities["child"]] == [["raw.a"], ["raw.b"]]
    assert "hunter2" not in repr(found)


def test_few_activities_on_large_values_are_cut_short(monkeypatch):
    monkeypatch.setattr(runs, "MOST_STEPS", 10_000)
    costly = {"type": "Wait", "typeProperties": {"n": "@add(item(), length(range(0, 1000)))"}}
    found = run(p={"activities": [loop("@range(0, 100)", costly)]})
    assert found.cut_short == ["p"]
    assert 1 < len(found.activities["p"]) < 10
