"""The first stage: clean and pack every Unit, then let each format's `combine` hook finish its files."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from lineage_widget.link.inputs import Entry, Inputs, Scope
from lineage_widget.link.packing import valid_text, with_valid_text
from lineage_widget.link.scopes import unit_aliases, unit_scopes
from lineage_widget.link.scrub import scrubbed
from lineage_widget.link.terms import term_entries
from lineage_widget.model.records import BoundStep, Diagnostic
from lineage_widget.plan.combine import Combine, Origin, Units
from lineage_widget.plan.unit import Link, Unit


@dataclasses.dataclass(eq=False, slots=True)
class Contribution:
    """What one Unit adds to the graph. The parts of a file share its Entry."""

    unit: Unit
    entry: Entry
    scopes: tuple[Scope, ...]
    #: Binding fills in the rest. These are the ids that the Unit speaks of.
    nodes: set[str] = dataclasses.field(default_factory=set)
    steps: Sequence[BoundStep] = ()
    #: Each with the ids of its source and target.
    links: list[tuple[str, str, Link]] = dataclasses.field(default_factory=list)
    warnings: list[Diagnostic] = dataclasses.field(default_factory=list)


def combine(inputs: Inputs, hooks: Iterable[Combine]) -> tuple[Units, list[Contribution]]:
    """The finished Units, and an empty contribution for each."""
    entries = sorted((*inputs.entries, *term_entries(inputs)), key=lambda entry: entry.unit.role == "schema")
    pairs = [(entry, unit) for entry in map(_clean, entries) for unit in _with_parts(entry.unit)]
    units, contributions = _arrange(inputs, pairs)
    for hook in hooks:
        if (results := hook(units)) is not units:
            pairs = [(own.entry, unit) for own, unit in zip(contributions, results, strict=True) if unit]
            units, contributions = _arrange(inputs, pairs)
    return units, contributions


def _clean(entry: Entry) -> Entry:
    if entry.unit.is_packed and not entry.unit.parts:  # It was cleaned on its way to the cache.
        return entry
    return dataclasses.replace(entry, unit=scrubbed(with_valid_text(entry.unit)).unit)


def _with_parts(whole: Unit) -> Sequence[Unit]:
    if not whole.parts:
        return (whole,)
    return replace(whole, parts=()), *(replace(part, source=whole.source) for part in whole.parts)


def _arrange(inputs: Inputs, pairs: Sequence[tuple[Entry, Unit]]) -> tuple[Units, list[Contribution]]:
    """A hook may drop files and rename tables, which changes both the files' names and the aliases that hold."""
    entries = [entry for entry, _ in pairs]
    files = _distinct_files(list({id(entry): entry for entry in entries}.values()))
    units = [_with_file(unit.pack(), files[id(entry)]) for entry, unit in pairs]
    scopes = unit_scopes(units, entries, inputs.scopes)
    aliases = unit_aliases(units, scopes, inputs.configs)
    origins = (Origin(entry.location, entry.unit.source.file, own) for entry, own in zip(entries, aliases, strict=True))
    return Units(units, origins), list(map(Contribution, units, entries, scopes))


def _with_file(unit: Unit, file: str) -> Unit:
    return unit if unit.source.file == file else replace(unit, source=replace(unit.source, file=file))


def _distinct_files(entries: Sequence[Entry]) -> dict[int, str]:
    """A name for each Entry, by its `id`. Namesakes are told apart by the folders above them, or else by a number."""
    names = [entry.unit.source.file for entry in entries]
    if len(set(names)) == len(names):
        return dict(zip(map(id, entries), names, strict=True))
    above = [entry.location.split("/")[1 : -name.count("/") - 1] for entry, name in zip(entries, names, strict=True)]
    while True:
        counts = Counter(names)
        clashing = [index for index, name in enumerate(names) if counts[name] > 1 and above[index]]
        if not clashing:
            break
        for index in clashing:
            names[index] = f"{valid_text(above[index].pop())}/{names[index]}"
    seen: Counter[str] = Counter()
    files = {}
    for entry, name in zip(entries, names, strict=True):
        seen[name] += 1
        files[id(entry)] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return files
