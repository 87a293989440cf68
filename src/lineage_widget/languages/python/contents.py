"""What a value holds: its parts, how much of it is known, and the rows that it was computed from."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, Final

from lineage_widget.languages.python.values import Call, Either, Model, Unknown, Value
from lineage_widget.model.partial_text import is_partial, placeholder

#: Only the placeholders that the interpreter makes. A dollar sign before `{:,.2f}` is a price's format.
PLACEHOLDER = re.compile(re.escape(placeholder("NAME")).replace("NAME", r"([\w.:-]+|\*\d+)"))
#: In place of a column's name: whole rows.
ROWS = "*"
#: In a record, the key of a row whose fields were spread into it and cannot be listed.
FIELDS = placeholder("fields")
_COMPUTED = "computed_from_"
SCALARS: Final = (str, int, float, type(None))
SEQUENCES: Final = (list, tuple, set)
CONTAINERS: Final = (list, tuple, set, dict)
_COMPOUND: Final = (*CONTAINERS, Either)
#: No text or container grows beyond this.
MOST_ITEMS = 200_000
MOST_NESTING = 100


def parts_of(value: Value) -> list[Value]:
    """The items of a container, or the possible values of an `Either`. Anything else has none."""
    if isinstance(value, Either):
        return [option for _, option in value.options]
    return in_order(value.values() if isinstance(value, dict) else value) if isinstance(value, CONTAINERS) else []


def leaves(value: Value) -> Iterator[Value]:
    """Everything inside a value that is no container, in order."""
    pending, seen = [value], set()
    while pending:
        if not isinstance(part := pending.pop(), _COMPOUND):
            yield part
        elif id(part) not in seen:
            seen.add(id(part))
            pending += reversed(parts_of(part))


def in_order(values: Iterable[Value]) -> list[Value]:
    """The items, where those of a set come in the same order on every run."""
    if isinstance(values, set):
        return sorted(values, key=lambda item: str(item) if isinstance(item, (*SCALARS, tuple)) else "")
    return list(values)


def column_of(value: Value, key: Value = None) -> str:
    """The column behind an item or attribute of the value. A field of a struct counts as its column."""
    own = value.column if isinstance(value, Unknown) else ""
    return (key if is_known(key) else "") if own == ROWS and isinstance(key, str) else own


def is_small(value: Value) -> bool:
    """Whether the value stays within bounds when it is written out, with each repeated part in full."""
    level, size = [value], 0
    for _ in range(MOST_NESTING):
        inner: list[Value] = []
        for part in level:
            size += len(part) if isinstance(part, str) else 5
            if isinstance(part, CONTAINERS):
                size += len(part)
                inner += [*part, *part.values()] if isinstance(part, dict) else part
            if size > 5 * MOST_ITEMS:
                return False
        if not (level := inner):
            return True
    return False


def is_known(value: Value) -> bool:
    """Whether the value is plain data through and through."""
    if isinstance(value, SCALARS):
        return not is_partial(value)
    if not (isinstance(value, CONTAINERS) and is_small(value)):
        return False
    are_leaves_known = all(isinstance(leaf, SCALARS) and not is_partial(leaf) for leaf in leaves(value))
    return are_leaves_known and not any(isinstance(item, Either) or is_partial(item) for item in value)


def known_texts(value: Value) -> list[str]:
    """The texts inside a value, such as a list of column names. Empty unless it holds known texts alone."""
    found = list(leaves(value))
    texts = [leaf for leaf in found if isinstance(leaf, str) and not is_partial(leaf)]
    return texts if len(texts) == len(found) else []


def path_in(value: Value) -> str:
    """The path of a text, a path object or an open file. Empty for anything else."""
    return (value.text() or "") if isinstance(value, Model) else value if isinstance(value, str) else ""


def ops_in(value: Value) -> tuple[int, ...]:
    return tuple(dict.fromkeys(op for leaf in leaves(value) if isinstance(leaf, Unknown | Model) for op in leaf.ops))


def origin_in(value: Value) -> str:
    return next((leaf.origin for leaf in leaves(value) if isinstance(leaf, Unknown) and leaf.origin), "")


def spread_fields(value: Value, record: Mapping[Any, Value]) -> dict[Any, Value]:
    """What `**value` adds to a record."""
    if isinstance(value, dict):
        return value
    if not (ops_in(value) or origin_in(value)):
        return {}
    return {FIELDS: unknown_from(value, record[FIELDS]) if FIELDS in record else value}


def keyword_fields(call: Call) -> dict[str, Value]:
    """A call's keywords as a record's fields, as in `dict(**row, total=1)`."""
    return reduce(lambda fields, value: fields | spread_fields(value, fields), call.unlisted, dict(call.kwargs))


def unknown_from(*values: Value) -> Unknown:
    """The result of an operation on these values that cannot be carried out."""
    label = next((value.label for value in values if isinstance(value, Unknown)), None)
    inner = next((found[1] for text in values if isinstance(text, str) and (found := PLACEHOLDER.search(text))), "*")
    label = label or ("value" if inner.startswith("*") else inner.partition("--")[0])
    return Unknown(label, ops=ops_in(values), column=shared_column(values), origin=origin_in(values))


def item_of(value: Value) -> Unknown:
    """One item that stands for all those of a value that cannot be iterated."""
    return replace(unknown_from(value), column=column_of(value))


def are_rows(values: list[Value]) -> bool:
    """Whether all that is collected among these values is whole rows of one operator."""
    return len(ops_in(values)) == 1 and all(column_of(value) == ROWS for value in values if ops_in(value))


def computed_from(*values: Value) -> Unknown:
    """The result of arithmetic, under a name that does not pass for the collected column itself."""
    result = unknown_from(*values)
    return replace(result, label=_COMPUTED + result.label.removeprefix(_COMPUTED)) if result.column else result


def shared_column(values: Sequence[Value]) -> str:
    """The one column from which all that is collected among these values was taken, if there is one."""
    columns = {column_of(value) for value in values if ops_in(value)}
    return columns.pop() if len(columns) == 1 and ROWS not in columns else ""
