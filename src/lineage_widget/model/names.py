"""The names of nodes: as a user or a file writes one, and as a Unit holds it until it is resolved."""

import re
from collections import Counter
from collections.abc import Collection, Container

from msgspec import Struct

from lineage_widget.model.partial_text import PLACEHOLDER_PATTERN

_QUOTE = re.compile(r'["`\[]')
_PART = re.compile(
    rf"""\s*(?:`((?:[^`]|``)*)`|"((?:[^"]|"")*)"|\[((?:[^\[\]]|\]\])*)\])\s*(?=\.|\Z)|((?:{PLACEHOLDER_PATTERN}|[^.])+)"""
)


class DottedName(tuple[str, ...]):
    """The parts of a name such as `catalog.schema.table`, without their quotes and in their own letter case.

    >>> name = DottedName.parse("Main.`a.b``c`.[Order Lines]")
    >>> tuple(name), name.id
    (('Main', 'a.b`c', 'Order Lines'), 'main.a.b`c.order lines')
    """

    __slots__ = ()

    @classmethod
    def parse(cls, text: str) -> "DottedName":
        """Backticks, double quotes and brackets all quote, and are doubled inside. `${a.b}` is within one part."""
        parts = (
            ticked.replace("``", "`") or quoted.replace('""', '"') or bracketed.replace("]]", "]") or bare.strip()
            for ticked, quoted, bracketed, bare in _PART.findall(text)
        )
        return cls(filter(None, parts))

    @property
    def id(self) -> str:
        return ".".join(self).lower()


def table_id(text: str) -> str:
    """The id of a table that a user names, with or without quotes: `[Gold].[Orders]` is `gold.orders`."""
    return DottedName.parse(text).id if _QUOTE.search(text) else text.strip().lower()


def is_table(node: str) -> bool:
    """Whether the id is a table's or a view's. Any other starts with its kind, as `file:` or `job:`."""
    return ":" not in node


class Name(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A node as one file names it."""

    #: A table's lower-cased parts joined by dots, with those that `USE` or a default lakehouse states.
    #: For any other node, its id (`file:...`, `procedure:...`).
    id: str
    #: The table as written, where `id` is longer. It is tried when nothing declares `id`.
    written: str = ""
    #: Never completed to a longer name: a `ref()`, or a fragment's endpoint.
    exact: bool = False
    #: Stands for a catalog that the file cannot name, such as a GUID. All tables with this key lie in the same one.
    catalog: str = ""
    #: What tells it from a table of the same id, should the input have one: its workspace, or its quoted spelling.
    home: tuple[str, ...] = ()


def case_twins(names: Collection[str]) -> frozenset[str]:
    """In lower case, the column names that are there in several letter cases, as a pandas frame can have them.

    >>> case_twins(["x", "X", "y", "y"])
    frozenset({'x'})
    """
    if len(set(map(str.lower, names))) == len(names):
        return frozenset()
    return frozenset(key for key, count in Counter(map(str.lower, set(names))).items() if count > 1)


def column_key(name: str, twins: Container[str]) -> str:
    """The same for each spelling of a column, unless its table has `twins` that only their spelling tells apart."""
    key = name.lower()
    return name if key in twins else key
