"""What stands in for Fabric and Databricks when an example calls them. Nothing leaves this machine."""

import inspect
import sys
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

import lineage_widget as lw
from tests.live.stand_in import TOKEN, WORKSPACE, StandIn
from tests.live.workspace import ITEMS

EXPORT = Path(__file__).parents[2] / "examples" / "unity-export"


@contextmanager
def stand_ins(spark=None):
    """Gives the names that a platform's notebook has.

    `from_fabric` is the real one, sent to a loopback server. Without a `spark` session, `from_spark` only has its
    arguments checked, and reads an export of Unity Catalog's tables instead.
    """
    from_fabric, from_spark = lw.from_fabric, lw.from_spark

    def local_fabric(workspace=None, *, token=None, endpoint=None):
        return from_fabric(workspace and "Shop", token=token, endpoint=server.endpoint)

    def exported(*arguments, **keywords):
        inspect.signature(from_spark).bind(*arguments, **keywords)
        return lw.load(EXPORT)

    credential = SimpleNamespace(get_token=lambda scope: SimpleNamespace(token=TOKEN))
    modules = {
        "notebookutils": {
            "runtime": SimpleNamespace(context={"currentWorkspaceId": WORKSPACE}),
            "credentials": SimpleNamespace(getToken={"pbi": TOKEN}.get),
        },
        "azure": {},
        "azure.identity": dict.fromkeys(("AzureCliCredential", "DefaultAzureCredential"), lambda: credential),
    }
    with StandIn(ITEMS) as server, pytest.MonkeyPatch.context() as patch:
        for name, content in modules.items():
            patch.setitem(sys.modules, name, module_from_spec(ModuleSpec(name, None)))
            vars(sys.modules[name]).update(content)
        patch.setattr(lw, "from_fabric", local_fabric)
        if spark is None:
            patch.setattr(lw, "from_spark", exported)
        yield {"spark": spark or object()}
