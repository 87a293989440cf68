"""SQL that leaves the code through a subprocess, a web request or an unknown library, or for Databricks' API."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import TypeGuard

from lineage_widget.languages.python.contents import leaves, parts_of
from lineage_widget.languages.python.provenance import PLACEHOLDER
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Model, Unknown, Value
from lineage_widget.libraries.core.connections import is_statement
from lineage_widget.libraries.core.session import LibraryModel, Session
from lineage_widget.model.gaps import Extent, Unread
from lineage_widget.model.traversal import breadth_first

_NAME = r"[^\s(;]{1,200}"
#: Enough of each statement to tell it from prose. The one group that matches is its target.
_CHANGE = re.compile(
    rf"""\b(?:insert\s+(?:or\s+\w+\s+|ignore\s+)?(?:into|overwrite)\s+(?:table\s+)?({_NAME})\s*
        (?:\(|--|(?:select|values|with|partition|by|replace)\b)
    |merge\s+into\s+({_NAME})\s+(?:\w+\s+){{0,2}}using\b
    |create\s+(?:\w+\s+){{0,4}}?(?:table|view)\s+(?:if\s+not\s+exists\s+)?({_NAME})[^;]{{0,2000}}?\bas[\s(]+(?:select|with)\b
    |update\s+({_NAME})\s+(?:\w+\s+){{0,2}}set\s+{_NAME}\s*=
    |delete\s+from\s+({_NAME})\s+(?:\w+\s+){{0,2}}where\b
    |copy\s+(?:into\s+({_NAME})\s+from\b|({_NAME})\s+from\s+'))""",
    re.IGNORECASE | re.VERBOSE,
)
_MOST_NAMED = 3


def scan_for_sql(session: Session, receiver: str, given: Value, files: Mapping[str, Value]) -> bool:
    """Read the SQL among the arguments where it is plain what runs it, and else warn if it changes data.

    `files` has what the code has written to each path, which an argument may name. True if there was any.
    """
    steps = session.steps
    texts = [session.texts.of(part) for part in leaves(given) if isinstance(part, str | Model)]
    named = [content for path, content in files.items() if any(path in text for text in texts)]
    steps.request_bodies.update(session.catalog.file(path) for path in files if f"@{path}" in texts)
    targets: list[str] = []
    unread, has_request = [], False
    # The list keeps parsed documents alive, so that their ids are not reused.
    for part in list(breadth_first([given, named], _contents, id)):
        if isinstance(part, str) and not _contents(part):
            session.limits.spend(len(part) // 500)
            if changed := [next(filter(None, found)) for found in _CHANGE.findall(part)]:
                targets += changed
                unread.append(part)
        elif _is_request(part) and _CHANGE.search(text := session.texts.of(part["statement"])):
            _run_statement(session, part)
            has_request = True
        elif _is_request(part) and PLACEHOLDER.match(text.strip()):
            warn_unknown_sql(session, receiver)
            has_request = True
    if targets := list(dict.fromkeys(targets)):
        shown = ", ".join(targets[:_MOST_NAMED]) + " and more" * (len(targets) > _MOST_NAMED)
        message = f"SQL that changes {shown} goes to {receiver}, which is not followed, so its edges are missing."
        advice = "Put the SQL in a file, or add them under `edits` in lineage.yml."
        words = Unread.of(" ".join(unread))
        steps.warn("dynamic-sql", f"{message} {advice}", targets[0], cause=receiver, extent=Extent(), unread=words)
    return bool(targets) or has_request


def warn_unknown_sql(session: Session, receiver: str) -> None:
    """Nothing shows which tables it touches, so it is a gap of none in particular."""
    message = f"The SQL that goes to {receiver} is known only when the code runs."
    session.steps.warn("dynamic-sql", message, receiver, extent=Extent())


class StatementApi(LibraryModel):
    """`execute_statement` of the Databricks SDK."""

    def call(self, path: str, name: str, call: Call) -> Value:
        if not is_statement(text := call.get(0, "sql", "statement")):
            return NOT_MODELLED
        op = _run_statement(self.session, {**call.kwargs, "statement": text})
        return Unknown("response", ops=() if op is None else (op,))


def _run_statement(session: Session, request: Mapping[str, Value]) -> int | None:
    """A request to Databricks' API for statements. Each has a catalog and a schema of its own."""
    script = session.catalog.new_script("databricks")
    catalog, schema = (session.texts.of(request.get(key) or "").lower() for key in ("catalog", "schema"))
    script.context.catalog, script.context.schema = catalog, schema
    return session.sql.run(session.texts.of(request["statement"]), script)


def _is_request(value: Value) -> TypeGuard[dict[str, Value]]:
    return isinstance(value, dict) and "statement" in value and "warehouse_id" in value


def _contents(value: Value) -> list[Value]:
    """The parts of a container, or the document in a text of JSON. A request is taken as a whole."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            return [json.loads(value)]
    return [] if _is_request(value) else parts_of(value)
