import json

import pytest

import lineage_widget as lw
from tests.languages.sql.case_files import FOLDER, found_in, read_cases

FAULTS = [json.loads(line) for line in (FOLDER / "faults.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("case", list(read_cases()), ids=lambda case: case["id"])
def test_case(case):
    lineage = lw.from_sql(case["sql"], dialect=case["dialect"])
    found = found_in(lineage)
    keys = [key for key in ("columns", "tables", "ambiguous", "filters", "warnings") if case[key] is not None]
    wrong = {key: (case[key] - found[key], found[key] - case[key]) for key in keys if case[key] != found[key]}
    assert not wrong, f"(missing, extra): {wrong} {[warning.message for warning in lineage.warnings()]}"


@pytest.mark.parametrize("detected", [False, True], ids=["given", "detected"])
@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case["id"])
def test_faults_of_other_tools(case, detected):
    found = found_in(lw.from_sql(case["sql"], dialect=None if detected else case["dialect"]))
    assert found["columns"] == set(map(tuple, case["columns"]))
    assert found["tables"] == set(map(tuple, case["tables"]))
    assert found["warnings"] == set()
