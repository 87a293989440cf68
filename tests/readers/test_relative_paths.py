import pytest

import lineage_widget as lw


def copying(source, target):
    return f"import pandas as pd\npd.read_csv({source!r}).to_csv({target!r})\n"


@pytest.mark.parametrize(
    ("writer", "written", "reader", "read", "node"),
    [
        ("src/prep.py", "data/clean.csv", "notebooks/look.py", "../data/clean.csv", "data/clean.csv"),
        ("a/b/prep.py", "../../data/clean.csv", "a/look.py", "../data/clean.csv", "data/clean.csv"),
        ("prep.py", "./data/clean.csv", "look.py", "data/clean.csv", "data/clean.csv"),
        ("prep.py", "./clean.csv", "look.py", "clean.csv", "clean.csv"),
        ("data/prep.py", "clean.csv", "look.py", "data/clean.csv", "data/clean.csv"),
    ],
)
def test_spellings_of_one_place_are_one_node(writer, written, reader, read, node, folder):
    lineage = lw.load(folder({writer: copying("raw.csv", written), reader: copying(read, "final.csv")}))
    assert [hop.node for hop in lineage.upstream("file:final.csv")] == [f"file:{node}", "file:raw.csv"]
    assert not lineage.gaps()


def test_paths_to_two_places_stay_apart(folder):
    files = {
        "one/prep.py": copying("raw.csv", "out/clean.csv"),
        "two/nb/look.py": copying("../out/clean.csv", "final.csv"),
    }
    assert [hop.node for hop in lw.load(folder(files)).upstream("file:final.csv")] == ["file:two/out/clean.csv"]
