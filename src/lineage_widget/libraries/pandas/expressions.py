"""`query` and `eval`, whose texts name columns and variables."""

import ast
import re
from dataclasses import replace

from lineage_widget.languages.python.interpreter import parse
from lineage_widget.languages.python.provenance import PLACEHOLDER
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.values import Call, Value
from lineage_widget.libraries.core.frames.sheet import gap_term
from lineage_widget.libraries.core.frames.values import term_of
from lineage_widget.libraries.core.terms import Term, compose
from lineage_widget.libraries.pandas.labels import terms_named
from lineage_widget.libraries.pandas.objects import DataFrame, handles

#: What `query` takes and Python does not: a quoted column, and a variable. Texts are matched only to be passed over.
_QUERY_NAME = re.compile(rf"""'[^']*'|"[^"]*"|`(?P<column>[^`]+)`|(?P<value>@\w+|{PLACEHOLDER.pattern})""")
_ASSIGNMENT = re.compile(r"\s*(?:`([^`]+)`|(\w+))\s*=(?!=)(.*)", re.DOTALL)
_VALUE = "_value_"
_NO_COLUMNS = ("columns", "inf", "Inf")


def names_in_query(text: str) -> tuple[list[str], list[str]] | None:
    """The columns that a text names, and its variables as Python. None where it cannot be read.

    >>> names_in_query("`unit price` > @least.x and abs(qty) < 9 and name.str.contains('x')")
    (['unit price', 'qty', 'name'], ['least.x'])
    """
    quoted: dict[str, str] = {}

    def as_python(found: re.Match[str]) -> str:
        if not found["column"]:
            return _VALUE + found[0][1:] * (found[0][0] == "@") if found["value"] else found[0]
        quoted[name := f"_column_{len(quoted)}_"] = found["column"]
        return name

    try:
        nodes = list(ast.walk(parse(f"({_QUERY_NAME.sub(as_python, text)}\n)")))
    except (SyntaxError, ValueError, MemoryError):
        return None
    functions = {node.func for node in nodes if isinstance(node, ast.Call)}
    parts = (node for node in nodes if isinstance(node, ast.Attribute | ast.Subscript) and node not in functions)
    whole = {node.value: node for node in parts}
    columns, variables = [], []
    for node in sorted(
        (node for node in nodes if isinstance(node, ast.Name)), key=lambda own: (own.lineno, own.col_offset)
    ):
        if node.id.startswith(_VALUE):
            variables.append(ast.unparse(whole.get(node, node)).replace(_VALUE, ""))
        elif node not in functions and node.id not in _NO_COLUMNS and _VALUE not in node.id:
            columns.append(quoted.get(node.id, node.id))
    return list(dict.fromkeys(columns)), [variable for variable in variables if variable[:1].isidentifier()]


def _evaluate(frame: DataFrame, text: str, method: str) -> Term:
    session, sheet, shown = frame.session, frame.sheet, strip_serial_numbers(text.strip())
    session.limits.spend(10 + len(text) // 50)
    columns, variables = names_in_query(text) or ([], [])
    terms = [
        frame.index() if name == "index" and name not in sheet.columns else terms_named(sheet, name)[0]
        for name in columns
    ]
    terms += [term_of(session, session.python.interpret(variable, True)) for variable in variables]
    if not terms and not _is_constant(text):
        terms.append(gap_term(session, f"The text of {method!r} cannot be read", method, ops=frame.ops))
    term = compose([*terms, term_of(session, text)]).called(shown)
    return replace(term, is_compound=True)


def _is_constant(text: str) -> bool:
    return names_in_query(text) is not None and not PLACEHOLDER.search(text)


@handles("query", DataFrame)
def _query(frame: DataFrame, name: str, call: Call) -> Value:
    return frame.of(frame.sheet.where(_evaluate(frame, frame.session.texts.of(call.get(0, "expr")), name)))


@handles("eval", DataFrame)
def _eval(frame: DataFrame, name: str, call: Call) -> Value:
    text, result = frame.session.texts.of(call.get(0, "expr")), frame.of(frame.sheet)
    lines = [_ASSIGNMENT.fullmatch(line) for line in text.splitlines() if line.strip()]
    if not all(lines):
        return frame.series(_evaluate(frame, text, name))
    for line in filter(None, lines):
        result.become(result.sheet.with_columns([(line[1] or line[2], _evaluate(result, line[3], name))]))
    return result
