"""Lower a function that stands in the place of a table."""

import re
from collections.abc import Sequence

from sqlglot import exp

from lineage_widget.languages.sql.parsing.table_arguments import OVER_TABLES
from lineage_widget.languages.sql.query.expressions import combine_exprs, lower_expression
from lineage_widget.languages.sql.query.functions import function_name
from lineage_widget.languages.sql.query.generators import lower_generator
from lineage_widget.languages.sql.query.names import part_names, table_parts
from lineage_widget.languages.sql.statement import Env
from lineage_widget.languages.sql.syntax.span import UnreadableSql
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Filter, Opaque, Project, Scan
from lineage_widget.plan.selectors import Star

_READS_FILES = re.compile(r"read_?(?!kafka|kinesis|pubsub|pulsar)\w+|cloud_files|\w+_scan|s3|url|file|hdfs")
#: Built-in table functions that sqlglot has no class for. Any other name is taken to be the user's own.
_BUILT_IN = re.compile(
    r"(?:json|xml|regexp|string|unnest|generate|explode|posexplode|inline|variant|pg|dm|fn_dblog|split|strtok)\w*"
    r"|range|stack|flatten|sequence|numbers|each|table|parse_url_tuple|generator|values"
    r"|infer_schema|list_secrets|sql_keywords|collations|glob|(?:duckdb|pragma)_\w+"
)
#: Their rows come from a query in a string, an earlier statement or another server.
_REMOTE = re.compile("(?:to_|open|external_)?query|crosstab|openrowset|dblink|opendatasource|result_scan|read_.*")
_SYSTEM_SCHEMAS = ("sys", "pg_catalog", "information_schema")
_QUERY = re.compile(r"\s*(select|with)\b", re.IGNORECASE)


def function_of(table: exp.Expr) -> exp.Expr | None:
    if not isinstance(table, exp.Table):
        return None
    this = table.this.expression if isinstance(table.this, exp.Dot) else table.this
    return this if isinstance(this, exp.Func) else next(iter(table.args.get("rows_from") or ()), None)


def lower_function(
    env: Env, function: exp.Expr, alias: str, columns: tuple[str, ...], is_counted: bool = False
) -> tuple[int, tuple[str, ...]]:
    """The rows of a table function, and the names still to be given to them. `is_counted`: WITH ORDINALITY."""
    qualifier = _qualifier(function)
    function = function.expression if isinstance(function, exp.Dot) else function
    name = function_name(function)
    if name == "table" and function.expressions:  # Oracle's TABLE(collection)
        return lower_function(env, function.expressions[0], alias, columns)
    if isinstance(function, exp.Query):
        return env.query(function), columns
    if name == OVER_TABLES:
        return _over_tables(env, function), columns
    if not qualifier and (op := _lower_reader(env, function, name)) is not None:
        return op, columns
    if any(table.parent_select is function.parent_select for table in function.find_all(exp.Table)):
        raise UnreadableSql(f"a table as an argument of {name.upper()} is not understood here", env.at(function))
    items, rest = lower_generator(env, function, columns, alias)
    if is_counted and items and all(item.name.lower() != "ordinality" for item in items):
        # The list of names may have covered it, so it is no part of `*`.
        items.append(Item("ordinality", combine_exprs([items[0].expr]), hidden=True))
    op = env.add(Project(None, tuple(items), outer=env.outer, rest=rest))
    is_built_in = qualifier[-1].lower() in _SYSTEM_SCHEMAS if qualifier else _BUILT_IN.fullmatch(name)
    if not isinstance(function, exp.Anonymous) or is_built_in or name in env.statement.context.scalars:
        return op, ()
    parts, at = (*qualifier, function.name), env.at(function)
    arguments = combine_exprs([lower_expression(env, argument) for argument in function.expressions])
    if any(ref.op is None and ref.parts for ref in arguments.refs):
        # It may only take its arguments apart. Whether it reads tables shows if an input defines it.
        return env.add(Scan(env.statement.context.name(parts, at), otherwise=op)), columns
    return env.add(Filter(env.statement.scan(parts, at), (Condition(arguments, "key"),), env.outer)), columns


def _over_tables(env: Env, function: exp.Expr) -> int:
    """A built-in function over tables passes its tables' columns on, and adds others that any of them may feed."""
    ops, at = [env.query(table) for table in function.expressions], env.at(function)
    added = Expr("a table function", tuple(Ref(("*",), "derived", "derived", op) for op in ops), at)
    # With a pattern, a column that no table lists is only a guess: it may be one of those added.
    return env.add(Project(None, tuple(Star(op=op).some() for op in ops), rest=added))


def _qualifier(function: exp.Expr) -> tuple[str, ...]:
    if isinstance(function, exp.Dot):
        return part_names(list(function.this.find_all(exp.Identifier, bfs=False)))
    table = function.find_ancestor(exp.Table, exp.Select)
    return table_parts(table)[:-1] if isinstance(table, exp.Table) and function_of(table) is function else ()


def _lower_reader(env: Env, function: exp.Expr, name: str) -> int | None:
    """A function that reads files, a table's changes, or another server."""
    statement, at = env.statement, env.at(function)
    arguments: Sequence[exp.Expr] = list(function.iter_expressions())
    if not arguments:
        return None
    first = arguments[0].expression if isinstance(arguments[0], exp.Kwarg) else arguments[0]
    texts = [
        operand.name
        for operand in (first.expressions if isinstance(first, exp.Array) else [first])
        if operand.is_string
    ]
    if name == "read_files" and isinstance(function, exp.Anonymous):
        texts = [argument.name for argument in arguments if argument.is_string] or texts
    if _READS_FILES.fullmatch(name) and not name.startswith(("result", "postgres", "sqlite", "mysql")) and texts:
        return statement.files(texts, at)
    if name in ("table_changes", "query_table") and texts:
        return statement.scan(texts[0].split("."), at)
    if name in ("to_query", "query", "crosstab") and texts and _QUERY.match(texts[0]):
        op = statement.query(statement.context.tokens_of(texts[0], at))
        if name != "crosstab":
            return op
        # A second query lists the categories.
        others = [operand.name for operand in arguments[1:] if operand.is_string and _QUERY.match(operand.name)]
        ops = [op, *(statement.query(statement.context.tokens_of(text, at)) for text in others)]
        refs = tuple(Ref(("*",), "derived", "derived", operand) for operand in ops)
        return env.add(Project(None, (), rest=Expr("crosstab(...)", refs, at)))
    if _REMOTE.fullmatch(name) or _READS_FILES.fullmatch(name):
        return _lower_remote(env, function, name, arguments)
    return None


def _lower_remote(env: Env, function: exp.Expr, name: str, arguments: Sequence[exp.Expr]) -> int:
    statement, at = env.statement, env.at(function)
    query = next((argument.name for argument in arguments if argument.is_string and _QUERY.match(argument.name)), None)
    means_latest = name == "result_scan" and re.fullmatch(r"(?i)-1|last_query_id\((-1)?\)", arguments[0].sql())
    if means_latest and statement.context.previous_result is not None:
        return statement.context.previous_result
    if query and name == "openquery":
        context = statement.context
        before, context.server = context.server, arguments[0].name.lower()
        try:
            return statement.query(context.tokens_of(query, at))
        finally:
            context.server = before
    statement.partial = True
    message = f"The rows of {name.upper()}(...) come from a place that the SQL does not name."
    statement.warn("outside-source", message, at)
    return env.add(Opaque())
