"""JSON whose objects know their line, and whose look-ups never fail on a part of the wrong shape."""

import re
from collections.abc import Iterator
from typing import Any

from lineage_widget.inputs.file import Unreadable, parsed_json
from lineage_widget.model.spans import SourceSpan

_MARKS = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[{}\[\]\n]')
MOST_NESTING = 200


class Object(dict[str, Any]):
    """A JSON object, with the lines of its two braces."""

    line = end_line = 0

    def span(self, file: str = "") -> SourceSpan:
        return SourceSpan(self.line, 0, file, self.end_line)

    def part(self, *keys: str) -> "Object":
        """The object under these keys, or an empty one."""
        found = part(self, *keys)
        return found if isinstance(found, Object) else Object()

    def parts(self, key: str) -> "list[Object]":
        """The objects in the list under this key."""
        found = self.get(key)
        return [item for item in found if isinstance(item, Object)] if isinstance(found, list) else []

    def text(self, key: str) -> str:
        """The text under this key, which may be written as a list of lines."""
        found = self.get(key)
        if isinstance(found, list) and all(isinstance(line, str) for line in found):
            return "\n".join(found)
        return str(found) if isinstance(found, str | int) else ""


def part(document: object, *keys: str) -> Any:
    """What lies under these keys, or None."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def parse(text: str, line: int = 0) -> object:
    """`line` is where the whole text stands, for JSON inside a string. Raises `Unreadable`."""
    lines = _object_lines(text)

    def build_object(pairs: list[tuple[str, Any]]) -> Object:
        made = Object(pairs)
        first, last = next(lines, (0, 0))
        made.line, made.end_line = line or first, line or last
        return made

    return parsed_json(text, build_object, line)


def parse_object(text: str, line: int = 0) -> Object:
    document = parse(text, line)
    if not isinstance(document, Object):
        raise Unreadable("invalid-json", "The JSON is no object, so it was skipped.", line or 1)
    return document


def _object_lines(text: str) -> Iterator[tuple[int, int]]:
    """The first and last line of each object, in the order that they close, which is how the parser makes them."""
    line, opened = 1, []
    for match in _MARKS.finditer(text):
        if match[0] == "\n":
            line += 1
        elif match[0] in ("{", "["):
            opened.append(line)
            if len(opened) > MOST_NESTING:
                raise Unreadable("invalid-json", f"The JSON nests over {MOST_NESTING} deep, so it was skipped.", line)
        elif match[0] in ("}", "]") and opened and (first := opened.pop()) and match[0] == "}":
            yield first, line
