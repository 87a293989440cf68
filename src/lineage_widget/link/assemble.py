"""The last stage: apply the user's rules, and make the nodes, edges, warnings and sources of the Graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from lineage_widget.link.bind import Declarations
from lineage_widget.link.combine import Contribution
from lineage_widget.link.inputs import Inputs
from lineage_widget.link.merge import first_of_each
from lineage_widget.link.nodes import finish_nodes
from lineage_widget.link.rules import Rules
from lineage_widget.link.steps import edge_kind, step_flows, without_nodes
from lineage_widget.link.terms import defining_edges, term_configs
from lineage_widget.model.gaps import united
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import Diagnostic, Edge, ManualEdge, Source, step_evidence
from lineage_widget.queries.gap_moves import without_sites_in

_edge_key = attrgetter("source", "target", "kind", "evidence")


def assemble(contributions: list[Contribution], declarations: Declarations, inputs: Inputs, rules: Rules) -> Graph:
    _drop_ignored(contributions, declarations, rules)
    owned = [(own, step) for own in contributions for step in own.steps]
    owned.sort(key=lambda pair: pair[1].step.file or "")
    steps = [step for _, step in owned]
    flows = list(step_flows(steps))
    pairs = [flow[:2] for flow in flows] + [link[:2] for own in contributions for link in own.links]
    nodes = finish_nodes(declarations, steps, pairs, rules)

    edges: list[tuple[Contribution, Edge]] = []
    for source, target, position in flows:
        kind = edge_kind(nodes[source], nodes[target])
        edges.append((owned[position][0], Edge(source, target, kind, step_evidence(steps[position].step), position)))
    stated = []
    for own in contributions:
        for source, target, link in own.links:
            kind = link.kind or edge_kind(nodes[source], nodes[target], carries_data=False)
            stated.append((own, (ManualEdge if link.manual else Edge)(source, target, kind, link.evidence)))
    configs = [own for own in contributions if own.unit.role == "config"]
    for own, (config, scope) in zip(configs, term_configs(inputs), strict=True):
        stated += [(own, edge) for edge in defining_edges(nodes, rules, config, scope)]
    edges += sorted(stated, key=lambda pair: _edge_key(pair[1]))
    distinct = first_of_each((edge for _, edge in edges), _edge_key)

    for own in contributions:
        own.warnings = [warning for warning in own.warnings if warning.code not in rules.silenced(own.scopes)]
    warnings = dict.fromkeys((*_distinct_warnings(contributions), *rules.unused(inputs.checked, nodes)))
    return Graph(nodes.values(), distinct, steps, list(warnings), list(_sources(contributions, edges)))


def _drop_ignored(contributions: list[Contribution], declarations: Declarations, rules: Rules) -> None:
    """Take out the nodes that `ignore` names. A subfolder's rule takes none out of another folder's files."""
    fits = rules.ignored.of_scope
    everywhere = {node for node in declarations if fits(None, node)}
    dropped = set(everywhere)
    for own in contributions:
        local = {node for scope in own.scopes for node in own.nodes if fits(scope, node)}
        if ignored := everywhere | local if local else everywhere:
            own.steps = [rest for step in own.steps if (rest := without_nodes(step, ignored))]
            own.links = [link for link in own.links if ignored.isdisjoint(link[:2])]
            own.nodes = own.nodes - ignored
            own.warnings = without_sites_in(own.warnings, ignored)
            dropped |= local
        rules.members.add(own.nodes, own.scopes)
    for node in dropped.difference(*(own.nodes for own in contributions)):
        del declarations[node]


def _distinct_warnings(contributions: Iterable[Contribution]) -> Iterator[Diagnostic]:
    """A warning that comes several times has the extents of all."""
    keyed: list[tuple[object, Diagnostic]] = []
    for own in contributions:
        for warning in own.warnings:
            placed = warning if warning.file else replace(warning, file=own.unit.source.file)
            is_relayed = warning.code in own.unit.relayed_codes
            keyed.append(((warning.code, warning.subject) if is_relayed else replace(placed, extent=None), placed))
    for first, *others in group_by_key(keyed).values():
        extents = [warning.extent for warning in (first, *others) if warning.extent is not None]
        yield replace(first, extent=united(extents)) if others and extents else first


def _sources(contributions: Sequence[Contribution], edges: Iterable[tuple[Contribution, Edge]]) -> Iterator[Source]:
    """One for each file, with the counts of all of its parts."""
    own_edges: dict[int, set[tuple[str, ...]]] = defaultdict(set)
    for own, edge in edges:
        own_edges[id(own.entry)].add(_edge_key(edge))
    for entry, group in groupby(contributions, lambda own: id(own.entry)):
        whole, *parts = group
        if whole.unit.role != "schema":
            nodes = whole.nodes.union(*[part.nodes for part in parts])
            warnings = {replace(warning, extent=None) for part in (whole, *parts) for warning in part.warnings}
            yield replace(whole.unit.source, nodes=len(nodes), edges=len(own_edges[entry]), warnings=len(warnings))
