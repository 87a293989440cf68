import pytest

from tests.notebook_cases import check_case, load, read_cases

__all__ = ["load"]


@pytest.mark.parametrize("case", list(read_cases("readers/places")), ids=lambda case: case["id"])
def test_case(case, load):
    check_case(case, load)
