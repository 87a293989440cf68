import glob

import pytest

from lineage_widget.inputs.patterns import glob_fits, is_ignored, path_fits

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("pattern", "fitting", "others"),
    [
        ("marts/", ["marts/a.sql", "x/MARTS/y/a.sql", "marts/"], ["datamarts/a.sql", "marts.sql"]),
        ("Models/Sales/", ["models/sales/a.sql", "dbt/models/sales/a.sql"], ["models/x/sales/a.sql"]),
        ("/marts/", ["marts/a.sql"], ["x/marts/a.sql"]),
        (".\\marts\\a.sql", ["marts/a.sql"], ["x/marts/a.sql"]),
        ("*", ["a.sql", "x/y/a.sql"], []),
        ("/", ["a.sql", "x/y/a.sql"], []),
        ("*.bak.sql", ["x/a.bak.sql"], ["a.sql"]),
        ("models/*", ["models/a.sql", "models/x/y/a.sql"], ["a.sql"]),
        ("models/*.sql", ["models/a.sql"], ["models/x/a.sql"]),
        ("models/**", ["models/a.sql", "models/x/a.sql"], ["x/a.sql"]),
        ("models/**/a.sql", ["models/a.sql", "models/x/y/a.sql"], ["models/xa.sql"]),
        ("/models/**.sql", ["models/a.sql", "models/x/y/a.sql"], ["a.sql", "models/a.py"]),
        ("/stg**old**.sql", ["stg_old.sql", "stg/x/old/y/a.sql"], ["stg/new/a.sql"]),
        ("v?/", ["v1/a.sql"], ["v10/a.sql"]),
        ("[old]/", ["[old]/a.sql"], ["o/a.sql"]),
        ("#tmp/", ["#tmp/a.sql"], ["tmp/a.sql"]),
        ("!Été /", ["!éTÉ /a.sql"], ["!été/a.sql"]),
    ],
)
def test_path_patterns_of_the_config(pattern, fitting, others):
    assert [path for path in (*fitting, *others) if path_fits(pattern, path)] == fitting


@pytest.mark.parametrize(
    ("pattern", "fitting", "others"),
    [
        ("*.yml", ["A.YML"], ["x/a.yml", "x.yml/a.sql"]),
        ("**/*.yml", ["a.yml", "x/y/a.yml"], ["x.yml/a.sql"]),
        ("jobs/*", ["jobs/a"], ["jobs/x/a", "x/jobs/a"]),
        ("jobs/**", ["jobs/a", "jobs/x/a"], ["jobs"]),
        ("**", ["a", "x/a"], []),
        (glob.escape("[v*]/") + "**", ["[v*]/a"], ["v/a", "[v1]/a"]),
        ("[z-a].yml", [], ["a.yml"]),
    ],
)
def test_globs(pattern, fitting, others):
    assert [path for path in (*fitting, *others) if glob_fits(pattern, path)] == fitting


def test_an_ignore_file():
    text = "# a.sql\nm_[0-9].sql\nmodels/old/*\n!keep.sql\ntmp/\n"
    ignored = ["models/m_1.sql", "models/old/x/a.sql", "x/tmp/a.sql"]
    others = ["a.sql", "models/m_x.sql", "models/old/keep.sql", "x/models/old/a.sql", "tmp"]
    assert [path for path in (*ignored, *others) if is_ignored(text, path)] == ignored
