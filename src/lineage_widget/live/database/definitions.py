"""A database's catalog as a Unit: its tables as declarations, and its views and routines through the SQL engine."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from lineage_widget.languages.sql.script import Script
from lineage_widget.live.database.catalog import Catalog, Key, Refused, Relation, Routine
from lineage_widget.live.database.ids import Ids
from lineage_widget.model.gaps import Extent, Unread, whole_nodes
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.model.traversal import breadth_first
from lineage_widget.plan.expressions import copies
from lineage_widget.plan.operators import Alias, Project, Scan
from lineage_widget.plan.renaming import map_names
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Declaration, Mark, Unit, UnitBuilder, Write
from lineage_widget.readers.database import FORMAT, Listing

_CREATES = re.compile(r"(?:\s|--[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*(?:create|alter)\b", re.IGNORECASE)


def database_unit(catalog: Catalog, file: str, masks: Sequence[str] = ()) -> Unit:
    reader = _Reader(catalog, file, masks)
    reader.read()
    return replace(reader.unit.build(FORMAT, catalog.dialect), role="catalog")


class _Reader:
    def __init__(self, catalog: Catalog, file: str, masks: Sequence[str]) -> None:
        self.catalog, self.unit, self.ids = catalog, UnitBuilder(file), Ids(catalog)
        self._script = Script(self.unit, catalog.dialect, masks=masks)
        self._script.context.keeps_case = True
        self._relations = {key: own for key, own in sorted(catalog.relations.items()) if key not in catalog.partitions}
        self._partitions = group_by_key((self.ids.of(key), key) for key in sorted(catalog.partitions))

    def read(self) -> None:
        # Routines come first, so that a view sees through the functions that it calls.
        for routine in self._wanted_routines():
            self._read_routine(routine)
        for key, relation in self._relations.items():
            self._read_relation(key, relation)
        for child, parent in self.catalog.heirs:
            if child in self._relations and parent in self._relations:
                self._inherit(child, parent)
        self._script.finish()
        for key in sorted(self.ids.used - self.catalog.relations.keys()):
            self._note_unlisted(key)
        for schema, refusal in self.catalog.refusals:
            self._warn_unlisted(schema, refusal)
        self.unit.payload = Listing(self.catalog.name.lower())

    def _wanted_routines(self) -> list[Routine]:
        """Those of the schemas that were read, and the functions of others that these schemas call."""
        routines, schemas = self.catalog.routines, self.catalog.schemas
        functions = group_by_key((own.key[1].lower(), own.sql) for own in routines if own.is_function)

        def called(sql: str) -> list[str]:
            return [text for word in re.findall(r"[\w$]+", sql.lower()) for text in functions.get(word, ())]

        texts = [own.sql for own in routines if own.key[0] in schemas] + [own.sql for own in self._relations.values()]
        reached = set(breadth_first(texts, called))
        return [own for own in routines if own.key[0] in schemas or (own.sql and own.sql in reached)]

    def _run(self, sql: str, key: Key, file: str, path: Sequence[str] = ()) -> Mark:
        unit, catalog = self.unit, self.catalog
        first_op, mark = len(unit.plan), unit.mark()
        self._script.run(sql, file=file)
        path = path or ((key[0],) if catalog.looks_beside else ()) + catalog.path
        for position, op in enumerate(unit.plan[first_op:], first_op):
            if isinstance(op, Scan):
                unit.plan[position] = replace(op, table=self.ids.resolve(op.table, path, in_full=True))
        map_names(unit, lambda name: self.ids.resolve(name, path), first_op, mark)
        return mark

    def _read_routine(self, routine: Routine) -> None:
        id = self.ids.of(routine.key)
        at = SourceSpan(file=f"<{routine.kind} {id}>")
        if routine.sql and not routine.language:
            self._run(routine.sql, routine.key, at.file, routine.path)
            return
        node = Name(f"procedure:{id}", exact=True)
        self.unit.declarations.append(Declaration(node, "procedure", routine.key[1], at=at))
        if routine.language:
            message = f"The {routine.kind} {id} is written in {routine.language}, so its body is not read."
            extent, unread = whole_nodes([node.id]), Unread.of(routine.sql)
            self.unit.warn("unsupported-language", message, at, routine.language, extent=extent, unread=unread)
        else:
            message = f"The database withholds the code of the {routine.kind} {id}, which may use any table."
            remedy, extent = "Ask for the right to see its definition.", self._any_table(not routine.is_function)
            self.unit.warn("missing-permission", message, at, node.id, cause="routines", remedy=remedy, extent=extent)

    def _read_relation(self, key: Key, relation: Relation) -> None:
        id, partitions = self.ids.of(key), self._partitions.get(self.ids.of(key), [])
        at = SourceSpan(file=f"<{'view' if relation.is_view else 'table'} {id}>")
        generated = self._define(key, relation, at.file) if relation.sql else set()
        declaration = Declaration(
            Name(id, exact=True),
            "view" if relation.is_view else "table",
            columns=tuple(replace(own, generated=True) if own.name in generated else own for own in relation.columns),
            complete=bool(relation.columns),
            description=relation.comment or None,
            properties=relation.properties | ({"partitions": [name for _, name in partitions]} if partitions else {}),
            at=at if relation.sql else SourceSpan(),
            same_as=tuple(name for own in (key, *partitions) for name in self.ids.identities(own)),
        )
        self.unit.declarations.append(declaration)
        if relation.is_view and not relation.sql:
            others = (self.ids.of(other) for other in self._relations if other != key)
            what, remedy = f"The query of the view {id}", "Ask for the right to see its definition, or load its code."
            self._warn(what, relation.refusal, at, id, remedy, whole_nodes([id], others))
        elif relation.refusal:
            remedy, extent = "Check that it can be queried.", whole_nodes([id], [id], columns_only=True)
            self._warn(f"The columns of {id}", relation.refusal, at, id, remedy, extent)

    def _define(self, key: Key, relation: Relation, file: str) -> set[str]:
        """Add the steps of a view or of computed columns, and give the names of those.

        The statement's own name for it may be out of date, as after a rename, so that is not used.
        """
        unit, made, first_op = self.unit, Name(self.ids.of(key), exact=True), len(self.unit.plan)
        used = set(self.ids.used)
        mark = self._run(
            relation.sql if _CREATES.match(relation.sql) else f"CREATE VIEW made AS {relation.sql}", key, file
        )
        said = unit.declarations[mark.declarations :]
        unit.declarations[mark.declarations :] = [node for node in said if node.kind not in ("table", "view")]
        own = {node.name for node in said if node.kind in ("table", "view")} - {made}
        self.ids.used -= {other for other in self.ids.used - used if Name(self.ids.of(other), exact=True) in own}
        plan = unit.plan[first_op:]
        if not relation.is_view:
            unit.plan[first_op:] = [replace(op, table=made) if isinstance(op, Scan) else op for op in plan]
        has_star = any(isinstance(item, Star) for op in plan if isinstance(op, Project) for item in op.items)
        names = tuple(column.name for column in relation.columns) if relation.is_view and not has_star else ()
        for position, write in enumerate(unit.writes[mark.writes :], mark.writes):
            # Each database has its own way to name a column such as `a + b`.
            op = unit.add(Alias(write.op, (), names)) if names and not write.partial else write.op
            unit.writes[position] = replace(write, op=op, target=made) if write.target else write
        return {column.name for node in said for column in node.columns if column.generated}

    def _inherit(self, child: Key, parent: Key) -> None:
        source, target = (Name(self.ids.of(key), exact=True) for key in (child, parent))
        names = [column.name for column in self._relations[parent].columns]
        op = self.unit.add(Project(self.unit.add(Scan(source)), copies(names) or (Star(),)))
        self.unit.writes.append(Write("insert", op, target, "some", at=SourceSpan(file=f"<table {source.id}>")))

    def _note_unlisted(self, key: Key) -> None:
        """A table that a definition names, in a schema that was not read or nowhere at all."""
        id, catalog = self.ids.of(key), self.catalog
        node = Declaration(Name(id, exact=True), declares=False, same_as=self.ids.identities(key))
        self.unit.declarations.append(node)
        if catalog.outside.get(key, True) and key[0].lower() not in map(str.lower, catalog.schemas):
            message = f"The schema {key[0]} was not read, so what feeds {id} is missing."
            remedy = f"Add {key[0]!r} to schemas=."
            self.unit.warn("outside-focus", message, subject=id, cause=key[0], remedy=remedy, extent=whole_nodes([id]))

    def _warn_unlisted(self, schema: str | None, refusal: Refused) -> None:
        what = f"The tables of the schema {schema}" if schema else "The database's routines"
        remedy = "Load their code, or leave the schema out of schemas=." if schema else "Load their code."
        extent = self._any_table(may_write=not schema)
        if schema:
            extent |= whole_nodes(self.ids.of(key) for key in sorted(self.ids.used) if key[0].lower() == schema.lower())
        self._warn(what, refusal, SourceSpan(), schema or "routines", remedy, extent, "unreadable-catalog")

    def _any_table(self, may_write: bool) -> Extent:
        tables = (self.ids.of(key) for key, own in self._relations.items() if may_write and not own.is_view)
        return whole_nodes(tables, map(self.ids.of, self._relations))

    def _warn(
        self,
        what: str,
        refusal: Refused | None,
        at: SourceSpan,
        subject: str,
        remedy: str,
        extent: Extent,
        code: str = "unreadable-table",
    ) -> None:
        code = "missing-permission" if refusal and refusal.is_denied else code
        message = f"{what} could not be read ({refusal or 'the catalog withholds it'})."
        self.unit.warn(code, message, at, subject, remedy=remedy, extent=extent)
