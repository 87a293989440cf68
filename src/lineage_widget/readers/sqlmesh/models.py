"""A SQL model: its `MODEL (...)` block, its query, and the statements before and after that."""

import csv
import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from lineage_widget.inputs.csv_rows import likely_delimiters
from lineage_widget.inputs.file import InputFile, Unreadable, decode
from lineage_widget.languages.budget import BudgetExceeded
from lineage_widget.languages.jinja.to_sql import Sql
from lineage_widget.languages.sql.dialects import dialect_named
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.syntax.placeholders import unset_warning
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.errors import LineageError
from lineage_widget.model.gaps import ROWS, Extent, Site, Unread, whole_nodes
from lineage_widget.model.names import Name, table_id
from lineage_widget.model.partial_text import PartialText
from lineage_widget.model.records import STAR, Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Opaque, Project
from lineage_widget.plan.unit import NOTHING, Link, Unit, Write, warning_at
from lineage_widget.readers.sqlmesh.conditions import value_of
from lineage_widget.readers.sqlmesh.header import Header
from lineage_widget.readers.sqlmesh.macros import Macros
from lineage_widget.readers.sqlmesh.project import config_of
from lineage_widget.readers.sqlmesh.rendering import Renderer, Statement, statements_in, with_gaps
from lineage_widget.readers.sqlmesh.syntax import bare, closing, literal, members, outer_tokens, properties, unquoted

_BACKTICKS = ("bigquery", "databricks", "spark", "mysql", "hive")
_QUERY = re.compile(r"[\s(]*(?:select|with|from|values)\b", re.IGNORECASE)
_REMEDY = "Add the edges that it makes under `edits` in lineage.yml."


def read_model(file: InputFile) -> Unit | None:
    tokens = outer_tokens(file.text)
    word, bracket = next(tokens, None), next(tokens, None)
    if not word or not bracket or (word[0].upper(), bracket[0]) != ("MODEL", "("):
        return None
    return _ModelFile(file, word.start(), bracket.end()).read()


class _ModelFile:
    def __init__(self, file: InputFile, start: int, opened: int) -> None:
        self.file, self.unit, self.config = file, DefinitionBuilder(file), config_of(file)
        text = file.text
        if (end := closing(text, opened)) == len(text):
            raise Unreadable("unclosed-quote", "The MODEL block is never closed, so the model was skipped.", 1)
        self.before, self.body = text[:start], text[end + 1 :]
        self.settings = properties(text[opened:end])
        self.at = SourceSpan(text.count("\n", 0, start) + 1)
        self.statements = list(statements_in(self.body, text.count("\n", 0, end) + 1))
        self.variables = self.config.variables | {key.lower(): own for key, own in file.settings.params.items()}
        self.unit.note_variable("", self.variables)
        self.dialect = file.settings.dialect
        with suppress(LineageError):
            stated = unquoted(self.settings.get("dialect", "")) or self.config.dialect
            self.dialect = self.dialect or (dialect_named(stated.partition(",")[0]) if stated else None)

    def read(self) -> Unit:
        try:
            for blueprint in self._blueprints():
                self._model(blueprint)
        except (BudgetExceeded, RecursionError):
            message = "The model's macros take too many steps to expand, so its lineage is missing."
            self.unit.warn("step-limit", message, self.at, unread=Unread.of(self.file.text))
        return self.unit.build("sqlmesh", self.dialect) if self.unit.declarations or self.unit.warnings else NOTHING

    def _macros(self, blueprint: Mapping[str, str]) -> Macros:
        variables = {key: literal(own) for key, own in self.variables.items()} | dict(blueprint)
        return Macros(variables, self.unit.note_variable, "`" if self.dialect in _BACKTICKS else '"')

    def _blueprints(self) -> list[dict[str, str]]:
        """Where a macro lists them, the one model that is read has placeholders in its name."""
        text = self._macros({}).expand(self.settings.get("blueprints", ""))
        entries = [own for own in members(text) if own.startswith("(")]
        return [properties(", ".join(members(own))) for own in entries or [text]]

    def _model(self, blueprint: Mapping[str, str]) -> None:
        unit, macros = self.unit, self._macros(blueprint)
        expanded = {
            key: macros.expand(own, is_name=key == "name") for key, own in self.settings.items() if key != "blueprints"
        }
        header = Header(expanded, self.config.kind)
        if value_of(header.text("enabled")) is False:
            return
        inferred = f"{self.file.folder_name(self.file.path.removesuffix(self.file.name))}.{self.file.stem}"
        written = expanded.get("name") or inferred
        written = unquoted(written) if "." in unquoted(written) else written
        name = unit.use_name(Name(table_id(written)), self.at)
        macros.variables["this_model"] = written
        mark, renderer = unit.mark(), Renderer(macros, self.variables, self.config.jinja)
        script = Script(unit, self.dialect, self.file.settings.params, masks=self.file.settings.masks)
        for statement in self.statements:
            self._run(script, renderer, statement, name)
        script.finish()
        self._warn_undecided(macros.undecided, name)
        known = self._seed(header, name) if header.kind == "SEED" else self._finish_query(header, name, mark.writes)
        node = header.declaration(name, self.at, known, self.before, self.body)
        catalog = self.config.catalog
        same_as = (f"{catalog}.{name.id}",) if catalog and name.id.count(".") == 1 else ()
        node = replace(node, same_as=same_as, complete=node.complete or (header.kind == "SEED" and bool(known)))
        unit.declarations.insert(mark.declarations, node)
        unit.links += [
            Link(Name(table_id(own)), name, evidence="depends_on", at=self.at) for own in header.names("depends_on")
        ]

    def _run(self, script: Script, renderer: Renderer, statement: Statement, name: Name) -> None:
        unit, sql = self.unit, renderer.sql(statement)
        at = SourceSpan(statement.line + len(re.findall(r"\n", statement.text[: -len(statement.text.lstrip())])))
        warnings = {own: self._unknown(own, at, statement, renderer) for own in sql.gaps}
        is_query = bool(_QUERY.match(bare(sql.text)))
        # A statement that is only a macro is the query where the model has no other.
        if re.fullmatch(r"select \* from jinja_\w+\(\)", bare(sql.text)) and self._has_query(statement):
            unit.warnings += [replace(own, extent=Extent((Site(name.id, ROWS),))) for own in warnings.values()]
            return
        gaps = {own: unit.add(Opaque((), warning)) for own, warning in warnings.items()}
        first = len(unit.plan)
        script.run(sql.text, lines=sql.lines, model=name if is_query else None)
        unit.plan[first:] = [with_gaps(op, gaps) for op in unit.plan[first:]]
        self._warn_left_out(sql, warnings, name)

    def _has_query(self, besides: Statement) -> bool:
        return any(own is not besides and (own.is_jinja or _QUERY.match(bare(own.text))) for own in self.statements)

    def _unknown(self, name: str, at: SourceSpan, statement: Statement, renderer: Renderer) -> Diagnostic:
        macro, is_call, _ = name.partition("(")
        if not is_call:
            return unset_warning(name, at)
        if renderer.failure and macro == "template":
            message = f"The Jinja block cannot be rendered ({renderer.failure}), so what it makes is not traced."
            return warning_at(at, "invalid-jinja", message, unread=Unread.of(statement.text, may_write=False))
        arguments = " ".join(
            own[: closing(own, 0)] for own in re.split(rf"(?i){re.escape(macro)}\(", statement.text)[1:]
        )
        message = f"The macro '{macro}' is not followed, so what it makes is not traced."
        return warning_at(
            at, "unknown-macro", message, macro, remedy=_REMEDY, unread=Unread.of(arguments, may_write=False)
        )

    def _warn_left_out(self, sql: Sql, warnings: Mapping[str, Diagnostic], name: Name) -> None:
        for hole in (hole for hole in sql.holes if hole.is_left_out):
            site = Site(name.id, ROWS if hole.only_decides_rows else STAR)
            self.unit.warnings.append(replace(warnings[hole.name], extent=Extent((site,))))

    def _warn_undecided(self, conditions: list[str], name: Name) -> None:
        for condition in conditions:
            extent = whole_nodes([name.id])
            if keys := PartialText(condition).names:
                self.unit.warnings.append(unset_warning(keys[0], self.at, extent))
            else:
                message = "The condition of an @IF is known only at run time, so just its first branch is traced."
                self.unit.warn("unknown-macro", message, self.at, "IF", remedy=_REMEDY, extent=extent)

    def _finish_query(self, header: Header, name: Name, first: int) -> list[str]:
        """Add what the model's kind adds to its query, and give the names of the columns that the query lists."""
        unit = self.unit
        position = next((at for at, own in enumerate(unit.writes[first:], first) if own.kind == "model"), None)
        if position is None:
            if header.kind != "EXTERNAL":
                unread = Unread.of(self.body, may_write=False)
                message = "The model has no query that can be read."
                unit.warn(
                    "unreadable-statement", message, self.at, name.id, extent=whole_nodes([name.id]), unread=unread
                )
            return []
        write: Write = unit.writes[position]
        op = unit.plan[write.op]
        if header.validity:
            column = unquoted(header.options.get("updated_at_name", "updated_at"))
            refs = () if header.kind.endswith("COLUMN") else (Ref((column,), "derived"),)
            added = (
                Item(own, Expr(column if refs else "the time of the run", refs, self.at)) for own in header.validity
            )
            unit.writes[position] = replace(write, op=Frame(unit.plan, write.op).with_columns(added).op)
        return (
            [own.name for own in op.items if isinstance(own, Item) and not own.hidden]
            if isinstance(op, Project)
            else []
        )

    def _seed(self, header: Header, name: Name) -> list[str]:
        """The header of a seed's CSV file."""
        stated = unquoted(header.options.get("path", ""))
        rooted = stated.replace("$root/", self.config.folder or "", 1)
        path = posixpath.normpath(
            rooted if rooted != stated else posixpath.join(posixpath.dirname(self.file.path), stated)
        )
        with suppress(Unreadable, csv.Error):
            if line := decode(self.file.other_start(path).partition(b"\n")[0]).strip():
                return max((next(csv.reader([line], delimiter=own)) for own in likely_delimiters(line) or ","), key=len)
        return []
