"""Render one template. It never fails: what cannot be rendered is taken out and reported."""

import ast
import re
from typing import Any

from jinja2 import Template
from msgspec.structs import replace

from lineage_widget.languages.jinja.errors import LIMIT_ERRORS, cause_of, is_template_error, line_of
from lineage_widget.languages.jinja.repair import UNRENDERED, Repairer
from lineage_widget.languages.jinja.sandbox import GAP, Returned
from lineage_widget.languages.jinja.to_sql import Sql, to_sql
from lineage_widget.model.faults import fault
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.readers.dbt.context import LITERAL_CALL, Context, Rendered, Surroundings
from lineage_widget.readers.dbt.database import DATABASE
from lineage_widget.readers.dbt.functions import CompilerError

_REPAIRER = Repairer(f"{LITERAL_CALL}|this", r"config\b", ("test", "docs", "materialization"))
#: The time of a run changes no lineage.
_CLOCKS = dict.fromkeys(("run_started_at", "modules.datetime", "modules.pytz"), "dbt_run_time()")
_MAX_REPAIRS = 8
_MAX_PASSES = 4
_CTE = re.compile(r"""\b(\w+)["`\]]?\s*(?:\([\w\s,"`]*\)\s*)?\bas\s*(?:(?:not\s+)?materialized\s*)?\(""", re.I)
_OPENS_CTE = re.compile(r"\bwith\b", re.IGNORECASE)
_SIMPLE_CALL = re.compile(r"\{\{\s*((?:ref|source|config)\s*\([^{}\\]*\))\s*\}\}")
#: dbt quotes the names that it prints, so `join{{ ref(...) }}` needs no space there.
_GLUED = re.compile(r"\b(from|join)(?=\{\{\s*(?:ref|source|this)\b)", re.IGNORECASE)
_CONSTANTS = {"true": True, "false": False, "none": None}
_COMPILE = "Add this project's compiled manifest."


def render(source: str, model: str | None, around: Surroundings, *, is_hook: bool = False) -> Rendered:
    """The output of a hook includes the queries that it runs itself."""
    warnings: list[Diagnostic] = []
    source = _GLUED.sub(r"\1 ", source)
    text, stripped = source, False
    while True:
        context, template = Context(model, around, is_hook=is_hook), None
        try:
            if (calls := None if is_hook else _simple_calls(text)) is None:
                template = context.sandbox.template(text, marked=True)
            texts = _render_arms(context, template or (text, calls or []))
            break
        except Exception as error:
            if stripped:
                raise
            line = line_of(error, template)
            is_hopeless = isinstance(error, LIMIT_ERRORS) or len(warnings) == _MAX_REPAIRS
            repaired = text if is_hopeless else _REPAIRER.without_line(text, line)
            stripped = repaired == text
            text = _REPAIRER.without_logic(source) if stripped else repaired
            warnings = [warning for warning in warnings if not stripped or warning.line != line]
            warnings.append(_repair_warning(error, line, stripped=stripped))
    gaps = {name: line for sql in reversed(texts) for name, line in sql.gaps.items()}
    warnings += [replace(warning, line=gaps.get(f"{macro}()", 1)) for macro, warning in context.faults.items()]
    for name, line in sorted(gaps.items(), key=lambda gap: gap[1]):
        if not name.startswith((UNRENDERED, *_CLOCKS)) and name.removesuffix("()") not in context.faults:
            warnings.append(Diagnostic(*_explain_gap(name, context), line=line, subject=name.partition("(")[0]))
    rendered = context.rendered
    rendered.texts = [sql._replace(end_line=source.rstrip().count("\n") + 1) for sql in texts]
    rendered.untaken = [table for table in context.stated_tables(source) if table not in rendered.tables]
    has_guesses = warnings or gaps or context.sandbox.branched or rendered.listings.tables or context.failures
    return replace(rendered, warnings=warnings, is_exact=not has_guesses)


def _repair_warning(error: Exception, line: int, *, stripped: bool) -> Diagnostic:
    lost = "All Jinja but ref, source and this was left out" if stripped else "The Jinja on this line was left out"
    if not is_template_error(error):
        return fault(error, lost, SourceSpan(line))
    return Diagnostic("invalid-jinja", f"{lost}, as it cannot be rendered: {cause_of(error)}.", line=line)


def render_value(value: Any, around: Surroundings) -> Any:
    """A setting from YAML with its Jinja worked out, or None where that cannot be done."""
    if not isinstance(value, str) or ("{{" not in value and "{%" not in value):
        return value
    text, is_certain = _value_in_arm(value, around, arm=True)
    return text if is_certain else None


def possible_values(value: str, around: Surroundings) -> list[str]:
    """What a setting gives where the tests that cannot be decided all pass, and where they all fail."""
    return [text for arm in (True, False) if (text := _value_in_arm(value, around, arm=arm)[0])]


def _value_in_arm(value: str, around: Surroundings, *, arm: bool) -> tuple[str | None, bool]:
    bare = Surroundings(around.dialect, around.params, around.variables, asked=around.asked, unit=around.unit)
    context = Context(None, bare)
    context.sandbox.arm = arm
    try:
        text = context.sandbox.output(value, context)
    except Exception as error:
        if not isinstance(error, Returned) and not is_template_error(error):
            around.unit.warnings.append(fault(error, "A setting's Jinja is not rendered"))
        return None, False
    around.unit.warnings.extend(context.faults.values())
    return None if re.search(GAP, text) else text.strip(), not context.sandbox.branched


def _explain_gap(name: str, context: Context) -> tuple[str, str]:
    """The code and message of the warning for an Unknown that was printed."""
    macro, is_call, _ = name.partition("(")
    if name.lower() == DATABASE:
        return "needs-database", f"This depends on the result of a query, so it is not traced. {_COMPILE}"
    if macro.startswith("graph."):
        return "needs-database", f"This depends on dbt's `graph`, so it is not traced. {_COMPILE}"
    if not is_call:
        message = f"'{name}' has no value, so a placeholder stands for it. Give one with params={{'{name}': ...}}."
        return "unresolved-parameter", message
    if macro in context.failures:
        message = f"The macro '{macro}' cannot be rendered ({context.failures[macro]}), so what it makes is not traced."
        return "invalid-jinja", message
    remedy = " If it is from a package, run `dbt deps`." if "." in macro else ""
    return "unknown-macro", f"The macro '{macro}' is not known, so what it makes is not traced.{remedy}"


#: A call's function, arguments and keyword arguments.
_Call = tuple[str, list[Any], dict[str, Any]]


def _simple_calls(source: str) -> list[_Call] | None:
    """A template's calls, if it has only `ref`, `source` and `config` on literals. Most do, and need no compiling."""
    pieces = _SIMPLE_CALL.split(source)
    if any(mark in text for text in pieces[::2] for mark in ("{{", "{%", "{#")):
        return None
    calls = []
    try:
        for piece in pieces[1::2]:
            call = ast.parse(piece, mode="eval").body
            if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
                return None
            keywords = {keyword.arg or "": _literal(keyword.value) for keyword in call.keywords}
            calls.append((call.func.id, [*map(_literal, call.args)], keywords))
    except (SyntaxError, ValueError, KeyError, TypeError, RecursionError, MemoryError):
        return None
    return calls


def _literal(node: ast.expr) -> Any:
    return _CONSTANTS[node.id] if isinstance(node, ast.Name) else ast.literal_eval(node)


def _output(context: Context, template: Template | tuple[str, list[_Call]]) -> Sql:
    if isinstance(template, Template):
        context.queries.clear()
        try:
            output = context.sandbox.output(template, context)
        except Returned as returned:
            output = str(returned.args[0])
        return to_sql("\n;\n".join([*context.queries, output]), _CLOCKS)
    source, calls = template
    try:
        values = iter([str(context[name](*args, **keywords)) for name, args, keywords in calls])
    except TypeError as error:  # Such as `source('raw')`, which lacks an argument.
        raise CompilerError(str(error)) from None
    text = _SIMPLE_CALL.sub(lambda call: next(values) + "\n" * call[0].count("\n"), source)
    return Sql(text, list(range(1, text.count("\n") + 2)), {})


def _render_arms(context: Context, template: Template | tuple[str, list[_Call]]) -> list[Sql]:
    """Render with every undecided test passing, and if there was one, again with every such test failing."""

    def arm(value: bool) -> Sql:
        context.sandbox.arm = value
        for _ in range(_MAX_PASSES):
            singled = len(context.rendered.listings)
            sql = _output(context, template)
            ctes = {name.lower() for name in _CTE.findall(sql.text)} if _OPENS_CTE.search(sql.text) else set()
            hidden = ctes & ({*context.rendered.tables, context.model or ""} - context.shadowed)
            if not hidden and singled == len(context.rendered.listings):
                break
            context.qualify_refs(hidden)
        return sql

    try:
        first = arm(True)
    except CompilerError:  # A check that we could not decide has stopped it.
        if not context.sandbox.branched:
            raise
        return [arm(False)]
    if not (context.sandbox.branched or context.is_incremental_asked):
        return [first]
    try:
        other = arm(False)
    except CompilerError:
        return [first]
    return [first] if _includes(first, other) else [other] if _includes(other, first) else [other, first]


def _includes(longer: Sql, shorter: Sql) -> bool:
    """Whether one text is the other with something added."""
    given, wanted = (zip(sql.lines, sql.text.split("\n"), strict=True) for sql in (longer, shorter))
    placed = ((line, word) for line, text in given for word in text.split())  # Each `in` goes on where the last ended.
    return all((line, word) in placed for line, text in wanted for word in text.split())
