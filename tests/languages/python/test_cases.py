import pytest

from tests.notebook_cases import check_case, read_cases


@pytest.mark.parametrize("case", list(read_cases("languages/python")), ids=lambda case: case["id"])
def test_case(case, load):
    check_case(case, load)
