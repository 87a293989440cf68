"""Dask's bags hold plain Python objects, so their files are linked without columns."""

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import Call, Value
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject, Session
from lineage_widget.libraries.core.tables import Table

_WHY = "Rows pass through a dask bag"


class Bag(LibraryObject):
    rows: tuple[int, ...]

    @property
    def ops(self) -> tuple[int, ...]:
        return self.rows

    def attribute(self, name: str) -> Value:
        return self if name == "str" else super().attribute(name)

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        if name in ("to_textfiles", "to_avro"):
            op = session.steps.gap(self.rows, _WHY, "dask.bag")
            session.steps.write(name, op, session.catalog.file(call.get(0, "path", "filename")))
            return None
        if name == "to_dataframe":
            rows = Table.of(session, session.steps.gap(self.rows, _WHY, "dask.bag"))
            return session.call_library("pandas.DataFrame", rows)
        return _bag_of(session, [self, *call.values()])


class DaskBag(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        if name not in ("read_text", "read_avro", "from_url"):
            return _bag_of(session, call.values())
        paths = leaves(call.get(0, "urlpath", "urls"))
        return Bag(session, tuple(session.steps.read(session.catalog.file(own)) for own in paths))


def _bag_of(session: Session, values: Value) -> Bag:
    return Bag(session, tuple(session.texts.ops_behind(values)))
