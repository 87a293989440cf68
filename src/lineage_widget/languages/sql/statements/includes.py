"""A client's commands that run another file or set a variable."""

import re

from lineage_widget.languages.sql.context import Context
from lineage_widget.languages.sql.rereading import rereading
from lineage_widget.languages.sql.statement import Statement
from lineage_widget.languages.sql.syntax.clients import command_arguments, included_paths
from lineage_widget.languages.sql.syntax.span import TokenSpan, UnreadableSql
from lineage_widget.languages.sql.syntax.tokens import STRING
from lineage_widget.languages.sql.templates import with_placeholders
from lineage_widget.model.gaps import Extent, Unread
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import UnitBuilder

#: Without one of these, a file sets up nothing that the statements after it could use.
_SETS_UP = re.compile(
    r"\b(?:temp(?:orary)?|volatile)\s+(?:table|view)\b|\b(?:into|table)\s+[#@]"
    r"|(?:^|;)[ \t]*(?:(?:declare|define|use|let|source|start)\s|set\s+(?:@|search_path|\w+\s*=)|[@\\:!.])",
    re.IGNORECASE | re.MULTILINE,
)
_MOST_LEVELS = 16
#: Each file counts as at most this size, so that only including files over and over ends at the limit.
_LARGEST_COUNTED = 10_000


def set_client_variable(statement: Statement, span: TokenSpan) -> None:
    name, *values = command_arguments(span.value())
    statement.context.builder.note_variable(name, values)
    if values and not set("`:&$") & set(values[0][:1]):  # Otherwise the client works it out.
        statement.context.settings[name.lower()] = "".join(values)
    else:
        statement.context.settings.pop(name.lower(), None)


def take_settings(context: Context, text: str, file: str) -> None:
    """Placeholders are filled before a text is read, so it needs the values that its included files set by then."""
    for path in included_paths(text, context.dialect) if context.project and "$" in text else ():
        if context.project and (found := context.project.included(path, file or context.builder.file)):
            context.fill(found[1])


def include(statement: Statement, span: TokenSpan) -> None:
    context, builder = statement.context, statement.context.builder
    written, *arguments = [span.value()] if span.word() == STRING else command_arguments(span.value())
    written = context.fill_client_variables(written)
    found = context.project and context.project.included(written, statement.at.file or builder.file)
    if not context.project or not found:
        message = f"The included script {written} is not among the files, so what it does is missing."
        remedy = "Load the folder that holds it."
        builder.warn(
            "missing-script", message, statement.at, written, remedy=remedy, extent=Extent(), unread=Unread.of(written)
        )
        statement.doubt_unfilled_temps(builder.warnings[-1])
        return
    path, text = found
    if path == builder.file or path in context.rereading:
        return
    context.settings.update(
        (str(number), context.fill_client_variables(value)) for number, value in enumerate(arguments, 1)
    )
    is_set = any(re.search(rf"[$&:][({{]?{re.escape(name)}\b", text, re.IGNORECASE) for name in context.settings)
    is_placed = (context.catalog, context.schema) != (context.project.catalog, context.project.schema)
    keeps_all = is_set or is_placed or not context.project.is_read_alone(path)
    fed = (name for name, variable in context.locals.variables.items() if variable.op is not None or variable.texts)
    is_fed = not set(re.findall(r"[\w#@]+", text.lower())).isdisjoint((*context.locals.temps, *fed))
    if keeps_all or is_fed or _SETS_UP.search(text):
        if len(context.rereading) > _MOST_LEVELS or not context.may_reread(min(len(text), _LARGEST_COUNTED)):
            raise UnreadableSql("the script includes and calls more code than is followed")
        context.facts.included += [path] if keeps_all else []
        with rereading(context, path, keeps_all=keeps_all):
            text = with_placeholders(text, context.params, UnitBuilder(path))
            statement.runner.read(text, lambda line: SourceSpan(line + 1, 0, path))
