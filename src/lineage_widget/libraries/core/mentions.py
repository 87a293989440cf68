"""What code that was not followed may touch: the words of its text, and of the values and functions that it names."""

import ast
import re

from lineage_widget.languages.python.contents import parts_of, path_in
from lineage_widget.languages.python.values import Class, Function, Instance, Model, Scope, Unknown, Value
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.data_signs import unread_texts
from lineage_widget.model.gaps import Unread
from lineage_widget.model.traversal import breadth_first
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.reach import Reach

_WORD = re.compile(r"\w+")
_ASSIGNED = re.compile(r"^[ \t]*(\w+)(?:\[.*\])?[ \t]*[-+|]?=(?!=)", re.MULTILINE)
_MOST_VALUES = 20_000


def unread_function(session: Session, function: Function) -> Unread:
    return unread_code(session, "function", Scope({"function": function}))


def unread_code(session: Session, text: str, scope: Scope) -> Unread:
    texts, ops = list[str](), list[int]()

    def named(code: str, scope: Scope) -> list[Value]:
        return [value for word in dict.fromkeys(_WORD.findall(code)) if (value := scope.get(word)) is not None]

    def inner(value: Value) -> list[Value]:
        if isinstance(value, Function):
            parts = list(ast.walk(value.node))
            texts.extend(part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str))
            return named(" ".join(part.id for part in parts if isinstance(part, ast.Name)), value.scope)
        if isinstance(value, Instance | Class):
            return [*value.attributes.values(), *([value.of] if isinstance(value, Instance) else value.bases)]
        texts.extend(map(path_in, value) if isinstance(value, dict) else [path_in(value)])
        ops.extend(value.ops if isinstance(value, Model | Unknown) else ())
        return parts_of(value)

    with session.limits.uncharged():
        for _ in zip(range(_MOST_VALUES), breadth_first(named(text, scope), inner, id), strict=False):
            pass
    plan = session.builder.plan
    scans = (plan[op] for op in Reach(plan).used(ops)) if ops else ()
    return unread_texts([*texts, *(scan.table.id for scan in scans if isinstance(scan, Scan))], code=text)


def forget_assigned(session: Session, text: str, scope: Scope, why: str, code: str) -> None:
    """The frames and names that the code assigns anew are no longer what they were."""
    for name in dict.fromkeys(_ASSIGNED.findall(text)):
        value = scope.variables.get(name)
        with session.limits.uncharged():
            ops = value.ops if isinstance(value, Model | Unknown) else ()
        if ops:
            op = session.steps.unknown_result((), ops, f"{name!r} is changed by {why}", name, why, code)
            scope.variables[name] = Unknown(name, ops=(op,), is_named=True, is_table=True)
        elif isinstance(value, str):
            scope.variables[name] = Unknown(name, is_named=True)
            session.texts.note_source(name, f"is set by {why}")
