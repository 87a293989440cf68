"""SQL that leaves the code through a subprocess, a web request or an unknown library, or for Databricks' API."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from lineage_widget.languages.python.values import (
    NOT_MODELLED,
    PLACEHOLDER,
    Call,
    Either,
    Model,
    Unknown,
    Value,
    leaves,
)
from lineage_widget.libraries.core.connections import is_statement
from lineage_widget.libraries.core.session import LibraryModel, Session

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


def scan_for_sql(session: Session, receiver: str, given: Value, files: Mapping[str, Value]) -> None:
    """Read the SQL among the arguments where it is plain what runs it, and else warn if it changes data.

    `files` has what the code has written to each path, which an argument may name.
    """
    steps = session.steps
    texts = [session.texts.of(part) for part in leaves(given) if isinstance(part, str | Model)]
    named = [content for path, content in files.items() if any(path in text for text in texts)]
    steps.request_bodies.update(session.catalog.file(path) for path in files if f"@{path}" in texts)
    targets: list[str] = []
    for part in _texts_and_requests([given, named]):
        if isinstance(part, str):
            session.limits.spend(len(part) // 500)
            targets += [next(filter(None, found)) for found in _CHANGE.findall(part)]
        elif _CHANGE.search(text := session.texts.of(part["statement"])):
            _run_statement(session, part)
        elif PLACEHOLDER.match(text.strip()):
            steps.warn("dynamic-sql", f"The SQL that goes to {receiver} is known only when the code runs.", receiver)
    if targets := list(dict.fromkeys(targets)):
        shown = ", ".join(targets[:_MOST_NAMED]) + " and more" * (len(targets) > _MOST_NAMED)
        message = f"SQL that changes {shown} goes to {receiver}, which is not followed, so its edges are missing."
        steps.warn(
            "dynamic-sql", f"{message} Put the SQL in a file, or add them under `edits` in lineage.yml.", targets[0]
        )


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


def _texts_and_requests(value: Value) -> Iterator[str | dict[str, Value]]:
    """The texts and the requests for a statement in a value, and in any JSON that it holds."""
    pending, seen = [value], set()
    for part in pending:
        if isinstance(part, str):
            document = None
            with suppress(ValueError, RecursionError):
                document = json.loads(part) if part.startswith("{") else None
            if document:
                pending.append(document)
            else:
                yield part
        elif isinstance(part, dict) and "statement" in part and "warehouse_id" in part:
            yield part
        elif id(part) not in seen:
            seen.add(id(part))
            if isinstance(part, Either):
                pending += [option for _, option in part.options]
            elif isinstance(part, dict | list | tuple):
                pending += part.values() if isinstance(part, dict) else part
