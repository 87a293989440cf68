import pytest

from tests.readers.notebooks.notebook_cases import found_in, read_cases


@pytest.mark.parametrize("case", list(read_cases()), ids=lambda case: case["id"])
def test_case(case, load):
    lineage = load(case["files"], params=case["params"])
    found = found_in(lineage)
    assert {key: found[key] for key in case["expected"]} == case["expected"], [w.message for w in lineage.warnings()]
