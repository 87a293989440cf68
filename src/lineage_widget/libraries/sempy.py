"""Fabric's semantic link."""

from lineage_widget.languages.python.contents import is_known
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Value
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.core.tables import Table
from lineage_widget.model.names import Name


class SemanticLink(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        if name in ("resolve_item_id", "resolve_lakehouse_id") and call.values():
            return call.first
        if name == "get_lakehouse_id":
            return session.setup.default_store or NOT_MODELLED
        if name == "read_table" and is_known(call.values()[:2]):
            table = Name(f"model:{call.get(0, 'dataset')}.{call.get(1, 'table')}", exact=True)
            return session.call_library("pandas.DataFrame", Table.of(session, session.steps.read(table)))
        return NOT_MODELLED
