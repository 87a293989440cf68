"""The Snowflake session: what its names mean, and the SQL that it runs."""

from lineage_widget.languages.python.contents import known_texts
from lineage_widget.languages.python.values import Value
from lineage_widget.languages.sql.context import Temp
from lineage_widget.libraries.core.catalog import name_parts
from lineage_widget.libraries.core.frames.queries import FrameQueries
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.setup import OUTSIDE
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.model.names import Name
from lineage_widget.plan.operators import Alias, Align, Scan


class Warehouse:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.queries = FrameQueries(session, "snowflake", sees_variables=False)
        self.context = self.queries.script.context
        if session.setup.default_store:  # The notebook's own lakehouse has none of these tables.
            self.context.server = OUTSIDE

    def use(self, database: Value, schema: Value) -> None:
        for kind, name in (("DATABASE", database), ("SCHEMA", schema)):
            if isinstance(name, str) and known_texts(name):
                self.queries.run(f"USE {kind} {name}")

    def parts(self, name: Value) -> list[str]:
        """A name is a text, or a list of its parts."""
        given = [own for own in name if own is not None] if isinstance(name, list | tuple) else [name]
        return [part.strip('"') for part in name_parts(".".join(map(self.session.texts.of, given)))]

    def table(self, name: Value) -> Name:
        return self.context.name(self.parts(name), self.session.steps.at())

    def read(self, name: Value) -> Relation:
        session, parts = self.session, self.parts(name)
        if view := self.context.temp(parts):
            self.context.unread.pop(self.context.temp_key(parts), None)
            return Relation.of(session, session.builder.add(Alias(view.op, tuple(parts), via=view.label)))
        return Relation.of(session, session.steps.read(self.table(name)))

    def keep(self, name: Value, op: int) -> None:
        """A temporary table or view."""
        parts = self.parts(name)
        self.queries.views[self.context.temp_key(parts)] = Temp(parts[-1], op)

    def save(
        self, name: Value, rows: Relation, mode: Value, *, by_name: bool = True, is_temporary: bool = False
    ) -> None:
        session, is_added = self.session, self.session.texts.of(mode).lower() in ("append", "truncate")
        if earlier := self.context.temp(self.parts(name)):
            before = session.frame(earlier.op)
            self.keep(name, (before.union(rows.frame, by_name=by_name) if is_added else rows.frame).op)
        elif is_temporary:
            self.keep(name, rows.op)
        elif is_added and not by_name:
            shape = session.builder.add(Scan(target := self.table(name), is_read=False))
            session.steps.write("insert", session.builder.add(Align(rows.op, shape, at=session.steps.at())), target)
        else:
            session.steps.write(
                "insert" if is_added else "save", rows.op, self.table(name), "some" if is_added else "all"
            )
