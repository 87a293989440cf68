"""A template is blamed for what it did, and never for an exception in our own code."""

import pytest

from lineage_widget.readers.dbt.database import Adapter
from lineage_widget.readers.dbt.macros import MacroLibrary

QUOTE = "{{ adapter.quote('b') }}"


@pytest.fixture
def broken_quote(monkeypatch):
    def quote(self, name):
        raise KeyError(name)

    monkeypatch.setattr(Adapter, "quote", quote)


@pytest.mark.usefixtures("broken_quote")
@pytest.mark.parametrize("item", [QUOTE, "{{ quoted() }}"], ids=["model", "macro"])
def test_our_fault_is_reported_as_ours_and_costs_one_column(project, item):
    files = {
        "macros/quoted.sql": f"{{% macro quoted() %}}{QUOTE}{{% endmacro %}}",
        "models/m.sql": f"select a,\n{item} as b\nfrom raw.s",
    }
    loaded = project(files)
    (warning,) = loaded.lineage.warnings()
    assert (warning.code, warning.file, warning.line) == ("reader-failed", "models/m.sql", 2)
    assert warning.traceback.endswith(" in quote")
    assert loaded.into("m") == ["raw.s.a > a"]


@pytest.mark.usefixtures("broken_quote")
def test_our_fault_in_a_setting_is_not_passed_over(project):
    loaded = project({"models/m.sql": "select a from raw.s"}, settings=f'models:\n  +alias: "{QUOTE}"')
    assert (loaded.codes, loaded.into("m")) == (["reader-failed"], ["raw.s.a > a"])


def test_a_type_error_beneath_the_function_that_was_called_is_ours(project, monkeypatch):
    monkeypatch.setattr(MacroLibrary, "dispatch", lambda *arguments: len(5))
    assert project({"models/m.sql": "select a,\n{{ adapter.dispatch('f')() }} as b\nfrom raw.s"}).codes == [
        "reader-failed"
    ]


@pytest.mark.parametrize(
    "mistake",
    ["1 / 0", "{}.pop('a')", "1 in 5", "ref()", "source('raw')", "config(5)", "var([])", "modules.re.match('(', '')"],
)
def test_a_templates_own_mistake_is_reported_as_its_own(project, mistake):
    assert project({"models/m.sql": f"select a,\n{{{{ {mistake} }}}} as b\nfrom raw.s"}).codes[0] == "invalid-jinja"
