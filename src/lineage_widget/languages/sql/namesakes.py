"""Give different ids to the tables of SQL scripts that differ only in quotes and case, as `"Orders"` and `orders`."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from lineage_widget.languages.sql.letter_case import Use, rename_quoted
from lineage_widget.languages.sql.sent_files import ScriptText
from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.combine import Units
from lineage_widget.plan.unit import Unit


def combine(units: Units) -> list[Unit]:
    """In a script, a Name's `home` is its spelling. No script's name has a home afterwards."""
    scripts = {index for index, unit in enumerate(units) if unit.payload_of(ScriptText)}
    apart = rename_quoted(use for index in sorted(scripts) for use in _uses(units[index]))
    quoted = {name.id.rpartition(".")[2]: new.id for name, new in apart.items()}

    def new_name(name: Name) -> Name:
        return (apart.get(name) or replace(name, home=())) if name.home else name

    return [
        unit.rename(new_name) if index in scripts else unit.add_warnings(*_doubts(unit, quoted))
        for index, unit in enumerate(units)
    ]


def _uses(unit: Unit) -> Iterator[Use]:
    outline, made = unit.outline, set(unit.names("declared"))
    for write, scans in zip(unit.writes, outline.by_write, strict=True):
        if write.target in made:  # CREATE TABLE "Orders" AS SELECT * FROM orders
            made.update(name for at in scans.held if (name := outline.scans[at].table).id == write.target.id)
    return (Use(name, unit.source.dialect or "", name in made) for name in unit.names())


def _doubts(unit: Unit, quoted: Mapping[str, str]) -> Iterator[Diagnostic]:
    """Other files have lost their spelling. `quoted` has the new id of each table that keeps its quotes, by name."""
    for node in dict.fromkeys(name.id for name in unit.names() if not name.exact) if quoted else ():
        if other := quoted.get(node.rpartition(".")[2]):
            message = f"'{node}' was taken for the table without quotes, but this file may mean {other}."
            yield Diagnostic("guessed-name", message, subject=node)
