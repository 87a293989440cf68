"""Each table and file in OneLake has one name, however it is reached."""

import json

import pytest

from lineage_widget.inputs.file import InputFile, Settings
from lineage_widget.inputs.stores import Store
from lineage_widget.platforms.fabric.onelake import workspace_of

LOGICAL, PHYSICAL = "aaaaaaaa-bbbb-cccc-dddd-eeeeffffffff", "ffffffff-eeee-dddd-cccc-bbbbaaaaaaaa"
PAIRED, DISPUTED = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
ONELAKE = "abfss://${workspace}@onelake.dfs.fabric.microsoft.com"


def platform(kind, name, guid=""):
    return json.dumps({"metadata": {"type": kind, "displayName": name}, "config": {"logicalId": guid}})


def notebook(guid, name):
    return f'# META "default_lakehouse": "{guid}",\n# META "default_lakehouse_name": "{name}"'


def store(files):
    return Store({path: text.encode() for path, text in files.items()})


WORKSPACE = {
    "old.Lakehouse/.platform": platform("Lakehouse", "Gold", LOGICAL),
    "old.Lakehouse/lakehouse.metadata.json": '{"defaultSchema": "dbo"}',
    "Raw.Lakehouse/lakehouse.metadata.json": "{}",
    "a.Notebook/notebook-content.py": notebook(PAIRED, "Raw"),
    "b.Notebook/notebook-content.py": notebook(PHYSICAL, "Raw"),
    "c.Notebook/notebook-content.py": notebook(DISPUTED, "Raw"),
    "d.Notebook/notebook-content.py": notebook(DISPUTED, "Gold"),
}


@pytest.mark.parametrize(
    ("written", "default", "expected"),
    [
        ("T", "Gold", "gold.dbo.t"),
        ("sales.t", "Gold", "gold.sales.t"),
        ("gold.t", "Gold", "gold.gold.t"),
        ("raw.t", "Gold", "raw.t"),
        ("dbo.t", "Raw", "raw.t"),
        ("gold.t", "Raw", "gold.dbo.t"),
        ("elsewhere.t", "Raw", "elsewhere.t"),
        ("my workspace.gold.dbo.t", "Raw", "gold.dbo.t"),
        ("my workspace.raw.t", "Gold", "raw.t"),
        ("t", None, "t"),
        ("Tables/t", "Gold", "gold.dbo.t"),
        ("/lakehouse/default/Tables/t/day=1/part-0.parquet", "Raw", "raw.t"),
        (f"{ONELAKE}/Gold.Lakehouse/Tables/dbo/T/", None, "gold.dbo.t"),
        (f"{ONELAKE}/{PHYSICAL}/Tables/t", None, "gold.dbo.t"),
        (f"https://westus-onelake.dfs.fabric.microsoft.com/w/{LOGICAL}/Tables/dbo/t", None, "gold.dbo.t"),
        (f"{ONELAKE}/{PAIRED}/Tables/t", None, "raw.t"),
        (f"{ONELAKE}/{DISPUTED}/Tables/t", None, f"{DISPUTED}.t"),
        ("Files/in/a.csv", "Raw", "file:Raw/Files/in/a.csv"),
        (f"{ONELAKE}/raw.lakehouse/Files/in/a.csv?sig=x", None, "file:Raw/Files/in/a.csv"),
        ("s3://ann:pw@box/Tables/t", "Raw", "file:s3://box/Tables/t"),
    ],
)
def test_one_name_however_it_is_reached(written, default, expected):
    workspace = workspace_of(InputFile("x", store(WORKSPACE), Settings()))
    lakehouse = workspace.default_lakehouse({"dependencies": {"lakehouse": {"default_lakehouse_name": default}}})
    name = workspace.path(written, lakehouse) if "/" in written else workspace.table(written.split("."), lakehouse)
    assert name.id == expected


def test_the_workspace_is_read_once_for_all_files():
    files, reads = store(WORKSPACE), []
    read = files.read
    files.read = lambda path, limit=-1: reads.append(path) or read(path, limit)
    for path in WORKSPACE:
        workspace_of(InputFile(path, files, Settings()))
    assert sorted(reads) == sorted(WORKSPACE)
