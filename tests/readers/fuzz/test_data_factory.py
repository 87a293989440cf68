"""Damaged data flow scripts, factories and templates crash nothing, and none takes for ever."""

import pytest

from tests.readers.data_factory.factory import STORES
from tests.readers.data_factory.test_data_flows import CASES, SOURCES, flow
from tests.readers.data_factory.test_synapse import COPY, WORKSPACE, template
from tests.readers.fuzz.mutate import documents, surviving, texts
from tests.readers.fuzz.platforms import loaded

SCRIPTS = [f"parameters{{ p as string ('a') }}\n{SOURCES}{script}\nx sink(keys: [$p]) ~> t" for script in CASES]
WORDS = ("~>", "@(", "each(", "match(", "$$", "$p", "#", ":=", " as ", "{}", "byName(", "compose(", "input(", '"{')


def test_damaged_scripts():
    for script in texts(SCRIPTS, 60, WORDS):
        with surviving(script):
            loaded(STORES | flow(script))


@pytest.mark.parametrize(
    "formula", ["(" * 5000, "-" * 5000 + "a", "a" + ".b" * 5000, "a" + "+1-a" * 5000, "f(" * 99 + "a" + ")" * 99]
)
def test_deep_formulas(formula):
    with surviving(formula[:20]):
        loaded(STORES | flow(f"{SOURCES}s derive(z = {formula}) ~> x\nx sink() ~> t"))


def test_damaged_documents():
    files = STORES | WORKSPACE | COPY | flow(SCRIPTS[0])
    for path, sample in files.items():
        for document in documents([sample], 1):
            with surviving(document):
                loaded(files | {path: document})
    for document in documents([template(files, "Synapse/workspaces")], 10):
        with surviving(document):
            loaded({"template.json": document})
