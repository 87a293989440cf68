"""The tables and files that a semantic model, dataflow or pipeline names, in its settings or in SQL inside them."""

import re
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.syntax.placeholders import fill_placeholders, names_in
from lineage_widget.model.gaps import Setting
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.partial_text import PartialText, placeholder
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Opaque, Operator
from lineage_widget.plan.renaming import map_names
from lineage_widget.plan.unit import Declaration, UnitBuilder

#: Placeholders for what differs with every run by design. No parameter is missing there.
_EACH_RUN = frozenset({"now", "guid", "runid", "triggertime"})
#: Spark code reaches the same files by an `abfss` address.
_AZURE_STORAGE = re.compile(r"file:https://(\w+)\.(?:dfs|blob)\.core\.windows\.net/([^/]+)(.*)", re.IGNORECASE)
_LONGEST_NAME = 10_000


class DefinitionBuilder(UnitBuilder):
    """Collects the Unit of such a definition. It declares the files named, and warns of partly known names."""

    def __init__(self, file: InputFile) -> None:
        super().__init__(file.path)
        self._masks = file.settings.masks
        self._params = {key.lower(): str(value) for key, value in file.settings.params.items()}
        self._used: set[str] = set()

    def frame(self, operator: Operator) -> Frame:
        return Frame(self.plan, self.add(operator))

    def use_name(self, name: Name, at: SourceSpan) -> Name:
        """The name with the user's params put in. Call this on each name that goes into the Unit."""
        name = Name(placeholder("name")) if len(name.id) > _LONGEST_NAME else name
        node = fill_placeholders(name.id, self._params, {})
        is_file = node.startswith("file:")
        name = replace(name, id=node if is_file else node.lower())
        if name.id not in self._used:
            self._used.add(name.id)
            if is_file:
                found = _AZURE_STORAGE.fullmatch(name.id)
                same_as = (found.expand(r"file:abfss://\2@\1.dfs.core.windows.net\3"),) if found else ()
                self.declarations.append(Declaration(name, "file", at=at, same_as=same_as))
            for key in dict.fromkeys(key for key in names_in(name.id) if key.lower() not in _EACH_RUN):
                message = f"The name {name.id!r} is only partly known. Settle it with params={{{key!r}: ...}}."
                self.warn("unresolved-parameter", message, at, key, cause=key.lower(), setting=Setting("params", key))
        return name

    def read_sql(
        self, text: str, dialect: str | None, qualify: Callable[[Name], Name], at: SourceSpan, job: Name | None = None
    ) -> Frame | None:
        """Read SQL that is sent to a database, and give the rows that come back, if any do.

        `qualify` gives each table its full name. `job` holds the steps, each of which spans all of `at`.
        """
        if PartialText(text := fill_placeholders(text, self._params, {})).only_name is not None:
            key = next(iter(names_in(text)), None)
            entry = f"params={{{key!r}: ...}}" if key else "params"
            message = f"The text of this query is known only at run time. Settle it with {entry}."
            self.warn("dynamic-sql", message, at, subject=key, setting=Setting("params", key) if key else None)
            return None
        first_op, mark = len(self.plan), self.mark()
        script = Script(self, dialect, container=job, masks=self._masks)
        op = script.run(text, lines=[at.line], file=at.file, capture=True)
        script.finish()
        map_names(self, lambda name: qualify(name) if is_table(name.id) else name, first_op, mark)
        writes = self.writes[mark.writes :]
        self.writes[mark.writes :] = [replace(write, at=at) for write in writes if write.target]
        if op is not None:
            return Frame(self.plan, op)
        idle = tuple(write.op for write in writes if not write.target and write.kind != "call")
        return self.frame(Opaque(idle)) if idle else None


def database_table(database: str, schema: str, table: str) -> Name:
    """A table of a database that is no item of the input. Both `database` and `schema` may be empty."""
    written = ".".join(filter(None, (schema, table))).lower()
    return Name(f"{database.lower()}.{written}", written) if database else Name(written)


def map_columns(rows: Frame, pairs: Iterable[tuple[str, str]], at: SourceSpan) -> Frame:
    """The columns that a destination's mapping lists, each pair being an old and a new name."""
    return rows.select(*(Item(new, Expr(old, (Ref((old,), op=rows.op),), at)) for old, new in pairs))
