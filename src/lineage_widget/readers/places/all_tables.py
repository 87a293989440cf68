"""A loop copies each table to a place named after it, so a read of one such place is, by a guess, of that table."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from lineage_widget.model.gaps import whole_nodes
from lineage_widget.model.names import DottedName, Name, is_table
from lineage_widget.model.partial_text import PartialText, is_partial
from lineage_widget.plan.operators import Alias, Filter, Project, Scan
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Unit, Write, warning_at
from lineage_widget.readers.places.addresses import Address, folder_of, holds
from lineage_widget.readers.places.edits import with_steps
from lineage_widget.readers.places.index import Flow, Place, flows_in

#: What a table's or schema's name may be in a path.
_NAME = r"[\w -]+"


def follow_table_loops(units: Sequence[Unit], places: Mapping[str, Place]) -> list[Unit]:
    flows, result = list(flows_in(units)), list(units)
    if not (loops := list(_loops(flows, units, places))):
        return result
    written = {places[name.id].address for flow in flows if (name := flow.write.target) and name.id in places}
    steps: dict[int, list[tuple[Name, Write]]] = {}
    for node in sorted({name.id for flow in flows for name in flow.reads if name.id in places}):
        read = places[node].address
        fits = {table: flow for flow, address in loops if (table := _table_at(read, address, flow.reads[0]))}
        if len(fits) != 1 or any(folder_of(own) == folder_of(read) or holds(read, own) for own in written):
            continue
        ((table, flow),) = fits.items()
        steps.setdefault(flow.unit, []).append((table, replace(flow.write, target=Name(node, exact=True))))
        message = (
            f"'{node}' was taken to be a copy of '{table.id}', since a loop copies tables to places that are named so. "
            "To confirm it, give the loop's rows in `params`."
        )
        extent = whole_nodes([node], [table.id])
        warning = warning_at(flow.write.at, "guessed-name", message, node, cause=flow.reads[0].id, extent=extent)
        result[flow.unit] = result[flow.unit].add_warnings(warning)
    return [with_steps(unit, steps[index]) if index in steps else unit for index, unit in enumerate(result)]


def _loops(flows: Sequence[Flow], units: Sequence[Unit], places: Mapping[str, Place]) -> Iterator[tuple[Flow, Address]]:
    for flow in flows:
        target = flow.write.target.id if flow.write.target else ""
        if flow.write.kind == "copy" and len(flow.reads) == 1 and target in places and is_partial(target):
            source = flow.reads[0].id
            if is_table(source) and is_partial(source) and _keeps_columns(units[flow.unit], flow.write.op):
                yield flow, places[target].address


def _keeps_columns(unit: Unit, op: int) -> bool:
    plan = unit.operators()
    while True:
        match plan[op]:
            case Filter(input=int(op)) | Alias(input=int(op), columns=()):
                pass
            case Project(input=int(op), items=(Star(selectors=()),)):
                pass
            case other:
                return isinstance(other, Scan)


def _table_at(read: Address, written: Address, source: Name) -> Name | None:
    """The source's name, with the values that make the written place the one that is read, or one inside it."""
    read, labels = folder_of(read), PartialText(source.id.lower()).names
    if read[0] != written[0] or len(read) > len(written) or all(map(is_partial, written[1:])):
        return None
    pattern, groups = "", dict[str, str]()
    pieces = PartialText("/".join(written[1 : len(read)])).pieces
    for at, piece in enumerate(pieces):
        if at % 2 == 0:
            pattern += re.escape(piece)
        elif (label := PartialText(piece).names[0]) in groups:
            pattern += f"(?P={groups[label]})"
        elif label in labels:
            groups[label] = f"g{at}"
            pattern += f"(?P<g{at}>{_NAME})"
        else:
            pattern += "[^/]+"
    own = PartialText(DottedName.parse(source.id.lower())[-1]).names
    # Each further unknown part multiplies the ways to split a path.
    if not own or not groups.keys() >= set(own) or len(pieces) > 17:
        return None
    if not (found := re.fullmatch(pattern, "/".join(read[1:]))):
        return None
    values = {label: found[group] for label, group in groups.items()}
    filled = (PartialText(text.lower()).filled(values.get) for text in (source.id, source.written))
    return replace(source, id=next(filled), written=next(filled))
