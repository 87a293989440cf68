"""Programs that real polars runs: written ones, whose lineage must be exact, and generated ones."""

import random
import re
from pathlib import Path

import pytest

from tests.libraries.referee import Verdict, judge, read_programs

PROGRAMS = read_programs(Path(__file__).parent / "programs.txt")
IMPORTS = "import numpy as np\nimport polars as pl\nimport polars.selectors as cs\n"


def whole(body):
    reads = "".join(f'{name} = pl.read_csv("{name}.csv")\n' for name in "ab" if re.search(rf"\b{name}\b", body))
    return f'{IMPORTS}{reads}{body}\nout.write_csv("out.csv")\n'


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_written_program_is_exact(name, tmp_path):
    blind, verdict = judge(whole(PROGRAMS[name]), tmp_path)
    assert verdict == Verdict([], [], [], [])
    assert not blind.missing or blind.warnings


#: `{p}` and `{q}` are expressions of numbers, and `{key}` is a column of texts.
EXPRESSIONS = [
    "({p} * 2 - {q})",
    "(1 + {p}).abs()",
    "{p}.fill_null({q})",
    "{p}.clip(upper_bound={q})",
    "pl.when({p} > 8).then({q}).otherwise(0.0)",
    'pl.when(pl.col("{key}") == pl.col("{key}").first()).then({p}).when({q} > 5).then(1.0)',
    '({p} - {q}.mean().over("{key}"))',
    '{p}.shift().over("{key}", order_by="{column}")',
    "{p}.cum_sum()",
    "({p} / {q}.filter({p} > 6).sum())",
    "pl.max_horizontal({p}, {q})",
    'pl.struct(u={p}, v={q}).struct.field("v")',
    'pl.struct(u={p}, v={q}).map_elements(lambda r: 1.0 if r["u"] else 0.0, return_dtype=pl.Float64)',
    "pl.concat_list({p}, {q}).list.min()",
]
#: `{e}` is such an expression, `{column}` and `{other}` are columns of numbers, and `{new}` is a new one.
STEPS = [
    "a.with_columns({new}={e})",
    'a.with_columns({e}.alias("{new}"), {column}=pl.col("{other}"))',
    'a.with_columns({e}.alias("{column}"))',
    'a.with_columns(pl.col("{column}", "{other}") * {e})',
    'a.with_columns(pl.exclude("k", "g", "{column}").fill_null(pl.col("{column}")))',
    'a.with_columns(cs.starts_with("c") + pl.col("{column}"))',
    "a.filter({e}.fill_null(0) != 3)",
    'a.sort("{column}", maintain_order=True)',
    'a.unique(["{key}", "{column}"], keep="first", maintain_order=True)',
    'a.rename({{"{column}": "{other}", "{other}": "{column}"}})',
    'a.join(a.group_by("{key}").agg({new}=pl.col("{column}").max()), on="{key}", maintain_order="left")',
    'a.join(b.select("k", {new}="w"), on="k", how="left", maintain_order="left")',
    'pl.concat([a, a.with_columns({column}="{other}")])',
]
ENDS = [
    "a",
    'a.drop("{column}")',
    'a.select({e}, "g")',
    'a.select(pl.exclude("{key}").name.suffix("_z"))',
    'a.group_by("{key}", maintain_order=True).agg(pl.col("{column}", "{other}").min(), pl.len())',
    'a.unpivot(["{column}", "{other}"], index="{key}")',
    'a.pivot("g", index="k", values="{column}", aggregate_function="sum")',
    'a.select("{key}", "{column}").to_dummies("{key}")',
    'a.select("k", "x").join(b, on="k", how="full", maintain_order="left_right")',
]


def generate(seed):
    rng, numbers, lines = random.Random(seed), ["x", "y", "n"], ['a = a.select("k", "g", "x", "y", "n")']

    def fill(text, depth, new=""):
        column, other = rng.sample(numbers, 2)
        parts = {name: expression(depth - 1) for name in "pqe" if f"{{{name}}}" in text}
        return text.format(column=column, other=other, key=rng.choice("kg"), new=new, **parts)

    def expression(depth):
        if depth and rng.random() < 0.7:
            return fill(rng.choice([own for own in EXPRESSIONS if depth > 1 or "over" not in own]), depth)
        return f'pl.col("{rng.choice(numbers)}")'

    for at, step in enumerate(rng.choices(STEPS, k=4)):
        lines.append("a = " + fill(step, 3, f"c{at}"))
        numbers += [f"c{at}"] * ("{new}" in step)
    return whole("\n".join([*lines, "out = " + fill(rng.choice(ENDS), 3)]))


@pytest.mark.parametrize("seed", [*range(10), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(10, 30))])
def test_a_generated_program_has_its_columns_and_misses_no_input(seed, tmp_path):
    for verdict in judge(program := generate(seed), tmp_path):
        assert (verdict.columns, verdict.missing, verdict.warnings) == ([], [], []), program
