"""Text with unknown parts. Each is written `${name}`, after the param that would settle it.

The text stays a `str`, since it passes through users' own string code and ends up in ids. Only this module spells it.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

#: For use inside a larger pattern. It captures nothing.
PLACEHOLDER_PATTERN = r"\$\{[^{}]*\}"
_PLACEHOLDER = re.compile(f"({PLACEHOLDER_PATTERN})")


def placeholder(name: str) -> str:
    return "${" + name + "}"


def is_partial(value: object) -> bool:
    """Whether the value is a text with an unknown part, or with what slicing has left of one."""
    return isinstance(value, str) and "${" in value


class PartialText(NamedTuple):
    """A text, seen as known pieces with named unknown parts between them.

    >>> table = PartialText("${catalog}.sales_${year}")
    >>> table.names, table.known, table.filled({"year": "2026"}.get)
    (['catalog', 'year'], ['', '.sales_', ''], '${catalog}.sales_2026')
    """

    text: str

    @property
    def pieces(self) -> list[str]:
        """Known pieces and placeholders in turn, with a known one, possibly empty, at each end."""
        return _PLACEHOLDER.split(self.text)

    @property
    def known(self) -> list[str]:
        return self.pieces[::2]

    @property
    def names(self) -> list[str]:
        return [piece[2:-1] for piece in self.pieces[1::2]]

    @property
    def only_name(self) -> str | None:
        """The name of the one placeholder that is all of the text, apart from white space."""
        return self.text.strip()[2:-1] if _PLACEHOLDER.fullmatch(self.text.strip()) else None

    def filled(self, value_of: Callable[[str], str | None]) -> str:
        """The text with each placeholder's value put in. One whose value is None stays."""
        return _PLACEHOLDER.sub(lambda hit: hit[0] if (value := value_of(hit[0][2:-1])) is None else value, self.text)
