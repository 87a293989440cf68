"""Every public call shows its use, and every example in the source is true."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import lineage_widget as lw
from lineage_widget.queries.diff import Diff
from lineage_widget.queries.rows import Card
from tests.interface.surface import calls
from tests.manual.platforms import stand_ins

PUBLIC = calls() | {"Card.to_dict": Card.to_dict, "Diff.to_markdown": Diff.to_markdown, "lineage_widget": lw}
PUBLIC |= {name: one for name in lw.__all__ if isinstance(one := getattr(lw, name), type)}


@pytest.fixture(scope="module")
def names():
    with stand_ins() as given:
        yield given


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, names):
    """A method's example goes on from its class's."""
    owner, _, short = name.rpartition(".")
    own = PUBLIC[name].__doc__
    assert ">>>" in own and "+SKIP" not in own
    assert isinstance(PUBLIC[name], type) or short in own.partition(">>>")[2] or short == "__or__"
    text = f"{getattr(lw, owner).__doc__}\n\n{own}" if owner in lw.__all__ else own
    example = doctest.DocTestParser().get_doctest(text, dict(names), name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0


def test_the_examples_of_internal_modules_run():
    source, public = Path(lw.__file__).parents[1], {one.__doc__ for one in PUBLIC.values()}
    files = [file for file in source.glob("lineage_widget/*/**/*.py") if ">>>" in file.read_text(encoding="utf-8")]
    modules = (import_module(".".join(file.relative_to(source).with_suffix("").parts)) for file in files)
    found = [one for module in modules for one in doctest.DocTestFinder().find(module) if one.docstring not in public]
    results = [doctest.DocTestRunner().run(one) for one in found if one.examples]
    assert len(results) > 20 and not any(result.failed for result in results)


def test_reprs_are_short_and_say_what_they_hold():
    lineage = lw.demo()
    for answer, telling in (
        (lineage, "nodes"),
        (lineage.show("fct_sales"), "gold.dbo.fct_sales"),
        (lineage.column_edges(), "source_column="),
        (lineage.summary(), "known_origin: "),
        (lineage.info("fct_sales"), "columns: 7 rows"),
        (lineage.business_360("Net Revenue"), "owner: treasury"),
        (lineage.diff(lineage), "No changes."),
    ):
        lines = repr(answer).splitlines()
        assert telling in repr(answer) and len(lines) <= 20 and max(map(len, lines)) <= 120, repr(answer)
