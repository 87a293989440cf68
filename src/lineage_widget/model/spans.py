"""Where something stands in an input."""

from msgspec import Struct


class SourceSpan(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """The lines from `line` to `end_line`, counted from 1. Zero means unknown, and an empty `file` the Unit's own."""

    line: int = 0
    cell: int = 0
    file: str = ""
    end_line: int = 0


NOWHERE = SourceSpan()
