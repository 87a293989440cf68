"""SQL that leaves the code by a way that is not modelled: a subprocess, a web request or an unknown library."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from lineage_widget.languages.python.values import PLACEHOLDER, Either, Model, Value, leaves
from lineage_widget.libraries.session import Session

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


def hand_over(session: Session, receiver: str, given: Value, files: Mapping[str, Value]) -> None:
    """Read the SQL among the arguments where it is plain what runs it, and else warn if it changes data.

    `files` has what the code has written to each path, which an argument may name.
    """
    texts = [session.texts.of(one) for one in leaves(given) if isinstance(one, str | Model)]
    named = [content for path, content in files.items() if any(path in text for text in texts)]
    session.request_bodies.update(session.file(path) for path in files if f"@{path}" in texts)
    targets: list[str] = []
    for one in _parts([given, named]):
        if isinstance(one, str):
            targets += [next(filter(None, found)) for found in _CHANGE.findall(one)]
        elif _CHANGE.search(text := session.texts.of(one["statement"])):
            run_statement(session, one)
        elif PLACEHOLDER.match(text.strip()):
            session.warn("dynamic-sql", f"The SQL that goes to {receiver} is known only when the code runs.")
    if targets := list(dict.fromkeys(targets)):
        shown = ", ".join(targets[:_MOST_NAMED]) + " and more" * (len(targets) > _MOST_NAMED)
        message = f"SQL that changes {shown} goes to {receiver}, which is not followed, so its edges are missing."
        session.warn("dynamic-sql", f"{message} Put the SQL in a file, or add them under `edits` in lineage.yml.")


def run_statement(session: Session, request: Mapping[str, Value]) -> int | None:
    """A request to Databricks' API for statements. Each has a catalog and a schema of its own."""
    script = session.new_script("databricks")
    catalog, schema = (session.texts.of(request.get(key) or "").lower() for key in ("catalog", "schema"))
    script.context.catalog, script.context.schema = catalog, schema
    return session.sql(session.texts.of(request["statement"]), script)


def _parts(value: Value) -> Iterator[str | dict[str, Value]]:
    """The texts and the requests for a statement in a value, and in any JSON that it holds."""
    pending, seen = [value], set()
    for one in pending:
        if isinstance(one, str):
            document = None
            with suppress(ValueError, RecursionError):
                document = json.loads(one) if one.startswith("{") else None
            if document:
                pending.append(document)
            else:
                yield one
        elif isinstance(one, dict) and "statement" in one and "warehouse_id" in one:
            yield one
        elif id(one) not in seen:
            seen.add(id(one))
            if isinstance(one, Either):
                pending += [option for _, option in one.options]
            elif isinstance(one, dict | list | tuple):
                pending += one.values() if isinstance(one, dict) else one
