"""What a management command defines, taken apart: a table, a function, a view or an ingestion mapping."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from lineage_widget.inputs.documents import mapping, records, text_of
from lineage_widget.languages.kql.tokens import Token, Tokens, name_of, split, string_of, take_keyword, word_at
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Item, Ref

DEFINING = frozenset({"create", "create-merge", "create-or-alter", "alter", "alter-merge"})
_MODIFIERS = ("async", "ifnotexists", "compressed")
_PATH_STEP = re.compile(r"""\.([^.\[\]]+)|\[['"](.*?)['"]\]""")


class Command(NamedTuple):
    """`.create-merge table T (a:int)` has the verb `create-merge`, the kind `table`, the name `T` and a rest."""

    verb: str
    kind: str
    name: str
    rest: Tokens
    #: What `with (...)` says, in lower case.
    properties: dict[str, str]
    #: All that follows the verb, less that and words such as `async`.
    words: Tokens

    @property
    def mapping(self) -> tuple[str, str] | None:
        """The name and the JSON of the ingestion mapping that it defines."""
        texts = [token.text for token in self.rest[:3]]
        if self.verb not in DEFINING or texts[::2] != ["ingestion", "mapping"]:
            return None
        return string_of(self.rest[3:4]) or "", string_of(self.rest[4:]) or ""


def command_of(tokens: Tokens) -> Command:
    """The tokens start with the dot."""
    verb, rest = take_keyword(tokens[1:])
    properties: dict[str, str] = {}
    words, at = list[Token](), 0
    while at < len(rest):
        if rest[at].text == "<|":
            words += rest[at:]
            break
        if (rest[at].text, word_at(rest, at + 1)) == ("with", "("):
            at += 1
            properties |= {own[0].text.lower(): string_of(own[2:]) or word_at(own, 2) for own in split(rest[at].inner)}
        elif rest[at].text not in _MODIFIERS:
            words.append(rest[at])
        at += 1
    is_external = word_at(words, 0) == "external"
    kind, rest = take_keyword(words[is_external:])
    while word_at(rest, 1) == "." and rest[2:]:  # The database in front is the one that the command runs in.
        rest = rest[2:]
    name = name_of(rest[0]) if rest else ""
    return Command(verb, "external table" if is_external else kind, name, rest[1:], properties, words)


def json_records(text: str | None) -> list[dict[str, Any]] | None:
    """The objects of a JSON list, with their keys in lower case. None for broken JSON."""
    with suppress(ValueError, RecursionError):
        document = json.loads(re.sub(r",(\s*[\]}])", r"\1", text or ""), strict=False)
        return list(map(_lowered, records(document if isinstance(document, list) else [document])))
    return None


def _lowered(record: dict[Any, Any]) -> dict[str, Any]:
    return {str(key).lower(): value for key, value in record.items()}


def mapped_columns(text: str | None, at: SourceSpan) -> list[Item] | None:
    """The columns that an ingestion mapping fills, each from a field of the incoming rows.

    A CSV file's columns are taken by position. Each is called after the column that it fills.
    """
    if (entries := json_records(text)) is None:
        return None
    items = []
    for entry in entries:
        own = _lowered(mapping(entry, "properties")) | entry
        name, path = text_of(own, "column") or text_of(own, "name"), text_of(own, "path")
        steps = (
            [dotted or quoted for dotted, quoted in _PATH_STEP.findall(path)]
            if path
            else [text_of(own, "field") or name]
        )
        transform = text_of(own, "transform")
        is_plain = len(steps) == 1 and transform in ("", "None")
        ref = Ref((steps[0] if steps else "*",), "copy" if is_plain else "derived", fields=tuple(steps[1:]))
        is_constant = own.get("constvalue") is not None or transform in ("SourceLocation", "SourceLineNumber")
        if name:
            items.append(
                Item(name, Expr(transform or "constant", at=at) if is_constant else Expr(path or steps[0], (ref,), at))
            )
    return items
