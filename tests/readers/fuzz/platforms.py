"""Load damaged files of the platforms, with every internal error let through."""

import json
from contextlib import contextmanager
from unittest import mock

import msgspec

import lineage_widget as lw
from lineage_widget.api.lineage import Lineage
from lineage_widget.inputs.stores import Store
from lineage_widget.plan.unit import Unit, UnitBuilder
from lineage_widget.readers import registry as formats
from lineage_widget.reading.discover import from_store
from tests.readers.fuzz.mutate import texts


@contextmanager
def _uncaught():
    """Each catch-all reports `reader-failed` while it handles the error, so a bare `raise` gives that error back."""

    def reraising(report):
        def checked(*arguments, **keywords):
            if "reader-failed" in arguments:
                raise
            return report(*arguments, **keywords)

        return checked

    def encoded(builder, *arguments, **keywords):
        unit = build(builder, *arguments, **keywords)
        msgspec.msgpack.decode(msgspec.msgpack.encode(unit), type=Unit)  # As the cache does.
        return unit

    build = UnitBuilder.build
    with (
        mock.patch.object(formats, "failure", reraising(formats.failure)),
        mock.patch.object(UnitBuilder, "warn", reraising(UnitBuilder.warn)),
        mock.patch.object(UnitBuilder, "build", encoded),
    ):
        yield


def loaded(files):
    """The lineage of files in memory, beside one that is sound and must not suffer."""
    contents = {path: one if isinstance(one, str | bytes) else json.dumps(one) for path, one in files.items()}
    contents["sound.sql"] = "CREATE VIEW sound_view AS SELECT a FROM sound_table"
    store = Store({path: one if isinstance(one, bytes) else one.encode() for path, one in contents.items()})
    with _uncaught():
        lineage: lw.Lineage = Lineage(from_store(store))
        assert ("sound_table", "sound_view") in {(edge.source, edge.target) for edge in lineage.edges()}
        lineage.column_edges()
    assert "reader-failed" not in {warning.code for warning in lineage.warnings()}
    return lineage


def damaged_folders(folders, count, words):
    """Each folder maps paths to texts. The damage may fall in any file, and move text from one to another."""
    joined = ["".join(f"\0{path}\0{text}" for path, text in files.items()) for files in folders]
    paths = {path for files in folders for path in files}
    for text in texts(joined, count, words):
        pieces = text.split("\0")
        yield {path: body for path, body in zip(pieces[1::2], pieces[2::2], strict=False) if path in paths}
