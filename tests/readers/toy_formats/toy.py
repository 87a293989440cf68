"""A format whose files mean something only together: `name 1 sales A comment` in one, `copy 1 2` in any other."""

from msgspec.structs import replace

from lineage_widget.model.names import Name
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.payload import Payload
from lineage_widget.plan.unit import Declaration, UnitBuilder, Write

FILES_READ = []


class Numbers(Payload, frozen=True):
    #: The table and the comment of each number.
    tables: dict[str, tuple[str, str]]


def read(file):
    FILES_READ.append(file.path)
    unit, tables = UnitBuilder(file.path), {}
    for verb, first, second, *comment in map(str.split, file.text.splitlines()):
        if verb == "name":
            tables[first] = second, " ".join(comment)
        else:
            unit.writes.append(Write("copy", unit.add(Scan(Name(first))), Name(second), "all"))
    unit.payload = Numbers(tables)
    return unit.build("toy")


def combine(units):
    payloads = [unit.payload_of(Numbers) for unit in units]
    tables = {number: table for own in payloads if own for number, (table, _) in own.tables.items()}

    def finish(unit, own):
        declarations = (Declaration(Name(table), description=comment) for table, comment in own.tables.values())
        return replace(unit.rename(lambda name: Name(tables[name.id])), declarations=tuple(declarations))

    return [finish(unit, own) if own else unit for unit, own in zip(units, payloads, strict=True)]
