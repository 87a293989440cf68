"""Lower rendered SQL into a Unit. A model is one step, and always keeps its `ref` and `source` edges."""

from msgspec import Struct, json
from msgspec.structs import replace

from lineage_widget.inputs.documents import Entry, mapping, text_of, texts
from lineage_widget.inputs.file import Settings
from lineage_widget.languages.jinja.to_sql import Sql
from lineage_widget.languages.sql.script import Script
from lineage_widget.model.gaps import Extent, whole_nodes
from lineage_widget.model.names import Name
from lineage_widget.model.records import STAR, Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Ref
from lineage_widget.plan.operators import Filter, Opaque, Project, Scan, Union
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Piece, Unit, UnitBuilder, Write
from lineage_widget.readers.dbt.compiled import source_lines
from lineage_widget.readers.dbt.plan_rewrite import PlanRewriter
from lineage_widget.readers.dbt.stand_ins import StandIns
from lineage_widget.readers.dbt.surroundings import Neighbours, Rendered

#: Tried in turn on a model that cannot be read in the dialect that was detected.
_WAREHOUSES = ("snowflake", "bigquery", "databricks", "redshift", "duckdb", "tsql")


def _only_reading(warning: Diagnostic, model: Name) -> Diagnostic:
    if warning.unread is None or not warning.unread.may_write:
        return warning
    extent = (warning.extent or Extent()) | whole_nodes([model.id])
    return replace(warning, extent=extent, unread=replace(warning.unread, may_write=False))


class Models:
    """Reads the templates of one file, or the models of one manifest."""

    def __init__(
        self,
        unit: UnitBuilder,
        settings: Settings,
        dialect: str,
        *,
        is_guess: bool = False,
        neighbours: Neighbours | None = None,
    ) -> None:
        self.unit = unit
        self.dialect = dialect
        self._settings = settings
        self.script = self._new_script(dialect)
        self._is_guess = is_guess
        self._neighbours = neighbours or Neighbours()

    def _new_script(self, dialect: str) -> Script:
        script = Script(self.unit, dialect, self._settings.params, masks=self._settings.masks)
        script.context.has_renamed_tables = True
        return script

    def read(self, rendered: Rendered, model: Name | None, at: SourceSpan, config: Entry | None = None) -> None:
        """`at` is where the template starts, and `config` the settings of a snapshot or an incremental model."""
        unit, mark = self.unit, self.unit.mark()
        tables, stand_ins = [*rendered.tables, *rendered.untaken], StandIns(unit, rendered, at)
        named = [*tables, *rendered.looked_up, *([model.id] if model else [])]
        rewriter = PlanRewriter(unit, named, rendered.listings, stand_ins, self._neighbours)
        first_own, is_read = len(unit.plan), True
        for sql in rendered.texts:
            first, known = len(unit.plan), len(unit.warnings)
            failures = [] if self._run(sql, model, at) else unit.warnings[known:]
            is_read &= not failures
            failures += [warning for warning in rendered.warnings if warning.code == "invalid-jinja"]
            rewriter.rewrite(first, sql, failures, names_all_tables=bool(model and tables))
        if model:  # Its text makes one table, whatever of it was not read.
            unit.warnings[mark.warnings :] = [_only_reading(own, model) for own in unit.warnings[mark.warnings :]]
        writes = unit.writes[mark.writes :]
        if stand_ins.wide:
            reach = Reach(unit.plan)
            writes = [
                own if stand_ins.wide.isdisjoint(reach.used([own.op])) else replace(own, partial=True) for own in writes
            ]
        unit.writes[mark.writes :] = [write for write in writes if not model or write.target != model]
        targets = [name.id for name in (model, *(write.target for write in writes)) if name]
        for target in targets:
            stand_ins.in_table_name(target)
        sources = [*tables, *(op.table.id for op in unit.plan[first_own:] if isinstance(op, Scan))]
        own = [write for write in writes if write.target == model]
        unit.warnings += stand_ins.warnings(targets, sources, is_read=is_read and bool(own or not model))
        idle = tuple(rewriter.scans[table] for table in tables)
        ends = [sql.end_line + at.line - 1 for sql in rendered.texts if sql.end_line]
        if model and own:
            write = self._one_step(own)
            whole = replace(write.at, end_line=max(ends or [arm.at.end_line for arm in own]))
            listed = {rewriter.scans[listing.table] for listing in rendered.listings.tables if listing.table}
            names_only = (
                listed - set(Reach(unit.plan).used([write.op, *write.idle])) if listed and not write.partial else ()
            )
            write = replace(write, idle=(*write.idle, *idle), at=whole, names_only=tuple(sorted(names_only)))
            unit.writes.append(write if config is None else self._with_keys(write, config))
        elif model and idle:
            if len(unit.warnings) == mark.warnings:
                unit.warn("unreadable-statement", "The model renders to no query, so its columns are not traced.", at)
            whole = replace(at, end_line=max(ends, default=0))
            unit.writes.append(Write("model", unit.add(Opaque()), model, idle=idle, at=whole, partial=True))

    def _run(self, sql: Sql, model: Name | None, at: SourceSpan) -> bool:
        """Lower one text, and say whether all of it could be read."""
        unit = self.unit
        mark, size = unit.mark(), len(unit.plan)
        lines = [line + at.line - 1 for line in sql.lines]

        def is_read_by(script: Script) -> bool:
            unit.rewind(mark)
            del unit.plan[size:]
            script.run(sql.text, lines=lines, file=at.file, model=model)
            return all(warning.code != "unreadable-statement" for warning in unit.warnings[mark.warnings :])

        if model is None:
            return is_read_by(self.script)
        # Each model has a script of its own, so that nothing which one sets can reach the next.
        others = [dialect for dialect in _WAREHOUSES if dialect != self.dialect]
        for dialect in (self.dialect, *others, self.dialect) if self._is_guess else (self.dialect,):
            if is_read_by(self._new_script(dialect)):
                self.dialect = dialect
                return True
        return False

    def _one_step(self, arms: list[Write]) -> Write:
        """The arms of `is_incremental()` and of other undecided tests, stacked by name."""
        if len(arms) == 1:
            return arms[0]
        read = [arm for arm in arms if not isinstance(self.unit.plan[arm.op], Opaque)] or arms
        op = self.unit.add(Union(tuple(arm.op for arm in read), by_name=True))
        idle = tuple(position for arm in arms for position in (arm.op, *arm.idle))
        return replace(read[0], op=op, idle=idle, partial=any(arm.partial for arm in arms))

    def _with_keys(self, write: Write, config: Entry) -> Write:
        """Keys, and what a snapshot watches, decide which stored rows are replaced or added."""
        is_snapshot = config.get("materialized") != "incremental"
        watched_key = "check_cols" if config.get("strategy") == "check" else "updated_at"
        watched = config.get(watched_key) if is_snapshot else None
        refs = [Ref((STAR,))] if watched == "all" else []
        for formula in (*texts(config, "unique_key"), *(() if watched == "all" else texts(watched))):
            for part in formula.split(",") if "(" not in formula else [formula]:
                item = self.script.expression(part, write.at, write.op)
                refs += [replace(ref, optional=True) for ref in item.expr.refs] if item else []
        if refs:
            write = replace(write, op=self.unit.add(Filter(write.op, (Condition(Expr("", tuple(refs)), "key"),))))
        return self._with_history(write, config) if is_snapshot else write

    def _with_history(self, write: Write, config: Entry) -> Write:
        """Add the columns in which a snapshot keeps each row's history."""
        changed = text_of(config, "updated_at") or "current_timestamp"
        keys = "".join(f"{key}, " for key in texts(config, "unique_key"))
        formulas = {
            "dbt_scd_id": f"md5(concat({keys}{changed}))",
            **dict.fromkeys(("dbt_updated_at", "dbt_valid_from"), changed),
            "dbt_valid_to": f"nullif({changed}, {changed})",
        }
        if config.get("hard_deletes") == "new_record":
            formulas["dbt_is_deleted"] = "'False'"
        names = mapping(config, "snapshot_meta_column_names")
        items = tuple(
            replace(item, name=text_of(names, name) or name)
            for name, formula in formulas.items()
            if (item := self.script.expression(formula, write.at, write.op))
        )
        return replace(write, op=self.unit.add(Project(write.op, (Star().replacing(items),))))


class ManifestModel(Struct, array_like=True):
    """Read as a Piece, since dbt writes the manifest anew on each run, and few models change."""

    node: str
    at: SourceSpan
    #: With no dialect, the first one that can read it is taken.
    settings: Settings
    #: The settings of a snapshot or an incremental model.
    config: Entry | None
    #: What compiled code was made from, which tells its lines.
    template: str | None
    rendered: Rendered

    def as_piece(self) -> Piece:
        return Piece("readers.dbt.models:read_manifest_model", json.encode(self), f"the model {self.node}")


def read_manifest_model(data: bytes) -> Unit:
    model = json.decode(data, type=ManifestModel)
    rendered, dialect, unit = model.rendered, model.settings.dialect, UnitBuilder("")
    if model.template is not None:
        rendered.texts = [sql._replace(lines=source_lines(sql.text, model.template)) for sql in rendered.texts]
    models = Models(unit, model.settings, dialect or "ansi", is_guess=not dialect)
    models.read(rendered, Name(model.node, exact=True), model.at, model.config)
    return unit.build("dbt-manifest")
