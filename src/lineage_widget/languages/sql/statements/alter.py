"""ALTER, RENAME, DROP, TRUNCATE, COMMENT ON and USE."""

from collections.abc import Sequence

from msgspec.structs import replace

from lineage_widget.languages.sql.statement import Statement, Target
from lineage_widget.languages.sql.statements import idle
from lineage_widget.languages.sql.statements.create import (
    blank_columns,
    create,
    write_computed,
    write_to_parent,
    write_to_partition,
)
from lineage_widget.languages.sql.statements.engines import history_table
from lineage_widget.languages.sql.statements.update import delete, update
from lineage_widget.languages.sql.syntax.definitions import (
    Definitions,
    key_columns,
    read_definitions,
    string_after,
    strings_after,
)
from lineage_widget.languages.sql.syntax.span import TokenSpan, UnreadableSql, is_name
from lineage_widget.model.gaps import Unread, whole_nodes
from lineage_widget.model.names import DottedName
from lineage_widget.model.records import Column
from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.plan.operators import Alias, Empty, Opaque, Project
from lineage_widget.plan.selectors import Star

#: sp_rename does not say whether its object is a table, but constraints are named by custom.
_CONSTRAINT_PREFIXES = ("pk_", "fk_", "PK_", "FK_", "DF_", "CK_", "UQ_", "UX_", "IX_")
#: After Databricks' `CHANGE COLUMN a`, these are no new name.
_KEEPS_NAME = ("COMMENT", "TYPE", "SET", "DROP", "AFTER", "FIRST", "SYNC")
#: The verbs that take a partition or all rows from another table, each with the word before that table.
_TAKING = {"EXCHANGE": "TABLE", "APPEND": "FROM", "ATTACH": "FROM", "REPLACE": "FROM"}


def alter(statement: Statement, span: TokenSpan) -> None:
    whole = span[:]
    if span.take("SESSION", "SET", "CURRENT_SCHEMA", "="):
        statement.context.schema = span.value().lower()
        return
    if span.starts("SCHEMA") and span.word(2) == "TRANSFER":
        schema, span = span.value(1), span[3:]
        span.take("OBJECT", "::")
        parts = statement.take_name(span)
        if not span:  # A type or an XML schema has `::` after its class.
            _rename_table(statement, parts, (schema, parts[-1]))
        return
    span.skip("MATERIALIZED", "DYNAMIC", "EXTERNAL", "FOREIGN")
    kind = span.take_any("TABLE", "VIEW")
    if not kind:
        return
    span.take("IF", "EXISTS")
    span.take("ONLY")
    table = span[:]
    parts = statement.take_name(span)
    table.hi = span.lo
    if span.take("ON", "CLUSTER"):
        span.take_first(1)
    if kind == "VIEW" and span.after_word("AS").is_query():
        create(statement, whole)
    elif span.take("SWAP", "WITH"):
        _swap(statement, parts, statement.take_name(span))
    elif span.take("MODIFY", "QUERY"):
        statement.write("create_view", statement.target(parts), statement.query(span), "all")
    elif span.take("UPDATE"):  # ClickHouse's mutations
        update(statement, span, table)
    elif span.take("DELETE"):
        delete(statement, span, table)
    elif span.take("SET", "SCHEMA"):
        _rename_table(statement, parts, (*parts[:-2], span.value(), parts[-1]))
    elif span.take("RENAME"):
        _rename(statement, parts, span)
    elif not _share_rows(statement, parts, span):
        if span and span.word().partition(" ")[0] not in idle.ALTERATIONS and not span.starts("REPLACE", "COLUMNS"):
            raise UnreadableSql(f"ALTER {kind} with {span.value()[:30]!r} is not understood", span.at)
        is_dropping = False  # In T-SQL's `DROP COLUMN a, b`, the list goes on.
        for change in span.split():
            if change.take("ALTER") and change.has("TYPE") and (formula := change.after_word("USING")):
                change.take("COLUMN")
                _convert(statement, parts, change.value(), formula)
            is_dropping = change.word() == "DROP" or (is_dropping and len(change) == 1 + (change.word() == "COLUMN"))
            if is_dropping or change.take("SET", "UNUSED"):  # Oracle hides such columns for good.
                change.take("DROP")
                is_dropping = _drop_columns(statement, parts, change)
            if change.take("CHANGE"):  # MySQL's and Hive's `CHANGE old new type`
                change.take("COLUMN")
                if statement.family == "mysql" or change.word(1) not in _KEEPS_NAME:
                    _rename_column(statement, parts, change.value(), change.value(1))
        if span.has("ADD"):
            _add(statement, statement.target(parts), span.from_word("ADD"))


def _share_rows(statement: Statement, parts: Sequence[str], span: TokenSpan) -> bool:
    """Read a change that gives one table the rows of another, and say whether it is one."""
    verb = span.word()
    has_bounds = span.has("VALUES")  # Postgres's `FOR VALUES FROM (...)`
    if verb in _TAKING and not has_bounds and (rest := span.after_word(_TAKING[verb])):
        other = statement.take_name(rest)
        _move(statement, "move", statement.scan(other), parts)
        if verb == "EXCHANGE" and statement.family != "spark":  # Hive only moves the partition.
            write_to_partition(statement, parts, other)
    elif verb == "SWITCH" or (verb == "MOVE" and span.after_word("TO").word() == "TABLE"):
        rest = span.after_word("TO")
        rest.take("TABLE")
        _move(statement, "move", statement.scan(parts), statement.take_name(rest))
    elif verb in ("ATTACH", "DETACH"):
        if is_name(span.word(2)) and statement.family != "clickhouse":
            child = statement.take_name(span[2:])
            if verb == "ATTACH":
                _move(statement, "move", statement.scan(child), parts)
            write_to_partition(statement, parts, child)
    elif verb == "INHERIT":
        write_to_parent(statement, parts, statement.take_name(span[1:]))
    elif verb == "ADD" and span.has("PARTITION") and (paths := strings_after(span, "LOCATION")):
        target = statement.target(parts)
        statement.write("copy", target, statement.align_by_name(statement.files(paths), target))
    elif history := history_table(statement, span):
        _move(statement, "versioning", statement.scan(parts), history)
    else:
        return False
    return True


def _swap(statement: Statement, first: Sequence[str], second: Sequence[str]) -> None:
    rows = statement.scan(second)
    _move(statement, "swap", statement.scan(first), second)
    _move(statement, "swap", rows, first)


def exchange_tables(statement: Statement, span: TokenSpan) -> None:
    """ClickHouse's `EXCHANGE TABLES a AND b`."""
    _swap(statement, statement.take_name(span[1:]), statement.take_name(span.after_word("AND")))


def _convert(statement: Statement, table: Sequence[str], column: str, formula: TokenSpan) -> None:
    """`ALTER COLUMN a TYPE int USING b + 1`. A plain cast of the column adds nothing."""
    if formula[: formula.find(("::",))].written.lower() != column.lower():
        target = statement.target(table)
        op = statement.query("SELECT", formula, input=statement.shape(target), as_values=True)
        statement.write("update", target, statement.add(Alias(op, (), (column,))))


def _move(statement: Statement, kind: str, rows: int, parts: Sequence[str]) -> None:
    target = statement.target(parts)
    if kind == "rename":
        statement.declare(target)
    statement.write(kind, target, statement.add(Project(rows, (Star(),))), "all" if kind == "rename" else "some")


def _rename(statement: Statement, parts: Sequence[str], span: TokenSpan) -> None:
    if span.take_any("TO", "AS") or len(span) == 1:
        new = statement.take_name(span)
        # In these dialects a table cannot leave its schema by being renamed.
        stays = statement.family in ("postgres", "oracle", "duckdb", "bigquery", "tsql", "sqlite")
        _rename_table(statement, parts, (*parts[:-1], *new) if len(new) == 1 and stays else new)
    elif span.word() not in ("CONSTRAINT", "INDEX", "PARTITION", "KEY"):
        span.take("COLUMN")
        _rename_column(statement, parts, span.value(), span.value(span.find(("TO",)) + 1))


def _rename_column(statement: Statement, table: Sequence[str], old: str, new: str) -> None:
    if not new or old.lower() == new.lower():
        return
    target = statement.target(table)
    rows = statement.shape(target)
    if target.name:
        item = Item(new, Expr(old, (Ref((old,)),), statement.at))
        statement.write("rename", target, statement.add(Project(rows, (item,))))
        statement.context.note_change(target.name, statement.at, old, new)
    else:
        statement.set_temp(target, statement.add(Project(rows, (Star().renamed(((old, new),)),))))


def _drop_columns(statement: Statement, table: Sequence[str], span: TokenSpan) -> bool:
    """Read what follows DROP, and say whether it names columns."""
    is_stated = bool(span.take_any("COLUMN", "COLUMNS"))
    span.take("IF", "EXISTS")
    is_bare = span.word(1) in ("", "CASCADE", "RESTRICT") and span.word() not in ("PRIMARY KEY", "PERIOD")
    if not (is_stated or is_bare or span.word() == "(") or (span.word() != "(" and not is_name(span.word())):
        return False
    names = [entry.value() for entry in span.take_list() or [span] if entry.word(1) != "."]
    target = statement.target(table)
    for name in names:
        statement.context.note_change(target.name, statement.at, old=name)
    if not target.name and (rows := statement.shape(target)) is not None:
        statement.set_temp(target, statement.add(Project(rows, (Star().without(*names),))))
    return True


def _rename_table(statement: Statement, old: Sequence[str], new: Sequence[str]) -> None:
    context = statement.context
    if temp := context.temp(old):
        del context.locals.temps[context.temp_key(old)]
        context.locals.temps[context.temp_key(new)] = replace(temp, label=new[-1])
    else:
        _move(statement, "rename", statement.scan(old), new)


def rename(statement: Statement, span: TokenSpan) -> None:
    span.skip("TABLE", "OBJECT", "::")
    for pair in span.split():
        _rename(statement, statement.take_name(pair), pair)


def sp_rename(statement: Statement, arguments: Sequence[str]) -> None:
    if len(arguments) < 2:
        return
    old, new = (list(DottedName.parse(argument)) or [""] for argument in arguments[:2])
    # It works within one database, so a name of three parts is a column's unless it shows otherwise.
    is_column = len(old) > 2 and old[-2].lower() != "dbo"
    is_column &= len(old) > 3 or old[0].lower() != statement.context.catalog
    kind = arguments[2].upper() if arguments[2:] else "COLUMN" if is_column else "OBJECT"
    if is_column and len(old) == 3 and not arguments[2:]:
        message = f"sp_rename does not say what '{arguments[0]}' is, so it was taken for a column and not a table."
        message += " Give it 'COLUMN' or 'OBJECT' as its third argument."
        extent = whole_nodes([statement.context.name(old[:-1], statement.at).id])
        unread = Unread.of(" ".join((old[-1], new[-1])))
        statement.context.builder.warn(
            "guessed-name", message, statement.at, arguments[0], extent=extent, unread=unread
        )
    if kind == "COLUMN" and len(old) > 1:
        _rename_column(statement, old[:-1], old[-1], new[-1])
    elif kind == "OBJECT" and not old[-1].startswith(_CONSTRAINT_PREFIXES):
        _rename_table(statement, old, [*old[:-1], new[-1]])


def _add(statement: Statement, target: Target, span: TokenSpan) -> None:
    added = Definitions()
    for clause in span.split("ADD"):
        clause.skip("COLUMN", "COLUMNS")
        clause.take("IF", "NOT", "EXISTS")
        if clause.word() in ("PARTITION", "DEFAULT", "ROW", "SEARCH"):
            continue
        # In `ADD a INT, b INT, DROP c`, the list of new columns ends at the next verb.
        clause = clause[: clause.find_pair({",": ("DROP", "ALTER", "MODIFY", "CHANGE", "RENAME")})]
        found = read_definitions(clause.unwrapped())
        added.columns += found.columns or [Column(name, primary_key=True) for name in key_columns(clause)]
        added.computed.update(found.computed)
    if added.columns:
        statement.declare(target, columns=tuple(added.columns), declares=False)
    stored = (column for column in added.columns if column.name not in added.computed)
    if new := [column for column in stored if column.type or not column.primary_key]:
        statement.write("alter", target, statement.add(Empty(blank_columns(statement, new))))
    write_computed(statement, "alter", target, added)
    for column in added.columns:
        if column.type or not column.primary_key:
            statement.context.note_change(target.name, statement.at, new=column.name)


def comment(statement: Statement, span: TokenSpan) -> None:
    span.skip("ON", "MATERIALIZED")
    kind = span.take_any("TABLE", "VIEW", "COLUMN")
    if kind and (text := string_after(span, "IS")):
        parts = statement.take_name(span)
        if kind != "COLUMN":
            statement.declare(statement.target(parts), description=text, declares=False)
        elif len(parts) > 1:
            column = Column(parts[-1], description=text)
            statement.declare(statement.target(parts[:-1]), columns=(column,), declares=False)


def drop(statement: Statement, span: TokenSpan) -> None:
    context = statement.context
    span.skip("TEMPORARY", "TEMP")
    if context.locals.temps and span.take_any("TABLE", "VIEW"):
        span.take("IF", "EXISTS")
        for entry in span.split():
            context.locals.temps.pop(context.temp_key(statement.take_name(entry)), None)


def truncate(statement: Statement, span: TokenSpan) -> None:
    span.skip("TABLE", "ONLY")
    span.take("IF", "EXISTS")
    for entry in span.split():
        target = statement.target(statement.take_name(entry))
        statement.write("truncate", target, statement.add(Opaque()), "none")
        statement.empty_temp(target)


def use(statement: Statement, span: TokenSpan) -> None:
    context = statement.context
    if span.word() in ("WAREHOUSE", "ROLE", "SECONDARY") and len(span) > 1:
        return
    kind = span.take_any("CATALOG", "DATABASE", "SCHEMA", "NAMESPACE") if len(span) > 1 else ""
    parts = [part.lower() for part in statement.take_name(span)]
    has_databases = context.dialect.family in ("tsql", "snowflake")
    if len(parts) > 1:
        context.catalog, context.schema = parts[-2:]
    elif kind == "CATALOG" or (has_databases and kind != "SCHEMA"):
        # A script that makes its own database starts in `master`, and names nothing there.
        context.catalog, context.schema = "" if parts[0] == "master" else parts[0], ""
    else:
        context.schema = parts[0]
