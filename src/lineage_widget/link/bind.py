"""The third stage: merge the declarations of each node, and give every step its column lineage."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from lineage_widget.link.combine import Combined
from lineage_widget.link.inputs import Entry, Inputs, Scope
from lineage_widget.link.merge import merge_columns, merge_declarations
from lineage_widget.link.nodes import undeclared
from lineage_widget.link.observed import join_observed
from lineage_widget.link.resolve import Resolver
from lineage_widget.link.schedule import bind_units
from lineage_widget.link.scopes import Members
from lineage_widget.link.steps import distinct_steps, resolve_stated
from lineage_widget.link.table_columns import KnownColumns
from lineage_widget.model.records import STAR, BoundStep, Column, Diagnostic
from lineage_widget.plan.stated import step_nodes
from lineage_widget.plan.unit import Declaration, Link, Unit, warning_at
from lineage_widget.runtime.cache import Cache

_UNDECLARED = "An edge names '{}', which no input declares. It is a placeholder until you load one that does."


@dataclass(eq=False, slots=True)
class Contribution:
    """What one Unit adds to the graph."""

    unit: Unit
    entry: Entry
    scopes: tuple[Scope, ...]
    warnings: list[Diagnostic]
    #: The ids that it speaks of.
    nodes: set[str] = field(default_factory=set)
    steps: list[BoundStep] = field(default_factory=list)
    #: Each with the ids of its source and target.
    links: list[tuple[str, str, Link]] = field(default_factory=list)


@dataclass
class Draft:
    """The graph before the user's rules are applied."""

    contributions: list[Contribution]
    #: One for each node that anything speaks of.
    declarations: dict[str, Declaration] = field(default_factory=dict)
    #: The file that makes each node.
    paths: dict[str, str] = field(default_factory=dict)


def bind(combined: Combined, resolve: Resolver, inputs: Inputs, members: Members) -> Draft:
    """`members` learns which folders make each node."""
    draft = Draft([Contribution(*row, list(row[0].warnings)) for row in zip(*combined, strict=True)])
    binder = _Binder(draft, resolve, members)
    described = binder.add_declarations()
    binder.add_steps(inputs)
    binder.add_links(described | draft.paths.keys())
    for index, warning in resolve.warnings():
        draft.contributions[index].warnings.append(warning)
    return draft


class _Binder:
    def __init__(self, draft: Draft, resolve: Resolver, members: Members) -> None:
        self.contributions, self.declarations, self.paths = draft.contributions, draft.declarations, draft.paths
        self.resolve, self.members = resolve, members

    def add_declarations(self) -> set[str]:
        """Gives the ids that have one."""
        by_node: dict[str, list[Declaration]] = defaultdict(list)
        for index, own in enumerate(self.contributions):
            for declaration in own.unit.declarations:
                node, at = self.resolve(index, declaration.name), declaration.at
                own.nodes.add(node)
                by_node[node].append(
                    declaration if at.file else replace(declaration, at=replace(at, file=own.unit.source.file))
                )
                if declaration.declares and own.unit.role != "schema":
                    self._add_maker(own, node, declaration.path or own.entry.path)
        self.declarations.update({node: merge_declarations(found) for node, found in by_node.items()})
        return set(by_node)

    def add_steps(self, inputs: Inputs) -> None:
        """The declarations take in every table and column that the steps touch."""
        units = [own.unit for own in self.contributions]
        stated = [resolve_stated(unit, partial(self.resolve, index)) for index, unit in enumerate(units)]
        self._add_columns(step for steps in stated for step in steps)
        bound = self._bind_writes(units, inputs) if any(unit.writes for unit in units) else [[] for _ in units]
        views = {node for node, declaration in self.declarations.items() if declaration.kind == "view"}
        joined = join_observed(distinct_steps(bound, stated), units, views)
        for own, steps in zip(self.contributions, joined, strict=True):
            own.steps = steps
            for step in (block.step for block in steps):
                own.nodes.update(step.reads, step.writes, (step.container,) if step.container else ())
                for node in step.writes:
                    self._add_maker(own, node, own.entry.path)
            for node in own.nodes:
                if node not in self.declarations:
                    self.declarations[node] = undeclared(node)

    def add_links(self, described: set[str]) -> None:
        """An end that is not among the `described` becomes a placeholder."""
        for index, own in enumerate(self.contributions):
            assumed = {declaration.name.id.lower(): declaration for declaration in own.unit.placeholders}
            for link in own.unit.links:
                source, target = self.resolve(index, link.source), self.resolve(index, link.target)
                own.links.append((source, target, link))
                own.nodes.update((source, target))
                for node in (source, target):
                    if node not in described:
                        described.add(node)
                        placeholder = assumed.get(node.lower()) or undeclared(node)
                        self.declarations[node] = replace(placeholder, columns=self._declaration(node).columns)
                        own.warnings.append(warning_at(link.at, "undeclared-node", _UNDECLARED.format(node), node))

    def _declaration(self, node: str) -> Declaration:
        return self.declarations.get(node) or undeclared(node)

    def _add_maker(self, own: Contribution, node: str, path: str) -> None:
        self.paths.setdefault(node, path)
        self.members.add_maker(node, own.scopes, path)

    def _bind_writes(self, units: list[Unit], inputs: Inputs) -> list[list[BoundStep]]:
        known = {node: KnownColumns(found.columns, found.complete) for node, found in self.declarations.items()}
        with Cache(inputs.cached or inputs.partly_cached) as cache:
            bound = bind_units(units, self.resolve, known, cache, inputs.progress, may_store=inputs.cached)
        for own, warnings in zip(self.contributions, bound.warnings, strict=True):
            own.warnings += warnings
        for node, table in bound.tables.items():
            self.declarations[node] = replace(self._declaration(node), columns=table.columns, complete=table.complete)
        return bound.steps

    def _add_columns(self, stated: Iterable[BoundStep]) -> None:
        names: dict[str, dict[str, None]] = defaultdict(dict)
        for block in stated:
            pairs = [(node, STAR) for node in step_nodes(block)]
            pairs += [(output.node, output.column) for output in block.outputs]
            pairs += [(edge.target, edge.target_column) for edge in block.edges]
            pairs += [(edge.source, edge.source_column) for edge in block.edges]
            for node, column in (*pairs, *block.row_columns):
                names[node][column] = None
        for node, columns in names.items():
            declaration = self._declaration(node)
            more = (Column(name) for name in columns if name != STAR and not declaration.complete)
            self.declarations[node] = replace(declaration, columns=merge_columns((*declaration.columns, *more)))
