"""What Fabric's pipelines give the notebooks that they run."""

import json

from lineage_widget.inputs.file import InputFile, Settings
from lineage_widget.platforms.fabric.platform import FABRIC
from lineage_widget.platforms.platform import Launch
from tests.platforms.fabric.test_onelake import LOGICAL, platform, store


def test_a_notebook_gets_the_arguments_of_each_run():
    given = {"t": {"value": {"value": "@item()", "type": "Expression"}}, "password": {"value": "hunter2"}}
    run = {"name": "Run", "type": "TridentNotebook", "typeProperties": {"notebookId": LOGICAL, "parameters": given}}
    items = {"value": "@createArray('a', 'b', 'a')", "type": "Expression"}
    loop = {"name": "Each", "type": "ForEach", "typeProperties": {"items": items, "activities": [run]}}
    files = {
        "N.Notebook/.platform": platform("Notebook", "N", LOGICAL),
        "P.DataPipeline/pipeline-content.json": json.dumps({"properties": {"activities": [loop]}}),
    }
    file = InputFile("N.Notebook/notebook-content.py", store(files), Settings())
    assert FABRIC.launches(file, file.path) == [Launch({"t": "a"}), Launch({"t": "b"})]
