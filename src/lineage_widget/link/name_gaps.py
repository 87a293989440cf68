"""The gaps of names: a link that is a guess, a name that fits several tables, and one with an unknown part."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from lineage_widget.link.combine import Contribution
from lineage_widget.link.resolve import Resolver
from lineage_widget.model.gaps import ROWS, Extent, Setting, Site, united, whole_nodes
from lineage_widget.model.names import is_table
from lineage_widget.model.partial_text import PartialText, is_partial
from lineage_widget.model.records import BoundStep, Diagnostic
from lineage_widget.plan.unit import Declaration

_PARAMETER_CODE = "unresolved-parameter"


def doubtful_names(contributions: Sequence[Contribution], resolve: Resolver) -> Iterator[tuple[int, Diagnostic]]:
    """The resolver's warnings, each with the position of its Unit."""
    for doubt in resolve.doubts.values():
        steps = [bound for index in sorted(doubt.units) for bound in contributions[index].steps]
        is_written = any(doubt.node in bound.step.writes for bound in steps)
        if doubt.others:
            # Whoever writes the one may fill the other, and whoever reads the one may use the other.
            written, read = doubt.others if is_written else (), () if is_written else doubt.others
            own = (doubt.node,)
            extent = whole_nodes((*written, *(() if is_written else own)), (*read, *(own if is_written else ())))
        else:
            links = (link for index in sorted(doubt.units) for link in contributions[index].links)
            extent = united([
                *(edges_of(bound, doubt.node) for bound in steps),
                *(whole_nodes([target], [source]) for source, target, _ in links if doubt.node in (source, target)),
            ])  # fmt: skip
        yield doubt.unit, replace(doubt.warning, extent=extent)


def edges_of(bound: BoundStep, node: str) -> Extent:
    """Both ends of each edge that the step has into or out of the node."""
    step = bound.step
    if node in step.writes or (node in step.reads and step.partial):
        return whole_nodes(step.writes, step.reads if node in step.writes else [node])
    if node not in step.reads:
        return Extent()
    edges = [edge for edge in bound.edges if edge.source == node]
    targets = [Site(edge.target, edge.target_column.lower()) for edge in edges]
    targets += [Site(target, ROWS) for target in step.writes or filter(None, [step.container])]
    used = [*(edge.source_column for edge in edges), *(name for own, name in bound.row_columns if own == node), ROWS]
    return Extent(tuple(dict.fromkeys(targets)), tuple(dict.fromkeys(Site(node, name.lower()) for name in used)))


class PartialNames:
    """The nodes whose names have an unknown part. Each may be any table that fits its known parts."""

    def __init__(self, contributions: Sequence[Contribution], declarations: Mapping[str, Declaration]) -> None:
        self._declarations = declarations
        self._partial = {node for node in declarations if is_partial(node)}
        steps = [bound.step for own in contributions for bound in own.steps] if self._partial else []
        self._written = {node for step in steps for node in step.writes}
        self._read = {node for step in steps for node in step.reads}
        self._extents: dict[str, Extent] = {}

    def place(self, own: Contribution, warnings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
        """Give each warning of a param the nodes that it leaves unknown, and warn of such nodes that have none."""
        nodes = sorted(own.nodes & self._partial)
        explained = set()
        for warning in warnings:
            if nodes and warning.code == _PARAMETER_CODE and warning.subject:
                subject = warning.subject.lower()
                if named := [node for node in nodes if subject in (node.lower(), *_names(node))]:
                    explained.update(named)
                    warning = replace(warning, extent=united([warning.extent or Extent(), *map(self._extent, named)]))
            yield warning
        for node in nodes:
            if node not in explained and not own.unit.has_final_ids:
                name = next(iter(PartialText(node).names), node)
                message = (
                    f"A part of the name '{node}' is known only when the code runs, so it is not linked to its table."
                )
                steps = (bound.step for bound in own.steps if node in (*bound.step.reads, *bound.step.writes))
                at = next(((step.file, step.line, step.cell) for step in steps), (None, None, None))
                yield Diagnostic(
                    _PARAMETER_CODE, message, *at, name, setting=Setting("aliases", node), extent=self._extent(node)
                )

    def _extent(self, node: str) -> Extent:
        if node not in self._extents:
            fits = self._fits(node)
            written = (
                [table for table in fits if self._declarations[table].kind != "view"] if node in self._written else []
            )
            self._extents[node] = whole_nodes([node, *written], [node, *(fits if node in self._read else ())])
        return self._extents[node]

    def _fits(self, node: str) -> list[str]:
        """Where the table's own name is unknown, it takes its columns to tell which tables it may be."""
        pieces = PartialText(node.lower()).known
        pattern = ".*".join(map(re.escape, pieces))
        if is_table(node):  # Either name may leave out its catalog and schema.
            pattern = r"(?:.*\.)?" + re.sub(r"^(?:\.\*\\\.)+", "", pattern)
        fits = re.compile(pattern, re.DOTALL).fullmatch
        tables = [
            other
            for other in self._declarations
            if other not in self._partial and is_table(other) == is_table(node) and fits(other.lower())
        ]
        if re.search(r"[^\W_]", re.split(r"[./:]", "".join(pieces))[-1]):
            return tables
        columns = self._columns(node)
        return [
            table
            for table in tables
            if columns and (own := self._columns(table)) and (own <= columns or columns <= own)
        ]

    def _columns(self, node: str) -> set[str]:
        return {column.name.lower() for column in self._declarations[node].columns}


def _names(node: str) -> list[str]:
    return PartialText(node.lower()).names
