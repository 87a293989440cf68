"""A row in the table of formats that can hold lineage and are not read, and what rows share."""

from collections.abc import Callable
from typing import NamedTuple

from lineage_widget.inputs.table_words import in_any

YAML = "*.yml *.yaml"
AS_SQL = "Move its SQL to a .sql file."
AS_IPYNB = "Export it as .ipynb."


class Format(NamedTuple):
    #: In the singular. It is the subject of the gap.
    title: str
    #: Lower-case patterns for the file's name, with spaces between them.
    names: str
    #: Patterns that must all be found near the start of the text. With none, the name is enough.
    signs: tuple[str, ...] = ()
    #: Gives the part of the text that can name tables.
    words: Callable[[str], str] = in_any
    #: False for what only reads tables.
    may_write: bool = True
    #: How to get it read, if there is a way.
    remedy: str = ""
    #: For a zip, a pattern for the members that hold text. Its `signs` are looked for in the bytes at its start.
    members: str = ""
    #: The name is not enough: one of the `members` must be there.
    needs_member: bool = False
    #: One of these files must lie in a folder above, and the path from there must fit `inside`.
    project: tuple[str, ...] = ()
    inside: str = ""
    #: Below a file that fits one of these patterns, it says nothing that is not read there.
    outside: tuple[str, ...] = ()
    #: The file's name is that of the table which it makes, however common a word it is.
    names_its_table: bool = False
    #: A general reader takes the file, and misses what this format adds to it.
    is_read_in_part: bool = False


def key(name: str, value: str = "") -> str:
    """A JSON key, with the start of its text if that is given."""
    return rf'"(?:{name})"\s*:' + (rf'\s*"(?:{value})' if value else "")


def tag(name: str) -> str:
    return rf"<(?:\w+:)?(?:{name})[\s>]"
