import pytest

from lineage_widget.model.names import DottedName


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("gold.Orders", ["gold", "Orders"]),
        (' [Gold] . "Order Lines" ', ["Gold", "Order Lines"]),
        ("main.`a.b``c`.d", ["main", "a.b`c", "d"]),
        ('"a""b".[c]]d]', ['a"b', "c]d"]),
        ("${var.catalog}.sales_${year}", ["${var.catalog}", "sales_${year}"]),
        ("db..orders", ["db", "orders"]),
        ("rows[0].`open", ["rows[0]", "`open"]),
        ("", []),
    ],
)
def test_a_name_is_split_at_the_dots_outside_quotes_and_placeholders(text, parts):
    assert list(DottedName.parse(text)) == parts
