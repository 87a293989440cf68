"""Reduce an expression tree to an Expr: its text, and each column inside it with what is done to it."""

from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace
from sqlglot import exp
from sqlglot.errors import ErrorLevel

from lineage_widget.languages.sql.context import function_id
from lineage_widget.languages.sql.query import clickhouse
from lineage_widget.languages.sql.query.keys import PREDICATES, with_keys
from lineage_widget.languages.sql.query.names import (
    PICKING_FUNCTIONS,
    ROW_FUNCTIONS,
    dotted_parts,
    effect_of,
    function_name,
    is_built_in,
    is_users_schema,
    part_names,
    plain_names,
)
from lineage_widget.languages.sql.query.nested import (
    JSON_LOOKUPS,
    field_refs,
    fields_used,
    hands_on_fields,
    json_keys,
    with_fields,
)
from lineage_widget.languages.sql.query.roles import choosing_arguments
from lineage_widget.languages.sql.statement import Env
from lineage_widget.languages.sql.syntax.placeholders import PLACEHOLDER, names_in, unescape, unset_warning
from lineage_widget.languages.sql.syntax.query_text import one_line_text
from lineage_widget.languages.sql.syntax.span import TokenSpan
from lineage_widget.languages.sql.syntax.tokens import sqlglot_dialect
from lineage_widget.model.records import CONCEALMENT, STAR, Exposure, Role
from lineage_widget.plan import nested
from lineage_widget.plan.expressions import Effect, Expr, Item, Ref
from lineage_widget.plan.operators import Project, Scan
from lineage_widget.plan.unit import cell_warning

_LEAVES = (exp.Literal, exp.Null, exp.Boolean, exp.DataType, exp.Identifier, exp.Var, exp.JSONPath, exp.NextValueFor)
_SPECIAL = (exp.Query, exp.Dot, exp.Star, exp.Placeholder, exp.Parameter, exp.PositionalColumn, exp.Anonymous,
            exp.PropertyEQ, exp.Kwarg, exp.Comprehension, exp.Lambda, exp.Transform, *JSON_LOOKUPS)  # fmt: skip
_AROUND_ARGUMENT = (exp.Order, exp.Limit, exp.IgnoreNulls, exp.HavingMax, exp.Distinct)
#: The column of `held`.
HELD = "held value"
_AROUND_FUNCTION = (exp.Window, exp.Filter, exp.WithinGroup)
_OF_SEQUENCE = ("nextval", "currval")
#: A node, what the nodes around it do, whether it stands inside the expression's own text, and its role there.
_Pending = tuple[exp.Expr, Effect, Exposure, bool, Role]


def lower_expression(
    env: Env, node: exp.Expr, span: TokenSpan | None = None, effect: Effect = "copy", is_read: bool = True
) -> Expr:
    """Lower an expression over the columns of `env.outer[0]`.

    Its text comes from `span`. Without one sqlglot generates it, unless `is_read` says that nobody will read it.
    """
    collector = _RefCollector(env)
    collector.run(node, effect)
    if isinstance(node, PREDICATES) and collector.refs:
        collector.refs = with_keys(node, collector.refs, env.statement.subqueries)
    # A span that was guessed wrongly does not hold all of the references.
    start, end = (span.token().start, span.token(len(span) - 1).end + 1) if span else (0, 0)
    if span and all(start <= ref.start and ref.end <= end for ref in collector.refs if ref.end):
        at = span.at
        text, refs = text_and_refs(span, collector.refs)
    else:
        at, text, refs = env.at(node), generate_sql(env, [node]) if is_read else "", without_offsets(collector.refs)
    whole = Expr(text, refs, at, collector.aggregates)
    if isinstance(node, exp.Column | exp.Subquery):
        return whole if effect == "copy" else replace(whole, keeps_fields=True)

    def lower_part(part: exp.Expr) -> Expr:
        is_aggregated = collector.aggregates and part.find_ancestor(exp.AggFunc, exp.Select) is not part.parent_select
        return lower_expression(env, part, effect="aggregate" if is_aggregated else effect)

    def refs_beside(parts: Collection[int]) -> tuple[Ref, ...]:
        around = _RefCollector(env, parts)
        around.run(node, effect)
        return without_offsets(around.refs)

    return with_fields(node, whole, lower_part, refs_beside)


def text_and_refs(span: TokenSpan, refs: Sequence[Ref]) -> tuple[str, tuple[Ref, ...]]:
    """An expression's text, and its references with their offsets in the source turned into offsets in that text."""
    text, shift = one_line_text(span)
    return text, tuple([_shift_ref(ref, shift) if ref.end else ref for ref in refs])


def generate_sql(env: Env, nodes: Sequence[exp.Expr]) -> str:
    """The nodes as sqlglot prints them, for where their own text cannot be found."""
    dialect = sqlglot_dialect(env.statement.context.dialect.name)
    texts = (node.sql(dialect, comments=False, unsupported_level=ErrorLevel.IGNORE).strip() for node in nodes)
    return unescape(" ".join(texts))


def _shift_ref(ref: Ref, shift: int | dict[int, int]) -> Ref:
    """Turn a reference's offsets in the source into offsets in the expression's text."""
    if isinstance(shift, int):
        return replace(ref, start=ref.start - shift, end=ref.end - shift)
    if ref.start in shift and ref.end - 1 in shift:
        return replace(ref, start=ref.start - shift[ref.start], end=ref.end - shift[ref.end - 1])
    return replace(ref, start=0, end=0)


def without_offsets(refs: Iterable[Ref]) -> tuple[Ref, ...]:
    """The references, for use in another text."""
    return tuple(replace(ref, start=0, end=0) if ref.end else ref for ref in refs)


def as_conditions(refs: Iterable[Ref]) -> tuple[Ref, ...]:
    return tuple(replace(ref, role="condition") for ref in refs)


def held(env: Env, expr: Expr) -> int:
    """An operator whose one column is the expression, so that its fields can be named."""
    return env.add(Project(None, (Item(HELD, expr),), outer=env.outer))


def any_of(exprs: Sequence[Expr]) -> Expr:
    """A lone expression as it is, with its fields, and several as one."""
    return exprs[0] if len(exprs) == 1 else combine_exprs(exprs)


def combine_exprs(exprs: Sequence[Expr], text: str | None = None) -> Expr:
    """One expression that all of these feed."""
    refs = without_offsets(ref for expr in exprs for ref in expr.refs)
    text = text or ", ".join(dict.fromkeys(expr.text for expr in exprs))
    return Expr(text, refs, exprs[0].at, any(expr.aggregate for expr in exprs)) if exprs else Expr(text)


class _RefCollector:
    """Gathers the references in one expression, with a loop, since a sum may have thousands of terms."""

    def __init__(self, env: Env, skip: Collection[int] = ()) -> None:
        self.env = env
        #: The `id`s of the nodes to leave out.
        self.skip = skip
        self.context = env.statement.context
        self.refs: list[Ref] = []
        self.aggregates = False
        self._pending: list[_Pending] = []
        self._bound: set[str] = set()
        self._windows: set[int] = set()
        #: That of the node in hand.
        self._role: Role = "value"

    def run(self, root: exp.Expr, effect: Effect) -> None:
        pending = self._pending
        pending.append((root.unnest() if isinstance(root, exp.Paren) else root, effect, "raw", True, "value"))
        while pending:
            entry = pending.pop()
            node, self._role = entry[0], entry[4]
            if self.skip and id(node) in self.skip:
                continue
            if isinstance(node, exp.Column):
                if self._bound or not (names := plain_names(self.env, node)):
                    self._column(node.parts, entry)
                else:
                    self._use(names, node.args.get("table") or node.this, node.this, entry)
            elif isinstance(node, _LEAVES):
                if self.context.pieces and node.is_string:  # Dynamic SQL puts a variable's value between quotes.
                    for name in filter(self.context.pieces.__contains__, names_in(unescape(node.name))):
                        self._add((STAR,), "derived", entry[2], self.context.pieces[name])
            elif type(node) is exp.In and node.args.get("field") and self.context.dialect.family == "clickhouse":
                self._in_table(node, entry)
            elif not isinstance(node, _SPECIAL) or not self._special(entry):
                self._descend(entry)

    def _descend(self, entry: _Pending) -> None:
        node, effect, exposure, own, role = entry
        does, hides = effect_of(node, self.context.masks)
        if isinstance(node, _AROUND_FUNCTION):
            function = node.this
            while isinstance(function, exp.Filter | exp.WithinGroup | exp.IgnoreNulls | exp.RespectNulls):
                function = function.this
            does = effect_of(function, self.context.masks)[0]
        self.aggregates |= does == "aggregate"
        effect = "aggregate" if effect == "aggregate" else does
        exposure = hides if CONCEALMENT[hides] > CONCEALMENT[exposure] else exposure
        # Of a function that shows its argument, the others only pick which value: ORDER BY, PARTITION BY, FILTER.
        others: Exposure = "derived" if exposure == "raw" and not isinstance(node, exp.Distinct) else exposure
        first = node.args.get("this")
        choosing = set(map(id, choosing_arguments(node)))
        for child in node.iter_expressions(reverse=True):
            its_role = "condition" if id(child) in choosing else role
            self._pending.append((child, effect, exposure if child is first else others, own, its_role))
        window = self.env.named.get(node.alias.lower()) if isinstance(node, exp.Window) else None
        if window and id(window) not in self._windows:
            self._windows.add(id(window))
            self._pending.append((window, effect, others, False, "condition"))

    def _special(self, entry: _Pending) -> bool:
        """Handle a node that is no plain function of its children. Says whether that is all there is to do."""
        node, effect, exposure, *_ = entry
        match node:
            case exp.Query():
                # A struct's fields are lowered beside the whole, and must not each lower a subquery again.
                known = self.env.statement.subqueries
                if id(node) not in known:
                    known[id(node)] = self.env.query(node)
                self._add(() if isinstance(node.parent, exp.Exists) else (STAR,), effect, exposure, known[id(node)])
            case exp.Dot():
                return self._dot(node, entry)
            case exp.Anonymous():
                return self._look_up(node, entry) or self._call(node, effect, exposure)
            case exp.Star() if not _counts_rows(node):
                self._add((STAR,), effect, exposure)
            case exp.Parameter() if node.name.isdigit() and self.context.dialect.family == "snowflake":
                self._add((f"${node.name}",), effect, exposure)
            case exp.Parameter() | exp.Placeholder() if node.name:
                self._variable((node.name,), effect, exposure)
            case exp.PositionalColumn():
                self._add((f"${node.this.name}",), effect, exposure)
            case exp.PropertyEQ() | exp.Kwarg():
                self._pending.append((node.expression, *entry[1:]))
            case exp.Transform():
                return self._transform(node, entry)
            case _ if isinstance(node, JSON_LOOKUPS):
                return self._json_key(node, entry)
            case exp.Comprehension():
                self._bound.add(node.expression.name.lower())
            case exp.Lambda():  # sqlglot unmarks its parameters only where their letter case agrees.
                columns = {column.parts[0].name.lower() for column in node.find_all(exp.Column)}
                self._bound |= columns & {parameter.name.lower() for parameter in node.expressions}
        return not isinstance(node, exp.Comprehension | exp.Lambda)

    def _transform(self, node: exp.Transform, entry: _Pending) -> bool:
        """`transform(lines, x -> x.price)` uses only that field of the array's elements."""
        if self._bound or isinstance(node.this, exp.Transform) or not (names := fields_used(node.expression)):
            return False
        _, effect, exposure, own, role = entry
        array = lower_expression(self.env, node.this)
        self.aggregates |= array.aggregate
        refs = field_refs(nested.through(array, "aggregate" if effect == "aggregate" else "derived", exposure), names)
        self.refs += as_conditions(refs) if role == "condition" else refs
        self._pending.append(
            (node.expression, "aggregate" if effect == "aggregate" else "derived", exposure, own, role)
        )
        return True

    def _json_key(self, node: exp.Expr, entry: _Pending) -> bool:
        """`doc:price` has only the inputs of that key, where the query has built the document."""
        column, keys = json_keys(node)
        if not keys or not isinstance(column, exp.Column) or self._bound:
            return False
        exposure = max(entry[2], "derived", key=CONCEALMENT.__getitem__)
        effect: Effect = "aggregate" if entry[1] == "aggregate" else "derived"
        first = len(self.refs)
        self._column(column.parts, (column, effect, exposure, *entry[3:]))
        self.refs[first:] = [replace(ref, fields=keys) if ref.op is None else ref for ref in self.refs[first:]]
        return True

    def _in_table(self, node: exp.In, entry: _Pending) -> None:
        """`id IN blocked`, where that may be a table."""
        parts = clickhouse.text_of(field := node.args["field"]).split(".")
        key, sources = parts[0].lower(), node.root().find_all(exp.Table)
        is_column = key in self.env.tables and all(source.db.lower() != key for source in sources)
        if not key or key in self.env.named or is_column:
            self._descend(entry)
            return
        cte = self.env.ctes.get(parts[0].lower())
        self._add((STAR,), "derived", "derived", cte.op if cte else self.env.statement.scan(parts, self.env.at(field)))
        self._pending.append((node.this, "derived", "derived", *entry[3:]))

    def _look_up(self, node: exp.Anonymous, entry: _Pending) -> bool:
        arguments, statement = node.expressions, self.env.statement
        if (found := clickhouse.looked_up(node.name.lower(), arguments)) is None:
            return False
        (columns, keys), name = found, clickhouse.text_of(arguments[0])
        table = statement.scan(name.split("."), self.env.at(node)) if name else statement.outside(node.name)
        effect: Effect = "aggregate" if entry[1] == "aggregate" else "derived"
        self._add((), effect, entry[2], table)
        for column in columns:
            self._add((column,), effect, entry[2], table)
        role: Role = "condition" if columns else entry[4]
        self._pending += [(key, effect, "derived", entry[3], role) for key in arguments[keys]]
        self._pending += [(default, effect, *entry[2:]) for default in arguments[keys.stop or len(arguments) :]]
        return True

    def _add(self, parts: tuple[str, ...], effect: Effect, exposure: Exposure, op: int | None = None) -> None:
        self.refs.append(Ref(parts, effect, exposure, op, role=self._role))

    def _dot(self, node: exp.Dot, entry: _Pending) -> bool:
        _, effect, exposure, own, role = entry
        if parts := dotted_parts(node):
            self._column(parts, entry)
            return True
        holder, member = node.this, node.expression
        if isinstance(member, exp.Identifier):
            # A field of one element, of an array column or of a PL/SQL collection.
            if isinstance(holder, exp.Struct):
                chosen = [field for field in holder.expressions if field.name.lower() == member.name.lower()]
                self._pending += [(field, effect, exposure, own, role) for field in chosen]
                return bool(chosen)
            if isinstance(holder, exp.Anonymous | exp.Placeholder):
                return self._variable((holder.name, member.name), effect, exposure)
            if isinstance(holder, exp.Bracket) and (parts := dotted_parts(holder.this)):
                effect = "derived" if effect == "copy" else effect
                self._column([*parts, member], (node, effect, exposure, False, role))
                self._pending += [(index, effect, "derived", own, "condition") for index in holder.expressions]
                return True
            if hands_on_fields(holder):
                whole = lower_expression(self.env, holder)
                self.aggregates |= whole.aggregate
                self._add(
                    (HELD, member.name), "derived" if effect == "copy" else effect, exposure, held(self.env, whole)
                )
                return True
        is_method = isinstance(member, exp.Func) and isinstance(holder, exp.Identifier)
        if is_method and self.context.dialect.name == "duckdb":
            self._add((holder.name,), "derived", "derived")  # name.upper()
        return False

    def _call(self, node: exp.Anonymous, effect: Effect, exposure: Exposure) -> bool:
        name = node.name.lower()
        if name == "values" and node.expressions:  # MySQL's ON DUPLICATE KEY UPDATE a = VALUES(a)
            self._add(("excluded", node.expressions[0].name), effect, exposure)
            return True
        if self._variable((name,), effect, exposure):
            return True
        if (op := self._function_result(node)) is not None:
            self._add((STAR,), "derived" if effect == "copy" else effect, exposure, op)
        return False

    def _function_result(self, node: exp.Anonymous) -> int | None:
        """The result of a user's function that reads tables, be it defined here or in another file."""
        context, name = self.context, node.name.lower()
        if name in context.results:
            context.unread.pop(f"{name}()", None)
            return context.results[name]
        dot = node.parent if isinstance(node.parent, exp.Dot) and node.parent.expression is node else None
        qualifier = [part.name for part in dot.this.find_all(exp.Identifier)] if dot else []
        if not qualifier and context.dialect.family == "tsql":
            return None
        nothing = self.env.add(Project(None, ()))
        op = self.env.add(Scan(function_id((*qualifier[-1:], name)), otherwise=nothing))
        is_table = dot is not None and isinstance(dot.parent, exp.Table | exp.Lateral)  # It has its own warning.
        is_method = (
            not qualifier
            or qualifier[-1].lower() in self.env.tables
            or qualifier[0].lower() in context.locals.variables
        )
        if not is_method and is_users_schema(qualifier, context.dialect.family) and not is_table:
            context.facts.calls.append((op, f"{qualifier[-1]}.{node.name}", self.env.at(node)))
        return op

    def _variable(self, names: tuple[str, ...], effect: Effect, exposure: Exposure, bare: bool = False) -> bool:
        variable = self.context.locals.variables.get(names[0].lower())
        if variable is None or variable.is_cursor:
            return False
        rival = names[0] if bare and self.env.tables and self.context.dialect.family not in ("mysql", "tsql") else ""
        if variable.op is not None or rival:
            parts = () if variable.op is None else names[1:] or (STAR,)
            self.refs.append(Ref(parts, effect, exposure, variable.op, rival=rival, role=self._role))
        return True

    def _column(self, parts: Sequence[exp.Expr], entry: _Pending) -> None:
        node = entry[0]
        names = part_names(parts)
        key = names[0].lower()
        is_unseen = len(names) > 1 and self.env.tables.isdisjoint((key, names[-2].lower()))
        if is_unseen and key not in self.context.locals.variables:
            alias = self.env.aliases.get(names[-2].lower())
            names, key = ((alias, names[-1]), alias.lower()) if alias else (names, key)
        is_table = key in self.env.tables
        if (len(names) == 1 or not is_table) and self._is_no_column(parts, names, entry):
            return
        if names[-1] == STAR and _counts_rows(node):
            return
        if len(names) == 1 and is_table and self._is_whole_row(node):
            names = (*names, STAR)
        elif len(names) == 1 and is_table and self._may_be_whole_row(node):
            self.refs.append(Ref((*names, STAR), entry[1], entry[2], rival=key, role=self._role))
            return
        self._use(names, parts[0], parts[-1], entry)

    def _use(self, names: tuple[str, ...], first: exp.Expr, last: exp.Expr, entry: _Pending) -> None:
        node, effect, exposure, own, role = entry
        start, end = first._meta, last._meta
        if own and start and end and "start" in start and "end" in end and isinstance(node, exp.Column):
            self.refs.append(Ref(names, effect, exposure, None, start["start"], end["end"] + 1, "", False, role))
        else:
            self._add(names, effect, exposure)

    def _is_whole_row(self, node: exp.Expr) -> bool:
        """Whether a bare name is a table's whole row, as in `to_json(o)`, and not the one column that UNNEST gives."""
        family, parent = self.context.dialect.family, node.parent
        if family not in ("postgres", "bigquery", "duckdb"):
            return False
        while isinstance(parent, _AROUND_ARGUMENT):
            parent = parent.parent
        function, key = function_name(parent) if parent else "", node.name.lower()
        sources = select.find_all(exp.Table, exp.Subquery) if (select := node.parent_select) else ()
        if function in ROW_FUNCTIONS:
            return any(source.alias_or_name.lower() == key for source in sources)
        # In BigQuery an alias hides a column of its name.
        is_possible = family == "bigquery" or function in PICKING_FUNCTIONS
        return is_possible and any(source.alias.lower() == key for source in sources if _is_plain_table(source))

    def _may_be_whole_row(self, node: exp.Expr) -> bool:
        """`SELECT o AS doc FROM orders o`, unless the table is known to have a column `o`."""
        select, key = node.parent_select, node.name.lower()
        if self.context.dialect.family not in ("postgres", "duckdb") or not isinstance(node.parent, exp.Alias):
            return False
        tables = select.find_all(exp.Table) if select else ()
        return any(own.alias.lower() == key and own.name.lower() not in ("", key) for own in tables)

    def _unset_value(self, name: str, entry: _Pending) -> None:
        """A placeholder may be any formula. One with `--` is a value that the calling program read from rows."""
        if name in self.context.pieces:
            self._add((STAR,), "derived", entry[2], self.context.pieces[name])
        if "--" not in name and not self.context.has_value_placeholders:
            self._add(
                (STAR,), "unknown", entry[2], self.env.statement.unknown(unset_warning(name, self.env.at(entry[0])))
            )

    def _is_named_in_statement(self, key: str) -> bool:
        statement = self.env.statement
        sources = (own for tree in statement.trees for own in tree.find_all(exp.Table, exp.TableAlias))
        is_known = key in self.env.tables or key in self.context.locals.temps or bool(self.context.trigger_tables)
        return is_known or not statement.trees or any(source.name.lower() == key for source in sources)

    def _is_no_column(self, parts: Sequence[exp.Expr], names: tuple[str, ...], entry: _Pending) -> bool:
        node, effect, exposure, _, role = entry
        key, dialect = names[0].lower(), self.context.dialect
        # In a Snowflake query a variable needs its colon.
        may_be_variable = dialect.family != "snowflake" or len(names) > 1 or not self.env.tables
        if key in self._bound or (may_be_variable and self._variable(names, effect, exposure, len(names) == 1)):
            return True
        if len(names) > 1:
            # A sequence, or a package's constant.
            is_stray = self.env.check_qualifiers and not dialect.structs and names[-2].lower() not in self.env.tables
            is_stray &= not (self.context.has_renamed_tables or (isinstance(node, exp.Dot) and node.find(exp.Paren)))
            if dialect.family == "teradata" and not self._is_named_in_statement(names[-2].lower()):
                # Teradata joins any table that a column names, though FROM does not list it.
                self._add(names[-1:], effect, exposure, self.env.statement.scan(names[:-1], self.env.at(node)))
                return True
            has_no_packages = dialect.family in ("tsql", "mysql", "sqlite") or (
                dialect.family == "postgres" and not self.context.routine and names[-1].lower() not in _OF_SEQUENCE
            )
            if is_stray and self.env.tables and has_no_packages and key[0] != "@":
                message = f"No table in this statement is called {names[-2]!r}, so what {'.'.join(names)} feeds"
                gap = cell_warning(self.env.at(node), "unknown-column", f"{message} lacks that input.", names[-2])
                self._add((STAR,), "unknown", exposure, self.env.statement.unknown(gap))
            return is_stray or names[-1].lower() in _OF_SEQUENCE
        if key in self.env.named and not isinstance(self.env.named[key], exp.Window):
            named = dict(self.env.named)
            expr = lower_expression(replace(self.env, named=named), named.pop(key), effect=effect)
            self.refs += without_offsets(as_conditions(expr.refs) if role == "condition" else expr.refs)
            return True
        if unset := PLACEHOLDER.fullmatch(names[0]):
            self._unset_value(unset[1], entry)
            return True
        if is_built_in(key, dialect.family):
            return not parts[0].args.get("quoted")
        return key == "level" and bool((select := node.parent_select) and select.args.get("connect"))


def _is_plain_table(source: exp.Expr) -> bool:
    """A subquery or a stored table, and not an array of a table before it: `FROM orders o, o.lines l`."""
    return not (
        isinstance(source, exp.Table) and isinstance(source.parent, exp.Join) and not source.parent.args.get("on")
    )


def _counts_rows(star: exp.Expr) -> bool:
    parent = star.parent
    return parent is not None and function_name(parent) in ("count", "count_big")
