"""Tell a list of sources and targets from data that has such columns too: a network, translations, transfers.

A header that speaks of tables or columns settles it. A bare `source,target` does not, so the other columns and the
first cells are weighed, and what is still open is settled by the rest of the input.
"""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from lineage_widget.readers.tables.sheets import SIDES, Row, plain, position, positions

#: What a list of tables says of its edges, by the words of a header.
_DESCRIPTIVE = re.compile(
    r"(mapping|row|seq|s|sl|sr)?(id|no|number)?|unnamed\d+|(job|pipeline|notebook|procedure|process|task)(id|name|path)?"
    r"|notes?|comments?|remarks?|description|owner|domain|status|tags|schedule|via|(load|refresh)(type|mode|method)"
    r"|(source|target|from|to)?(system|layer|zone)"
)
#: Headers that measure a pair of things, and so suggest data and not lineage.
_MEASURE = re.compile(
    r"(score|weight|similarity|distance|probability|confidence|rating|amount|price|bytes|packets|accuracy|sentiment)s?$"
    r"|^(value|count|n|cost|port|protocol|label|split|lang|language|locale)$"
)
#: A list of foreign keys has a `from` and a `to` table, between which no data flows.
_RELATIONSHIP = re.compile(r"cardinality|crossfilter\w*|(constraint|fk|foreignkey)name|ondelete")
#: A number, date, address, web page or sentence.
_VALUE = re.compile(
    r"[\W\d]+|\S+@\S+|https?://\S+|\S+\.(com|org|net|io|edu|gov|html?|png|jpe?g|wav|mp[34])|.*\w[.?!]|(\w+ ){4}.*",
    re.IGNORECASE,
)
_QUALIFIED = re.compile(r"\w\.\w|\w:\S|[\[`]")
_TECHNICAL = re.compile(rf"\w_\w|{_QUALIFIED.pattern}")
_WAREHOUSE = re.compile(
    r"(^|\.)(raw|bronze|silver|gold|stg|staging|landing|marts?|dbo|dwh?|dim|fact|fct|ods)[._]", re.IGNORECASE
)
_REMEDY = "If they hold tables, call them Source Table and Target Table."


class Verdict(NamedTuple):
    """`likely` is read unless other inputs have lineage that it does not touch, and `open` only if it touches that."""

    kind: Literal["tables", "likely", "open", "refused", "data"]
    #: Why it may be no list of tables.
    cause: str = ""


def names_tables(header: Sequence[str]) -> bool:
    """Whether the header has both ends, and says that they are tables."""
    found = positions(tuple(header))
    if not found.keys() >= SIDES.keys():
        return False
    ends = [plain(header[found[side]]) for side in SIDES]
    details = [plain(header[at]) for meaning, at in found.items() if meaning.endswith(("column", "schema", "database"))]
    sided = [name for name in details if name not in ("column", "columnname")]
    # Firewall rules have zones too, but call their ends by no name.
    has_names = all(end.endswith("name") for end in ends)
    has_details = any(has_names or "zone" not in detail for detail in sided)
    return has_details or any(re.search("table|tbl|view", end) for end in ends)


def judge_list(name: str, header: Sequence[str], sample: Sequence[Row], *, is_named: bool) -> Verdict:
    """`is_named`: the user picked the file."""
    ends = [position(header, side) or 0 for side in SIDES]
    others = [title for at, title in enumerate(header) if at not in ends and not _DESCRIPTIVE.fullmatch(plain(title))]
    table = plain(re.sub(r"\(\d+\)", "", name))
    if table.endswith(("lineage", "entitysources")):
        return Verdict("tables")
    both = " and ".join(header[at] for at in ends)
    columns = [[cell for _, cells in sample if at < len(cells) and (cell := cells[at])] for at in ends]
    if names_tables(header):
        if all(column and all(map(str.isdigit, column)) for column in columns):
            return Verdict("data", f"{both} hold only numbers. If those are tables, call it Lineage.")
        if key := next((other for other in others if _RELATIONSHIP.fullmatch(plain(other))), None):
            return Verdict("refused", f"with {key}, it seems to list foreign keys. If data flows, call it Lineage.")
        return Verdict("tables")

    def most_cells(fits: Callable[[str], object]) -> bool:
        """Whether most cells of either end fit."""
        return any(2 * sum(bool(fits(cell)) for cell in column) > len(column) for column in columns)

    is_called = table in ("mappings", "edges", "dependencies")
    is_technical, is_warehouse = most_cells(_TECHNICAL.search), most_cells(_WAREHOUSE.search)
    if table != "mappings" and most_cells(_VALUE.fullmatch):
        return Verdict("data", f"{both} hold numbers, addresses or sentences. {_REMEDY}")
    if measure := next((other for other in others if _MEASURE.search(plain(other))), None):
        return Verdict("refused" if is_warehouse else "data", f"beside {measure}, {both} seem to hold data. {_REMEDY}")
    if not others:
        # Mail, transfers and date ranges have a `from` and a `to` as well.
        is_mail = plain(header[ends[0]]) == "from" and sum(map(bool, header)) > 2
        # An underscore alone says little: `in_progress`, `new_york`.
        if is_warehouse or is_called or is_named or most_cells(_QUALIFIED.search):
            return Verdict("tables")
        return Verdict("open" if is_mail else "likely", f"{both} may hold tables or data. {_REMEDY}")
    if position(header, "formula") is not None:
        cause = f"{both} may hold tables or columns. {_REMEDY}"
        return Verdict("likely" if is_warehouse or is_called else "open", cause)
    cause = f"beside {', '.join(others[:3])}, {both} may hold data. {_REMEDY}"
    if is_warehouse or (is_technical and (is_called or is_named)):
        return Verdict("tables")
    if plain(header[ends[0]]) == "from" and not is_called:
        return Verdict("data", cause)
    return Verdict("likely" if is_technical or table == "mappings" else "open", cause)
