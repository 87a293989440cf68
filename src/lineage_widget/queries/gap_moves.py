"""Keep a gap with the places that it is about, when a graph is made from another."""

from collections.abc import Callable, Container, Iterable, Iterator

from msgspec.structs import replace

from lineage_widget.model.gaps import Site
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.warning_codes import UNREAD_TEXT
from lineage_widget.queries.trace import Way

#: Gives the sites that stand for one in the new graph. A gap's targets are its `upstream` sites.
Move = Callable[[Diagnostic, Site, Way], Iterable[Site]]


def with_sites(gap: Diagnostic, move: Move) -> Diagnostic:
    """The gap, with each site replaced by those that `move` gives."""
    if not gap.extent:
        return gap

    def sites(old: Iterable[Site], way: Way) -> tuple[Site, ...]:
        return tuple(dict.fromkeys(new for site in old for new in move(gap, site, way)))

    targets, sources = sites(gap.extent.targets, "upstream"), sites(gap.extent.sources, "downstream")
    return replace(gap, extent=replace(gap.extent, targets=targets, sources=sources))


def open_gaps(warnings: Iterable[Diagnostic], move: Move) -> Iterator[Diagnostic]:
    """The warnings with their sites moved, less the gaps that then have nothing left to be about."""
    for before in warnings:
        after = with_sites(before, move)
        if (
            not before.extent
            or before.code in UNREAD_TEXT
            or (after.extent and (after.extent.targets or not before.extent.targets or is_by_mention(before)))
        ):
            yield after


def is_by_mention(gap: Diagnostic) -> bool:
    """Whether its nodes may be read or written, as a name in unread text is. Otherwise its sources feed its targets."""
    return gap.extent is not None and set(gap.extent.targets) <= set(gap.extent.sources)


def without_sites_in(warnings: Iterable[Diagnostic], gone: Container[str]) -> list[Diagnostic]:
    return list(open_gaps(warnings, lambda _, site, __: [] if site.node in gone else [site]))
