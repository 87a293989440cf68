"""What a `MODEL (...)` block says about its table."""

import re

from lineage_widget.model.names import Name
from lineage_widget.model.records import Column
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration
from lineage_widget.readers.sqlmesh.syntax import TOKEN, members, properties, unquoted

_COLUMN = re.compile(r"""("[^"]*"|`[^`]*`|\[[^\]]*\]|\S+)\s*(.*)""")
_COMMENTED = re.compile(r"""(\w+)["`]?[ \t]*,?[ \t]*(?:--(.*)|/\*(.*?)\*/)""")


class Header:
    def __init__(self, settings: dict[str, str], default_kind: str) -> None:
        self.settings = settings
        kind, _, options = (settings.get("kind") or default_kind or "VIEW").partition("(")
        self.kind, self.options = unquoted(kind).upper(), properties(options.rstrip()[:-1])

    def text(self, key: str) -> str:
        return unquoted(self.settings.get(key, ""))

    def names(self, key: str) -> list[str]:
        return [unquoted(own) for own in members(self.settings.get(key) or self.options.get(key, ""))]

    @property
    def types(self) -> dict[str, str]:
        found = filter(None, map(_COLUMN.match, members(self.settings.get("columns", ""))))
        return {unquoted(own[1]).strip("[]"): own[2] for own in found}

    @property
    def validity(self) -> list[str]:
        """The columns that a slowly changing dimension adds."""
        names = (unquoted(self.options.get(f"{own}_name", own)) for own in ("valid_from", "valid_to"))
        return list(names) if self.kind.startswith("SCD_TYPE_2") else []

    def declaration(self, name: Name, at: SourceSpan, known: list[str], before: str, query: str) -> Declaration:
        """A comment `before` the block describes the model, and one after a column of the `query` that column."""
        stated = properties(", ".join(members(self.settings.get("column_descriptions", ""))))
        about = stated or {found[1].lower(): found[2] or found[3] or "" for found in _COMMENTED.finditer(query)}
        types = self.types
        keys = {own.lower() for own in self.names("grain") or self.names("unique_key")}
        columns = tuple(
            Column(
                own,
                types.get(own) or None,
                own.lower() in keys,
                description=unquoted(about.get(own.lower(), "")) or None,
            )
            for own in dict.fromkeys([*types, *self.validity] if types else known or stated)
        )
        comments = " ".join(token[0].strip("-/* \n") for token in TOKEN.finditer(before) if token["comment"])
        audits = [own.partition("(")[0].strip() for own in self.names("audits")]
        return Declaration(
            name,
            "view" if self.kind in ("VIEW", "EMBEDDED") else "table",
            columns=columns,
            complete=bool(types),
            tags=tuple(self.names("tags")),
            owner=self.text("owner") or None,
            description=self.text("description") or " ".join(comments.split()) or None,
            properties={
                key: own for key, own in (("kind", self.kind), ("cron", self.text("cron")), ("audits", audits)) if own
            },
            at=at,
        )
