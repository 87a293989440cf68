"""Programs that real pandas runs: written ones, whose lineage must be exact, and generated ones."""

import random
import re
from pathlib import Path

import pytest

from tests.libraries.referee import Verdict, judge, read_programs

PROGRAMS = read_programs(Path(__file__).parent / "programs.txt")


def whole(body):
    reads = "".join(f'{name} = pd.read_csv("{name}.csv")\n' for name in "ab" if re.search(rf"\b{name}\b", body))
    return f'import math, re\nimport numpy as np\nimport pandas as pd\n{reads}{body}\nout.to_csv("out.csv")\n'


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_written_program_is_exact(name, tmp_path):
    blind, verdict = judge(whole(PROGRAMS[name]), tmp_path)
    assert verdict == Verdict([], [], [], [])
    assert not blind.missing or blind.warnings


#: `{p}` and `{q}` are columns of numbers, `{key}` is one of texts, and `{new}` is a new one of numbers.
STEPS = [
    'a["{new}"] = a["{p}"] * 2 - a.{q}',
    'a.loc[a["{p}"] > 8, "{q}"] = 0',
    'a.loc[a.{key} == a.{key}.iloc[0], "{new}"] = a["{p}"]',
    "a = a.assign({new}=lambda d: d.{p}.fillna(d.{q}.mean()))",
    'a["{new}"] = np.where(a.{p} > a.{q}, a.{p}, 1)',
    'a["{new}"] = a.groupby("{key}")["{p}"].transform("max")',
    'a["{new}"] = a.groupby("{key}").{p}.shift() + a.{q}.rolling(2).sum()',
    'a["{new}"] = a.apply(lambda r: r.{p} if r["{q}"] > 7 else -1, axis=1)',
    'a["{new}"] = a.{key}.map(a.groupby("{key}").{p}.mean())',
    'a["{new}"] = a[["{p}", "{q}"]].max(axis=1)',
    'a["{new}"] = a.{p} - a[a.{q} > 6].{p}.sum()',
    'a.eval("{new} = {p} + {q}", inplace=True)',
    'alias = a; alias["{p}"] = alias["{p}"].clip(upper=alias["{q}"])',
    'copy = a.copy(); copy["{p}"] = copy["{q}"]',
    'a[["{p}", "{q}"]] = a[["{q}", "{p}"]].values',
    'a = a[a["{p}"] != a["{p}"].max()]',
    'a = a.query("{p} != {q}")',
    'a = a.sort_values("{p}").reset_index(drop=True)',
    'a = a.drop_duplicates(["{key}", "{p}"])',
    'a = a.merge(a.groupby("{key}", as_index=False).agg({new}=("{p}", "sum")), on="{key}")',
    'a = a.merge(b[["k", "w"]].rename(columns={{"w": "{new}"}}), on="k", how="left")',
    'a = pd.concat([a, a.rename(columns={{"{p}": "{q}", "{q}": "{p}"}})], ignore_index=True)',
    'a = a.set_index("{key}").reset_index()',
]
ENDS = [
    "out = a",
    'out = a.drop(columns=["{p}"])',
    'out = a.groupby("{key}")[["{p}", "{q}"]].mean()',
    'out = a.melt(id_vars="{key}", value_vars=["{p}", "{q}"])',
    'out = a.pivot_table(index="k", columns="g", values="{p}", aggfunc="sum")',
    'out = pd.get_dummies(a[["{key}", "{p}"]], columns=["{key}"])',
]


def generate(seed):
    rng, numbers, lines = random.Random(seed), ["x", "y", "n"], ['a = a[["k", "g", "x", "y", "n"]]']
    for at, step in enumerate([*rng.choices(STEPS, k=5), rng.choice(ENDS)]):
        p, q = rng.sample(numbers, 2)
        lines.append(step.format(p=p, q=q, key=rng.choice("kg"), new=f"c{at}"))
        numbers += [f"c{at}"] * ("{new}" in step)
    return whole("\n".join(lines))


@pytest.mark.parametrize("seed", [*range(10), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(10, 30))])
def test_a_generated_program_has_its_columns_and_misses_no_input(seed, tmp_path):
    for verdict in judge(program := generate(seed), tmp_path):
        assert (verdict.columns, verdict.missing, verdict.warnings) == ([], [], []), program
