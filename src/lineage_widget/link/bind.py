"""The third stage: merge the declarations of each node, and give every step its column lineage."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import chain

from msgspec.structs import replace

from lineage_widget.link.combine import Contribution
from lineage_widget.link.gaps import place_gaps
from lineage_widget.link.inputs import Inputs
from lineage_widget.link.merge import merge_columns, merge_declarations
from lineage_widget.link.nodes import implied_declaration
from lineage_widget.link.observed import join_observed
from lineage_widget.link.resolve import Resolver
from lineage_widget.link.schedule import bind_units
from lineage_widget.link.scopes import Members
from lineage_widget.link.steps import distinct_steps, resolve_stated
from lineage_widget.model.names import case_twins
from lineage_widget.model.records import STAR, BoundStep, Column
from lineage_widget.plan.stated import step_nodes
from lineage_widget.plan.unit import Declaration, warning_at
from lineage_widget.runtime.cache import Cache

_UNDECLARED = "An edge names '{}', which no input declares. It is a placeholder until you load one that does."
#: By the id of their node.
Declarations = dict[str, Declaration]


def bind(contributions: list[Contribution], resolve: Resolver, inputs: Inputs, members: Members) -> Declarations:
    """Fill in the contributions, and give a declaration for each of their nodes. `members` learns who makes each."""
    units = [own.unit for own in contributions]
    declarations = _collect_declarations(contributions, resolve, members)
    described = set(declarations)
    stated = [
        resolve_stated(unit, partial(resolve, index)) if unit.stated_steps else [] for index, unit in enumerate(units)
    ]
    _add_stated_columns(declarations, chain.from_iterable(stated))
    with Cache(inputs.cached or inputs.partly_cached) as cache:
        bound = bind_units(units, resolve, declarations, cache, inputs.progress, may_store=inputs.cached)
    views = {node for node, declaration in declarations.items() if declaration.kind == "view"}
    joined = join_observed(distinct_steps(bound.steps, stated), units, views)
    for own, steps, warnings in zip(contributions, joined, bound.warnings, strict=True):
        own.steps, own.warnings = steps, warnings
        for step in (bound_step.step for bound_step in steps):
            own.nodes.update(step.reads, step.writes, (step.container,) if step.container else ())
            described.update(step.writes)
            for node in step.writes:
                members.add_maker(node, own.scopes, own.entry.path)
        declarations |= {node: implied_declaration(node) for node in own.nodes if node not in declarations}
    _add_links(contributions, resolve, declarations, described)
    place_gaps(contributions, resolve, declarations)
    return declarations


def _collect_declarations(contributions: list[Contribution], resolve: Resolver, members: Members) -> Declarations:
    by_node: dict[str, list[Declaration]] = defaultdict(list)
    for index, own in enumerate(contributions):
        file = own.unit.source.file
        for declaration in own.unit.declarations:
            node, at = resolve(index, declaration.name), declaration.at
            own.nodes.add(node)
            by_node[node].append(declaration if at.file else replace(declaration, at=replace(at, file=file)))
            if declaration.declares and own.unit.role != "schema":
                members.add_maker(node, own.scopes, declaration.path or own.entry.path)
    return {node: merge_declarations(found) for node, found in by_node.items()}


def _add_stated_columns(declarations: Declarations, stated: Iterable[BoundStep]) -> None:
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for bound in stated:
        pairs = [(node, STAR) for node in step_nodes(bound)]
        pairs += [(output.node, output.column) for output in bound.outputs]
        pairs += [(edge.target, edge.target_column) for edge in bound.edges]
        pairs += [(edge.source, edge.source_column) for edge in bound.edges]
        for node, column in (*pairs, *bound.row_columns):
            names[node][column] = None
    for node, columns in names.items():
        declaration = declarations.get(node) or implied_declaration(node)
        more = (Column(name) for name in columns if name != STAR and not declaration.complete)
        twins = case_twins([column.name for column in declaration.columns])
        declarations[node] = replace(declaration, columns=merge_columns((*declaration.columns, *more), twins))


def _add_links(contributions: list[Contribution], resolve: Resolver, nodes: Declarations, described: set[str]) -> None:
    """An end that is not among the `described` becomes a placeholder."""
    for index, own in enumerate(contributions):
        assumed = {declaration.name.id.lower(): declaration for declaration in own.unit.placeholders}
        for link in own.unit.links:
            ends = resolve(index, link.source), resolve(index, link.target)
            own.links.append((*ends, link))
            own.nodes.update(ends)
            for node in (node for node in ends if node not in described):
                described.add(node)
                placeholder = assumed.get(node.lower()) or implied_declaration(node)
                nodes[node] = replace(placeholder, columns=nodes.get(node, placeholder).columns)
                own.warnings.append(warning_at(link.at, "undeclared-node", _UNDECLARED.format(node), node))
