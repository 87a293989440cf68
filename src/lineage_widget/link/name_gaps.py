"""The gaps of names: a link that is a guess, a name that fits several tables, and one with an unknown part."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from lineage_widget.link.combine import Contribution
from lineage_widget.link.resolve import Resolver
from lineage_widget.model.gaps import ROWS, Extent, Setting, Site, united, whole_nodes
from lineage_widget.model.groups import index_by_key
from lineage_widget.model.names import is_table
from lineage_widget.model.partial_text import PartialText, is_partial
from lineage_widget.model.records import BoundStep, Diagnostic
from lineage_widget.plan.unit import Declaration

_PARAMETER_CODE = "unresolved-parameter"


def doubtful_names(contributions: Sequence[Contribution], resolve: Resolver) -> Iterator[tuple[int, Diagnostic]]:
    """The resolver's warnings, each with the position of its Unit."""
    writing = cache(
        lambda unit: index_by_key((node, own) for own in contributions[unit].steps for node in own.step.writes)
    )
    written = (
        {node for own in contributions for bound in own.steps for node in bound.step.writes} if resolve.doubts else ()
    )
    for doubt in resolve.doubts.values():
        if not doubt.others:
            extent = united(
                _ends(source, target, writing(unit)(target)) for unit, source, target in sorted(doubt.flows)
            )
        elif doubt.node in written:  # Its writer may fill the others, and their readers may use it.
            extent = whole_nodes([other for other in doubt.others if other not in written], [doubt.node])
        else:
            extent = whole_nodes([doubt.node], doubt.others)
        yield doubt.unit, replace(doubt.warning, extent=extent)


def _ends(source: str, target: str, steps: Sequence[BoundStep]) -> Extent:
    """Both ends of the edge between two nodes, and of each column edge that it stands for."""
    steps = [bound for bound in steps if source in bound.step.reads]
    if not steps or any(bound.step.partial for bound in steps):
        return whole_nodes([target], [source])
    edges = [edge for bound in steps for edge in bound.edges if edge.source == source]
    fed = [*(edge.target_column.lower() for edge in edges), ROWS]
    used = [*(edge.source_column.lower() for edge in edges), ROWS]
    used += [column.lower() for bound in steps for node, column in bound.row_columns if node == source]
    targets, sources = (
        (Site(target, name) for name in dict.fromkeys(fed)),
        (Site(source, name) for name in dict.fromkeys(used)),
    )
    return Extent(tuple(targets), tuple(sources))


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
            # Its names have all been given aliases.
            if not (warning.code == _PARAMETER_CODE and warning.setting and warning.extent == Extent()):
                yield warning
        for node in nodes:
            if node not in explained and not (own.unit.has_final_ids or own.unit.has_final_gaps):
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
