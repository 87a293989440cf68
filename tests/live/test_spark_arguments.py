"""The arguments of `from_spark`, which are checked without a session."""

from datetime import date, timedelta
from types import SimpleNamespace

import pytest

import lineage_widget as lw
from lineage_widget.live.spark.read import _first_day


def test_since_defaults_to_ninety_days():
    assert _first_day(None) == _first_day(timedelta(90)) == date.today() - timedelta(90)
    assert _first_day("2026-01-31") == date(2026, 1, 31)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"since": "last week"}, "since takes"),
        ({"since": -1}, "since takes"),
        ({"direction": "up"}, "Choose from"),
        ({"depth": -1, "focus": "t"}, "whole number"),
        ({"catalogs": []}, "catalogs takes"),
        ({"lineage_schema": ""}, "names a schema"),
    ],
)
def test_a_wrong_call_of_from_spark_raises_before_spark_is_asked(arguments, message):
    with pytest.raises(lw.LineageError, match=message):
        lw.from_spark(SimpleNamespace(sql=pytest.fail, table=pytest.fail), **arguments)
