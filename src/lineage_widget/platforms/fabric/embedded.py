"""The tables and files that a model, dataflow or pipeline names, in its settings or in SQL inside them."""

import re
from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.params import with_booleans
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.syntax.placeholders import filled, names_in
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Opaque
from lineage_widget.plan.unit import Declaration, UnitBuilder
from lineage_widget.platforms.fabric.items import Item, item_of
from lineage_widget.platforms.fabric.onelake import Workspace, rename, table_in, workspace_of

#: Placeholders for what differs with every run by design. No parameter is missing there.
_EACH_RUN = frozenset({"now", "guid", "runid", "triggertime"})
#: Spark code reaches the same files by an `abfss` address.
_AZURE_STORAGE = re.compile(r"file:https://(\w+)\.(?:dfs|blob)\.core\.windows\.net/([^/]+)(.*)", re.IGNORECASE)
_LONGEST_NAME = 10_000
_ONE_PLACEHOLDER = re.compile(r"\s*\$\{[^}]*\}\s*")


class Places:
    """Makes the Names of one Unit, declaring its files and warning of names that are only partly known."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self.unit = UnitBuilder(file.path)
        self.params = {key.lower(): value for key, value in with_booleans(file.settings.params).items()}
        self._texts = {key.lower(): str(value) for key, value in file.settings.params.items()}
        self._noted: set[str] = set()

    @cached_property
    def workspace(self) -> Workspace:
        return workspace_of(self.file)

    def table(self, store: Item | None, database: str, schema: str, table: str) -> Name:
        """A table of a Fabric item, or else of an outside database, which may not be named."""
        if store:
            return table_in(store, schema, table)
        written = ".".join(filter(None, (schema, table))).lower()
        return Name(f"{database.lower()}.{written}", written) if database else Name(written)

    def unnamed(self, key: str, schema: str, table: str, *, shown: bool = False) -> Name:
        """A table of a lakehouse or warehouse known only by a key, such as the GUID of its SQL endpoint."""
        name = self.table(None, key if shown else "", schema, table)
        return Name(name.id, catalog=key.lower())

    def noted(self, name: Name, at: SourceSpan) -> Name:
        """Call this on each name that goes into the Unit."""
        name = Name("${name}") if len(name.id) > _LONGEST_NAME else name
        name = replace(name, id=filled(name.id, self._texts, {}))
        is_file = name.id.startswith("file:")
        if not is_file:
            name = replace(name, id=name.id.lower())
        if name.id not in self._noted:
            self._noted.add(name.id)
            if is_file:
                found = _AZURE_STORAGE.fullmatch(name.id)
                same_as = (found.expand(r"file:abfss://\2@\1.dfs.core.windows.net\3"),) if found else ()
                self.unit.declarations.append(Declaration(name, "file", at=at, same_as=same_as))
            if missing := [key for key in dict.fromkeys(names_in(name.id)) if key.lower() not in _EACH_RUN]:
                entries = ", ".join(f"{key!r}: ..." for key in missing)
                message = f"The name {name.id!r} is only partly known. Settle it with params={{{entries}}}."
                self.unit.warn("unresolved-parameter", message, at)
        return name

    def query(
        self,
        text: str,
        dialect: str | None,
        settle: Callable[[Name], Name],
        at: SourceSpan,
        container: Name | None = None,
    ) -> int | None:
        """Read SQL that is sent to a database, and give the operator of the rows that come back, if any do.

        `settle` gives each table its full name.
        """
        unit = self.unit
        if _ONE_PLACEHOLDER.fullmatch(text := filled(text, self._texts, {})):
            entry = f"params={{{names_in(text)[0]!r}: ...}}" if names_in(text) else "params"
            unit.warn("dynamic-sql", f"The text of this query is known only at run time. Settle it with {entry}.", at)
            return None
        first_op, mark = len(unit.plan), unit.mark()
        script = Script(unit, dialect, container=container, masks=self.file.settings.masks)
        op = script.run(text, lines=[at.line], file=at.file, capture=True)
        script.finish()
        rename(unit, lambda name: name if ":" in name.id else settle(name), first_op, mark)
        own = unit.writes[mark.writes :]
        unit.writes[mark.writes :] = [write for write in own if write.target]
        if op is None and (idle := [write.op for write in own if not write.target and write.kind != "call"]):
            return unit.add(Opaque(tuple(idle)))
        return op


def declare_job(places: Places, kind: str) -> Name:
    """The node of the pipeline, copy job or dataflow that a file defines."""
    file = places.file
    item = item_of(file)
    is_generic = file.stem.lower() in ("pipeline-content", "copyjob-content", "mashup")
    folder = file.folder_name(file.path.removesuffix(file.name)) if is_generic else ""
    label = item.name if item else folder or (kind if file.pasted else file.stem)
    name = Name(f"job:{label}", exact=True)
    description = item.description if item else ""
    places.unit.declarations.append(
        Declaration(
            name, "job", label, description=description or None, properties={"type": kind}, at=SourceSpan(1), local=True
        )
    )
    return name
