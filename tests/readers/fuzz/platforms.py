"""Load damaged files of the platforms, and fail with the traceback of any fault of ours."""

import json
from contextlib import contextmanager
from unittest import mock

import lineage_widget as lw
from lineage_widget.api.lineage import Lineage
from lineage_widget.inputs.stores import Store
from lineage_widget.link.packing import pack, unpack
from lineage_widget.model.faults import FAULT_CODE
from lineage_widget.plan.unit import UnitBuilder
from lineage_widget.reading.discover import from_store
from tests.readers.fuzz.mutate import texts


@contextmanager
def _encoded_units():
    def encoded(builder, *arguments, **keywords):
        unit = build(builder, *arguments, **keywords)
        unpack(pack(unit))  # As the cache does.
        return unit

    build = UnitBuilder.build
    with mock.patch.object(UnitBuilder, "build", encoded):
        yield


def loaded(files):
    """The lineage of files in memory, beside one that is sound and must not suffer."""
    contents = {path: one if isinstance(one, str | bytes) else json.dumps(one) for path, one in files.items()}
    contents["sound.sql"] = "CREATE VIEW sound_view AS SELECT a FROM sound_table"
    store = Store({path: one if isinstance(one, bytes) else one.encode() for path, one in contents.items()})
    with _encoded_units():
        lineage: lw.Lineage = Lineage(from_store(store))
        lineage.column_edges()
    faults = [f"{warning.message}\n{warning.traceback}" for warning in lineage.warnings() if warning.code == FAULT_CODE]
    assert not faults, faults[0]
    assert ("sound_table", "sound_view") in {(edge.source, edge.target) for edge in lineage.edges()}
    return lineage


def damaged_folders(folders, count, words):
    """Each folder maps paths to texts. The damage may fall in any file, and move text from one to another."""
    joined = ["".join(f"\0{path}\0{text}" for path, text in files.items()) for files in folders]
    paths = {path for files in folders for path in files}
    for text in texts(joined, count, words):
        pieces = text.split("\0")
        yield {path: body for path, body in zip(pieces[1::2], pieces[2::2], strict=False) if path in paths}
