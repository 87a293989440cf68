"""The lists of methods against the real polars, so that nothing passes for harmless that is not."""

import inspect

import polars as pl
import polars.selectors as cs
import pytest
from polars.testing import assert_frame_equal

from lineage_widget.libraries.polars import columns, functions, groups, model, rows, storage
from lineage_widget.libraries.polars.expressions import METHODS, NAMESPACES
from lineage_widget.libraries.polars.objects import HANDLERS, DataFrame, Series
from tests.notebook_cases import found_in

FRAME = pl.DataFrame({"a": [1.0, 3.0, None, 8.0], "b": [2.0, 9.0, 4.0, 1.0]})
#: Those of earlier versions.
EARLIER = set(
    """apply cat.get_categories fetch flatten groupby groupby_dynamic groupby_rolling group_by_rolling keep_name map_dict
    melt prefix suffix shrink_dtype shrink_to_fit rechunk str.concat take where with_column with_row_count""".split()  # noqa: SIM905
)
START = 'import polars as pl, polars.selectors as cs\ndf = pl.read_csv("i.csv")\n'


def public(thing):
    return sorted(name for name in dir(thing) if not name.startswith("_"))


SPACES = {space: getattr(pl.col("a"), space) for space in NAMESPACES - {"meta"}}
OF_EXPRESSIONS = {*public(pl.Expr), *(f"{space}.{name}" for space, own in SPACES.items() for name in public(own))}


def test_each_name_that_is_modelled_is_one_of_polars():
    assert METHODS.keys() - OF_EXPRESSIONS - {"as_expr", "clone"} <= EARLIER
    for kind, real in ((DataFrame, [*dir(pl.DataFrame), *dir(pl.LazyFrame)]), (Series, dir(pl.Series))):
        ours = {name.strip(".") for own, name in HANDLERS if own is kind}
        assert ours - {*real} <= EARLIER | {name.strip(".") for name in (*storage.DESCRIBING, *storage.SHOWING)}
    assert {*dir(pl)} >= {*functions.HORIZONTAL, *functions.SHORTHANDS, *model.SETTINGS}
    assert {*dir(FRAME.group_by("a"))} >= groups.SHORTHANDS


@pytest.mark.parametrize("name", sorted(rows.UNCHANGING - EARLIER - {"collect_async", "inspect"}))
def test_an_unchanging_method_changes_no_value(name):
    frame = FRAME if hasattr(FRAME, name) else FRAME.lazy()
    assert_frame_equal(getattr(frame, name)(*["a"] * (name == "set_sorted")).lazy().collect(), FRAME)


@pytest.mark.parametrize("name", sorted(rows.SLICING))
def test_a_slicing_method_gives_some_of_the_rows(name):
    frame = FRAME if hasattr(FRAME, name) else FRAME.lazy()
    given = [] if name in ("reverse", "first", "last") else [[1]] if name == "gather" else [2]
    assert set(getattr(frame, name)(*given).lazy().collect().rows()) <= set(FRAME.rows())


@pytest.mark.parametrize("name", sorted(columns.EACH_COLUMN))
def test_a_method_of_each_column_takes_nothing_from_the_others(name):
    given = [0.5] * (name == "quantile")
    first, second = (getattr(frame, name)(*given) for frame in (FRAME, FRAME.with_columns(b=pl.col("b") * 7)))
    assert (first.columns, first["a"].to_list()) == (["a", "b"], second["a"].to_list())


@pytest.mark.filterwarnings("ignore")
def test_a_text_names_a_column_just_where_polars_takes_it_so(load):
    """Each method gets the text `b` in each of its first two places that takes an expression."""
    real = {}
    for name in sorted(name for name in OF_EXPRESSIONS if METHODS.get(name) is METHODS["abs"]):
        method = eval(f"pl.col('a').{name}")
        places = [own for own in inspect.signature(method).parameters.values() if own.kind == own.POSITIONAL_OR_KEYWORD]
        for at, place in enumerate(places[:2]):
            given = [
                "'b'" if own is place else "1" for own in places if own.default is own.empty or own in places[: at + 1]
            ]
            code = f"pl.col('a').{name}({', '.join(given)})"
            if "IntoExpr" in str(place.annotation):
                try:
                    real[code] = "b" in eval(code).meta.root_names()
                except (TypeError, ValueError):
                    continue
    outputs = ", ".join(f"{code}.alias('c{at}')" for at, code in enumerate(real))
    edges = found_in(load(f"{START}df.select({outputs}).write_csv('o.csv')"))["columns"]
    assert len(real) > 70
    assert {code: ("file:i.csv.b", f"file:o.csv.c{at}") in edges for at, code in enumerate(real)} == real


def test_a_method_of_a_frame_without_a_model_is_a_gap_that_names_it(load):
    names = [name for name in public(pl.DataFrame) if not {(DataFrame, name), (DataFrame, f".{name}")} & {*HANDLERS}]
    names = [name for name in names if not name.startswith("write_")]
    lineage = load(START + "".join(f'df.{name}().write_csv("{name}.csv")\n' for name in names))
    assert names
    assert {warning.subject for warning in lineage.warnings()} == set(names)


@pytest.mark.parametrize(
    ("expression", "subject"),
    [
        ('pl.col("a").newer("b")', "newer"),
        ('pl.col("a").geo.area(pl.col("b"))', "geo.area"),
        ('plugin.distance(pl.col("a"), pl.col("b"))', "distance"),
        ('(pl.newer("a", "b") + 1)', "newer"),
        ('plugin.distance("a", "b")', "plugin.distance"),
    ],
)
def test_an_expression_without_a_model_costs_only_its_own_column(load, expression, subject):
    code = f'import plugin\n{START}df.with_columns({expression}.alias("new"), d=pl.col("c") + 1).write_csv("o.csv")'
    lineage = load({"main.py": code, "i.csv": "a,b,c\n1,2,3\n"})
    assert [warning.subject for warning in lineage.warnings()] == [subject]
    assert {edge.source_column for edge in lineage.column_edges() if edge.target_column == "new"} == {"a", "b"}
    assert [lineage.origins(f"file:o.csv.{name}").complete for name in ("new", "d", "a")] == [False, True, True]


@pytest.mark.parametrize(
    "step",
    ["select(cs.numeric())", "drop(cs.string())", "select(pl.sum_horizontal(pl.col(pl.Int64)))", "select(ask())"],
)
def test_columns_that_only_a_run_picks_are_a_gap(load, step):
    lineage = load({"main.py": f'{START}df.{step}.write_csv("o.csv")', "i.csv": "a,b\n1,2\n"})
    assert {edge.source_column for edge in lineage.column_edges()} == {"a", "b"}
    assert lineage.gaps()


def test_conditions_keys_and_order_only_choose(load):
    value = 'pl.when(pl.col("test") > 0).then("v").filter(pl.col("mask")).shift().over("key", order_by="at")'
    lineage = load(f'{START}df.select(out={value}).write_csv("o.csv")')
    roles = {edge.source_column: edge.role for edge in lineage.column_edges()}
    assert roles == {"v": "value"} | dict.fromkeys(("test", "mask", "key", "at"), "condition")


def test_a_tag_crosses_a_join_on_equality(load):
    code = f'{START}pl.read_csv("j.csv").join(df, left_on="key", right_on="a").select("key").write_csv("o.csv")'
    lineage = load({"main.py": code, "lineage.yml": "tags:\n  pii: ['file:i.csv.a']\n"})
    assert ("file:o.csv", "key") in {(row.node, row.column) for row in lineage.tagged("pii")}


def test_names_are_case_sensitive(load):
    code = f'{START}df.with_columns(A=pl.col("b")).select(x="a", y="A").write_csv("o.csv")'
    assert found_in(load(code))["columns"] == {("file:i.csv.a", "file:o.csv.x"), ("file:i.csv.b", "file:o.csv.y")}


def test_a_struct_keeps_its_fields_apart_in_a_later_file(load):
    first = f'{START}df.select(s=pl.struct("a", "b")).write_parquet("m.parquet")'
    second = (
        'import polars as pl\npl.read_parquet("m.parquet").select(pl.col("s").struct.field("b")).write_csv("o.csv")'
    )
    assert ("file:m.parquet.s", "file:o.csv.b") in found_in(load({"one.py": first, "two.py": second}))["columns"]


def test_a_long_chain_that_reuses_its_parts_is_followed(load):
    code = f'{START}e = pl.col("a")\nfor _ in range(200):\n    e = e + e\ndf.select(e).write_csv("o.csv")'
    found = found_in(load(code))
    assert (found["columns"], found["warnings"]) == ({("file:i.csv.a", "file:o.csv.a")}, set())


@pytest.mark.parametrize(
    "given", ["", "'a'", "ask()", "df, df['a']", "[], {}", "lambda *x: x, cs.all()", "None, 1, (2,)"]
)
def test_no_argument_makes_a_model_fail(load, given):
    ours = sorted({name for _, name in HANDLERS if name.isidentifier() and not name.startswith("_")})
    calls = [f"{owner}.{name}({given})" for owner in ("df.clone()", "df['a']") for name in ours]
    calls += [f"df.select(pl.all().{name}({given}))" for name in METHODS]
    calls += [f"df.group_by('a').{name}({given})" for name in public(FRAME.group_by("a"))]
    calls += [f"df.select({space}.{name}({given}))" for space, own in (("pl", pl), ("cs", cs)) for name in public(own)]
    calls += [f"df[{given or ':'}]"]
    for header in ({}, {"i.csv": "a,b\n1,2\n"}):
        lineage = load({"main.py": START + "\n".join(calls), **header})
        assert [(calls[own.line - 3], own.traceback[-160:]) for own in lineage.warnings() if own.traceback] == []
