"""Copies are read for any service that can say what an activity is connected to."""

from lineage_widget.inputs.file import InputFile, Settings
from lineage_widget.inputs.json_documents import Object
from lineage_widget.inputs.stores import Store
from lineage_widget.libraries.data_factory.activities import ActivityReader
from lineage_widget.libraries.data_factory.endpoints import Endpoint
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.names import Name
from lineage_widget.plan.operators import Opaque
from lineage_widget.plan.reach import Reach
from tests.languages.pipelines.test_runs import run


class Reader(ActivityReader):
    def dataset(self, activity, end):
        (table,) = activity.settings["inputs" if end == "source" else "outputs"]
        return Endpoint(activity.settings.part(end), Object(table=table), Object(database="Shop"))

    def database(self, activity):
        return Endpoint(Object(), Object(), Object(database="Shop"), "sql")


def test_a_copy_and_a_script():
    copy = {"type": "Copy", "inputs": ["raw.a"], "outputs": ["clean.a"]}
    script = {"type": "Script", "typeProperties": {"scripts": [{"text": "INSERT gold.a SELECT x FROM clean.a"}]}}
    unit = DefinitionBuilder(InputFile("p", Store({}), Settings()))
    Reader(unit, Name("job:p")).read_runs(run(p={"activities": [copy, script]}))
    assert [(write.kind, write.target.id) for write in unit.writes] == [
        ("copy", "shop.clean.a"),
        ("insert", "shop.gold.a"),
    ]


def test_a_value_that_another_pipeline_looks_up_is_a_gap():
    text = "INSERT b SELECT x FROM a WHERE at > '@{activity('Last').output.firstRow.at}'"
    script = {"type": "Script", "typeProperties": {"scripts": [{"text": text}]}}
    unit = DefinitionBuilder(InputFile("p", Store({}), Settings()))
    runs = run(p={"activities": [script]}, q={"activities": [{"type": "Lookup", "name": "Last"}]})
    Reader(unit, Name("job:p")).read_runs(runs)
    used = (unit.plan[op] for op in Reach(unit.plan).used([unit.writes[0].op]))
    assert [op.gap.subject for op in used if isinstance(op, Opaque)] == ["Last.at"]
