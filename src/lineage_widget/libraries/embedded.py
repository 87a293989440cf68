"""The tables and files that a semantic model, dataflow or pipeline names, in its settings or in SQL inside them."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.kql.names import Scope
from lineage_widget.languages.kql.script import KqlScript
from lineage_widget.languages.kql.tokens import Source
from lineage_widget.languages.sql.context import Temp
from lineage_widget.languages.sql.project import Project
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.syntax.placeholders import fill_placeholders, names_in
from lineage_widget.libraries.core.pasted import Sources, pasted_arguments
from lineage_widget.model.deployment_tokens import sql_without_tokens, without_tokens
from lineage_widget.model.gaps import Setting, Unread, whole_nodes
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.partial_text import PartialText, placeholder
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Opaque, Operator, Scan
from lineage_widget.plan.reach import Reach, tables_under
from lineage_widget.plan.renaming import map_names
from lineage_widget.plan.unit import Declaration, GapFacts, UnitBuilder, Write, cell_warning
from lineage_widget.platforms.fabric.kql_databases import KqlDatabases

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: Placeholders for what differs with every run by design. No parameter is missing there.
_EACH_RUN = frozenset({"now", "guid", "runid", "triggertime"})
#: These placeholders stand for any value that has no name, so no one param settles them.
_NAMELESS = ("value", "name")
_LONGEST_NAME = 10_000


class DefinitionBuilder(UnitBuilder):
    """Collects the Unit of such a definition. It declares the files named, and warns of partly known names."""

    def __init__(self, file: InputFile) -> None:
        super().__init__(file.path)
        self._masks = file.settings.masks
        self._params = {key.lower(): str(value) for key, value in file.settings.params.items()}
        #: The names that it has declared, and warned of.
        self.used: set[str] = set()
        self.sql_files = Project(file)
        self._input = file

    @cached_property
    def kql_databases(self) -> KqlDatabases:
        return KqlDatabases(self._input, self.use_name)

    def kql_script(self, database: str, job: Name | None = None) -> KqlScript:
        return KqlScript(self, Scope(self.kql_databases, database), job, self._masks)

    def filled(self, text: str) -> str:
        """The text with the user's params put in."""
        return fill_placeholders(text, self._params, {})

    def frame(self, operator: Operator) -> Frame:
        return Frame(self.plan, self.add(operator))

    def gap(
        self,
        code: str,
        message: str,
        at: SourceSpan,
        subject: str | None = None,
        inputs: tuple[int, ...] = (),
        **facts: "Unpack[GapFacts]",
    ) -> Frame:
        """Rows that are not understood. They warn once they reach a write."""
        at = replace(at, file=at.file or self.file)
        return self.frame(Opaque(inputs, cell_warning(at, code, message, subject, **facts)))

    def tables_read(self, roots: Iterable[int]) -> list[str]:
        return [op.table.id for at in Reach(self.plan).used(roots) if isinstance(op := self.plan[at], Scan)]

    def add_write(self, write: Write) -> None:
        """The step is partial where a table in it is not understood. With no target, its gaps are its job's."""
        used = Reach(self.plan).used([write.op]) if Opaque in map(type, self.plan) else []
        tables = {write.op, *(under for op in used for under in tables_under(self.plan[op]))}
        reads = any(isinstance(self.plan[at], Scan) for at in used)
        for at in used:
            if isinstance(op := self.plan[at], Opaque):
                write = replace(write, partial=write.partial or (at in tables and bool(op.inputs or not reads)))
                if op.gap and write.container and not write.target:
                    self.warnings.append(replace(op.gap, extent=whole_nodes([write.container.id])))
        self.writes.append(write)

    def use_name(self, name: Name, at: SourceSpan) -> Name:
        """The name with the user's params put in. Call this on each name that goes into the Unit."""
        name = Name(placeholder("name")) if len(name.id) > _LONGEST_NAME else name
        node = fill_placeholders(without_tokens(name.id), self._params, {})
        is_file = node.startswith("file:")
        name = replace(name, id=node if is_file else node.lower())
        if name.id not in self.used:
            self.used.add(name.id)
            if is_file:
                self.declarations.append(Declaration(name, "file", at=at))
            for key in (key for key in dict.fromkeys(names_in(name.id)) if key.lower() not in _EACH_RUN):
                setting = Setting("aliases", name.id) if key in _NAMELESS else Setting("params", key)
                message = f"The name {name.id!r} is only partly known. Settle it with {_entry(setting)}."
                subject = name.id if key in _NAMELESS else key
                self.warn(
                    "unresolved-parameter",
                    message,
                    at,
                    subject,
                    cause=subject.lower(),
                    setting=setting,
                    extent=whole_nodes([name.id]),
                )
        return name

    def read_rows(
        self, text: str, dialect: str | None, qualify: Callable[[Name], Name], at: SourceSpan, job: Name | None = None
    ) -> Frame:
        """The rows of a query in SQL, or in KQL where that is the `dialect`."""
        message = "The rows that this SQL gives back are not known, as where a procedure makes them."
        return self.read_sql(text, dialect, qualify, at, job) or self.gap(
            "dynamic-sql", message, at, "result set", unread=Unread.of(text, may_write=False)
        )

    def read_sql(
        self,
        text: str,
        dialect: str | None,
        qualify: Callable[[Name], Name],
        at: SourceSpan,
        job: Name | None = None,
        sources: Sources = lambda label: (),
        tables: Mapping[str, int] = {},
    ) -> Frame | None:
        """Read SQL or KQL that is sent to a database, and give the rows that come back, if any do.

        `qualify` gives each table its full name. `job` holds the steps, each of which spans all of `at`. `sources`
        gives the columns behind the arguments of a procedure, and `tables` the operator of each table variable.
        """
        if PartialText(text := fill_placeholders(sql_without_tokens(text), self._params, {})).only_name is not None:
            key = next((key for key in names_in(text) if key not in _NAMELESS), None)
            setting = Setting("params", key) if key else None
            remedy = f" Settle it with {_entry(setting)}." if setting else ""
            return self.gap(
                "dynamic-sql", f"The text of this query is known only at run time.{remedy}", at, key, setting=setting
            )
        if dialect == "kql":
            table = qualify(Name("table"))
            kql = self.kql_script(table.catalog or table.id.rpartition(".")[0], job)
            results = kql.run(Source(text, at, is_flat=True), is_one_query=True)
            return Frame(self.plan, results[0][0].op) if results else None
        first_op, mark = len(self.plan), self.mark()
        script = Script(self, dialect, container=job, masks=self._masks)
        script.context.routine_files = self.sql_files
        script.context.locals.temps.update({name.lower(): Temp(name, op) for name, op in tables.items()})
        script.context.pieces = pasted_arguments(self, text, sources, at)
        op = script.run(text, lines=[at.line], file=at.file, capture=True)
        script.finish()
        map_names(
            self, lambda name: self._in_sql(qualify(name), name, at) if is_table(name.id) else name, first_op, mark
        )
        writes = self.writes[mark.writes :]
        # A procedure's statements keep their place, by which they replace those that were read without a caller.
        self.writes[mark.writes :] = [
            replace(write, at=at) if write.at.file == at.file else write for write in writes if write.target
        ]
        if op is not None:
            return Frame(self.plan, op)
        idle = tuple(write.op for write in writes if not write.target and write.kind != "call")
        if idle and len(self.warnings) > mark.warnings and self.warnings[-1].code == "unreadable-statement":
            return self.frame(Opaque(idle, self.warnings.pop()))  # That says why.
        message = "Which rows this SQL gives back is not understood. Its tables are kept, without their columns."
        return self.gap("dynamic-sql", message, at, "result set", idle) if idle else None

    def _in_sql(self, full: Name, written: Name, at: SourceSpan) -> Name:
        """The SQL's own reader has warned of the placeholders in its text, but not of those in its connection."""
        return self.use_name(full, at) if {*names_in(full.id)} - {*names_in(written.id)} else full


def _entry(setting: Setting) -> str:
    return f"{setting.section}={{{setting.key!r}: ...}}"


def database_table(database: str, schema: str, table: str) -> Name:
    """A table of a database that is no item of the input. Both `database` and `schema` may be empty."""
    written = ".".join(filter(None, (schema, table))).lower()
    return Name(f"{database.lower()}.{written}", written) if database else Name(written)


def map_columns(rows: Frame, pairs: Iterable[tuple[str, str]], at: SourceSpan) -> Frame:
    """The columns that a destination's mapping lists, each pair being an old and a new name."""
    return rows.select(*(Item(new, Expr(old, (Ref((old,), op=rows.op),), at)) for old, new in pairs))
