"""Give the names of one run their full form, in its steps and its gaps, and warn of those that stay partly unknown."""

from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.libraries.core import unknown_names
from lineage_widget.libraries.core.unknown_names import name_warnings, with_true_remedy
from lineage_widget.model.gaps import Site
from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import PartialText, is_partial
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Opaque, Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.renaming import map_names
from lineage_widget.plan.unit import Mark, UnitBuilder


def qualify_run(
    unit: UnitBuilder, qualify: Callable[[Name], Name], first_op: int, since: Mark, sources: Mapping[str, str]
) -> None:
    """Qualifying may drop a name's unknown part, such as the workspace in a OneLake path, so those are told last."""
    raw = (op.table for op in unit.plan[first_op:] if isinstance(op, Scan))
    spelt = {name.id: name for name in (*raw, *(write.target for write in unit.writes[since.writes :])) if name}
    labels = {label.lower() for name in spelt for label in PartialText(strip_serial_numbers(name)).names}

    def sites(named: Sequence[Site]) -> tuple[Site, ...]:
        return tuple(replace(site, node=qualify(spelt.get(site.node) or Name(site.node)).id) for site in named)

    def finish(warning: Diagnostic) -> Diagnostic:
        message, subject = (
            strip_serial_numbers(warning.message),
            warning.subject and strip_serial_numbers(warning.subject),
        )
        if extent := warning.extent:
            extent = replace(extent, targets=sites(extent.targets), sources=sites(extent.sources))
        return with_true_remedy(replace(warning, message=message, subject=subject, extent=extent), sources)

    def is_about_name(warning: Diagnostic) -> bool:
        subject = strip_serial_numbers(warning.subject or "")
        return warning.code == unknown_names.CODE and (is_partial(subject) or subject.lower() in labels)

    map_names(unit, qualify, first_op, since)
    unit.warnings[since.warnings :] = [finish(own) for own in unit.warnings[since.warnings :] if not is_about_name(own)]
    for position, op in enumerate(unit.plan[first_op:], first_op):
        if isinstance(op, Opaque) and op.gap:
            unit.plan[position] = replace(op, gap=finish(op.gap))
    unit.warnings += name_warnings(_partial_names(unit, since), sources)


def _partial_names(unit: UnitBuilder, since: Mark) -> dict[str, SourceSpan]:
    """Those that come into the graph, each with its first place."""
    found: dict[str, SourceSpan] = {}
    reach = Reach(unit.plan)
    reads_any = any(isinstance(op, Scan) and is_partial(op.table.id) for op in unit.plan)
    for write in unit.writes[since.writes :]:
        scans = (unit.plan[op] for op in (reach.used([write.op, *write.idle]) if reads_any else ()))
        for name in (*(scan.table for scan in scans if isinstance(scan, Scan)), write.target):
            if name and is_partial(name.id):
                found.setdefault(name.id, write.at)
    for node in unit.declarations[since.declarations :]:
        if is_partial(node.name.id):
            found.setdefault(node.name.id, node.at)
    return found
