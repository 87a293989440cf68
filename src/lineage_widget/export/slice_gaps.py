"""The warnings and gaps of a slice. A gap that touches it stays, even where all that it says must be withheld."""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from lineage_widget.export.omissions import withheld_causes
from lineage_widget.export.slice_warnings import OutsideNames, warnings_about
from lineage_widget.model.gaps import ROWS, WHOLE, Site
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Diagnostic, Node
from lineage_widget.queries.gap_moves import with_sites

_WITHHELD = "Something {} is not known ({}). The details lie outside this export."
_REMEDY = "See `gaps()` of the whole graph."


def warnings_of_slice(graph: Graph, nodes: Sequence[Node], own: Collection[str]) -> Iterator[Diagnostic]:
    """`nodes` list only the columns of the slice, and `own` holds the ids of its steps."""
    outside = OutsideNames(graph, nodes, own)
    told, causes = set(warnings_about(graph, nodes, own, outside)), withheld_causes(graph.warnings)
    kept = {node.id: {column.name.lower() for column in node.columns} for node in nodes}
    files = {node.file for node in nodes} | {bound.step.file for bound in graph.bound_steps if bound.step.id in own}

    def inside(site: Site) -> list[Site]:
        if site.node not in kept:
            return []
        if site.column == WHOLE:
            return [
                replace(site, excluded=tuple(name for name in site.excluded if name == ROWS or name in kept[site.node]))
            ]
        # A column that its node never listed may be carried by a `*`, but is not the slice's to name.
        if site.column != ROWS and site.column not in kept[site.node]:
            return (
                []
                if graph.column(site.node, site.column) or graph.nodes[site.node].complete
                else [Site(site.node, WHOLE, (ROWS, *sorted(kept[site.node])))]
            )
        return [site]

    for whole, cause in zip(graph.warnings, causes, strict=True):
        gap = with_sites(whole, lambda _, site, __: inside(site))
        if whole in told and (gap.extent or not whole.extent):
            more = " ".join(
                f"'{text}'"
                for text in (gap.remedy, *((gap.setting and (gap.setting.key, gap.setting.value)) or ()))
                if text
            )
            gap = replace(gap, remedy=_REMEDY, setting=None) if outside.occur_in(more) else gap
            yield replace(gap, cause=cause) if gap.cause and outside.occur_in(f"'{gap.cause}'") else gap
        elif extent := gap.extent:
            about = f"that feeds {extent.targets[0].node}" if extent.targets else f"that uses {extent.sources[0].node}"
            at = (gap.file, gap.line, gap.cell) if gap.file in files else (None, None, None)
            yield Diagnostic(
                gap.code, _WITHHELD.format(about, gap.code), *at, cause=cause, remedy=_REMEDY, extent=extent
            )
