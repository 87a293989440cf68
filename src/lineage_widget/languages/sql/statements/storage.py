"""The names that SQL gives to storage: stages, volumes, external data sources, and a database's LOCATION."""

from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.syntax.definitions import string_after
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.model.locations import Mount, file_id
from lineage_widget.model.partial_text import is_partial


def note_storage(statement: Statement, kind: str, span: TokenSpan) -> None:
    """`span` follows `CREATE <kind>`. Under a MANAGED LOCATION, folders are not called after their tables."""
    if kind not in ("SOURCE", "VOLUME", "DATABASE", "SCHEMA") or span.has("MANAGED"):
        return
    if not (location := string_after(span, "LOCATION")):
        return
    span.take("IF", "NOT", "EXISTS")
    name = ".".join(statement.take_name(span)).lower()
    mount = (
        Mount(file_id(f"@{name}"), statement.context.place(location))
        if kind in ("SOURCE", "VOLUME")
        else Mount(name, statement.context.place(location), "tables")
    )
    statement.context.builder.mounts.append(mount)


def create_stage(statement: Statement, span: TokenSpan) -> None:
    """A stage is its URL. Where that is only partly known, it is a node of its own that the URL feeds."""
    context, name = statement.context, "@" + ".".join(statement.take_name(span)).lower()
    url = string_after(span, "URL")
    context.builder.mounts.append(Mount(file_id(name), context.place(url or name)))
    stage = context.file(name, statement.at)
    if url and is_partial(context.place(url)):
        statement.write("copy", Target(stage), statement.files([url]))
