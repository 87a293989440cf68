"""Text in a cell. XML cannot hold most control characters, so Excel spells one as `_x000D_`."""

import csv
import re
from collections.abc import Iterable

_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}[_\x00-\x1f\ufffe\uffff])")
#: Only those that we write, since SharePoint's `Order_x0020_Date` is a name as it stands.
_SPELT = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")


def escaped(text: str) -> str:
    r"""Half of a surrogate pair is no character, and is replaced.

    >>> escaped("a\r\nb_x0041_")
    'a_x000D_\nb_x005F_x0041_'
    """
    return _UNWRITABLE.sub(lambda it: "\ufffd" if "\ud800" <= it[0] <= "\udfff" else f"_x{ord(it[0]):04X}_", text)


def unescaped(text: str) -> str:
    return _SPELT.sub(lambda it: chr(int(it[1], 16)), text)


def joined(names: Iterable[str]) -> str:
    """
    >>> joined(["a", "b, c"]), split('a, "b, c"')
    ('a, "b, c"', ('a', 'b, c'))
    """
    return ", ".join('"' + name.replace('"', '""') + '"' if re.search(r'^ |[,"\r\n]', name) else name for name in names)


def split(text: str | None) -> tuple[str, ...]:
    rows = csv.reader((text or "").splitlines(keepends=True), skipinitialspace=True)
    return tuple(name for row in rows for name in row if name)
