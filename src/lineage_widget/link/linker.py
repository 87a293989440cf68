"""From Inputs to the Graph: resolve names, merge declarations, bind columns, then make nodes and edges."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from lineage_widget.link.downloads import with_items_once
from lineage_widget.link.edits.rounds import edit_rounds
from lineage_widget.link.gather import with_dql_settled, with_tables_joined
from lineage_widget.link.inputs import SCHEMA, Entry, Inputs, distinct_units
from lineage_widget.link.merge import merge_columns, merge_declarations
from lineage_widget.link.namesakes import with_namesakes_apart
from lineage_widget.link.nodes import finished_nodes, undeclared
from lineage_widget.link.observed import with_names_completed, with_observed_joined
from lineage_widget.link.packing import PackedPlan, encodable, outline, outlined, renamed
from lineage_widget.link.resolve import Resolver, block_nodes, stated_name
from lineage_widget.link.rules import Rules
from lineage_widget.link.schedule import bind_units
from lineage_widget.link.scopes import unit_aliases, unit_scopes
from lineage_widget.link.scrub import scrubbed
from lineage_widget.link.sent_files import without_sent_files
from lineage_widget.link.steps import distinct_blocks, edge_kind, resolved_block, step_flows, without_nodes
from lineage_widget.link.table_columns import Declared
from lineage_widget.link.terms import defining_edges, term_configs, term_entries
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, BoundStep, Column, Diagnostic, Edge, Node, Source, cited
from lineage_widget.plan.unit import Declaration, Link, Unit
from lineage_widget.readers.dbt.reconcile import reconciled
from lineage_widget.runtime.cache import Cache
from lineage_widget.runtime.garbage_collection import rare_collections


def link(inputs: Inputs) -> Graph:
    """Nodes are sorted by id and steps by file, so that the order of inputs only decides who wins a conflict."""
    with rare_collections():
        linker = _Linker(inputs)
        graph = linker.graph().indexed()
        edits = edit_rounds(inputs, linker.rules)
        del linker  # The collector then has less to go over.
    if edits:
        from lineage_widget.link.edits.apply import with_edits

        graph = with_edits(graph, edits)
    return graph


class _Linker:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        given = without_sent_files(list(map(_cleaned, inputs.entries)))
        self.entries = _wanted([*with_tables_joined(with_items_once(given)), *map(_cleaned, term_entries(inputs))])
        units = reconciled(distinct_units(self.entries), lambda unit: outline(unit).scans, renamed)
        #: For each Unit, the position of the one that stands for its file. A part follows its whole.
        self.wholes: list[int] = []
        self.units: list[Unit] = []
        entries: list[Entry] = []
        for unit, entry in zip(units, self.entries, strict=True):
            self.wholes += [len(self.units)] * (1 + len(unit.parts))
            self.units += [unit, *(replace(part, source=unit.source) for part in unit.parts)]
            entries += [entry] * (1 + len(unit.parts))
        self.entries = entries
        self.units = with_dql_settled(self.units, self.entries)
        if any(unit.events for unit in self.units):
            from lineage_widget.exchange.openlineage.combine import combined

            self.units = combined(self.units)
        self.rules = Rules(inputs.configs, inputs.scopes)
        aliased = {*self.rules.aliases, *(name for scope in inputs.scopes for name in scope.config.aliases)}
        self.units = with_namesakes_apart(list(map(outlined, self.units)), self.entries, aliased)
        self.scopes = unit_scopes(self.units, self.entries, inputs.scopes)
        aliases = unit_aliases(self.units, self.scopes, self.rules.aliases)
        self.units = [outlined(unit) for unit in with_names_completed(self.units, aliases)]
        self.resolve = Resolver(self.units, aliases)
        self.warnings = [list(unit.warnings) for unit in self.units]
        #: The ids that each Unit speaks of.
        self.mentioned: list[set[str]] = [set() for _ in self.units]
        #: The file that makes each node.
        self.paths: dict[str, str] = {}
        self.declarations: dict[str, Declaration] = {}

    def graph(self) -> Graph:
        self.declare()
        blocks = self.bind()
        links = self.links()
        for index, warning in self.resolve.warnings():
            self.warnings[index].append(warning)
        ignored = self.ignored()
        blocks = [
            [left for block in own if (left := without_nodes(block, gone))] if gone else own
            for own, gone in zip(blocks, ignored, strict=True)
        ]
        links = [one for one in links if ignored[one[0]].isdisjoint(one[1:3])]
        self.mentioned = [own - gone for own, gone in zip(self.mentioned, ignored, strict=True)]
        for own_nodes, scopes in zip(self.mentioned, self.scopes, strict=True):
            self.rules.members.add(own_nodes, scopes)
        dropped = set[str]().union(*{id(gone): gone for gone in ignored}.values()).difference(*self.mentioned)
        kept = {node: one for node, one in self.declarations.items() if node not in dropped}
        owned = [(index, block) for index, own in enumerate(blocks) for block in own]
        owned.sort(key=lambda pair: pair[1].step.file or "")
        steps = [block for _, block in owned]
        flows = list(step_flows(steps))
        pairs = [*((source, target) for source, target, _ in flows), *((one[1], one[2]) for one in links)]
        nodes = finished_nodes(kept, self.paths, steps, pairs, self.rules)

        edges: list[tuple[int, Edge]] = []
        for source, target, position in flows:
            index, step = owned[position][0], steps[position].step
            edges.append((index, Edge(source, target, edge_kind(nodes[source], nodes[target]), cited(step), position)))
        stated = []
        for index, source, target, one in links:
            kind = one.kind or edge_kind(nodes[source], nodes[target], carries_data=False)
            stated.append((index, Edge(source, target, kind, one.evidence)))
        owners = [index for index, unit in enumerate(self.units) if unit.source.format == "terms"]
        for index, (config, scope) in zip(owners, term_configs(self.inputs), strict=True):
            stated += [(index, edge) for edge in defining_edges(nodes, self.paths, self.rules, config, scope)]
        edges += sorted(stated, key=lambda pair: _edge_key(pair[1]))
        distinct: dict[tuple[str, ...], Edge] = {}
        for _, edge in edges:
            distinct.setdefault(_edge_key(edge), edge)
        self.warnings = [
            [one for one in own if one.code not in self.rules.silenced(scopes)]
            for own, scopes in zip(self.warnings, self.scopes, strict=True)
        ]
        return Graph(nodes.values(), distinct.values(), steps, self.all_warnings(nodes), self.sources(edges))

    def ignored(self) -> list[set[str]]:
        """The nodes to leave out of each Unit. A subfolder's rule takes none out of another folder's files."""
        fits = self.rules.ignored.of_scope
        everywhere = {node for node in self.declarations if fits(None, node, self.paths.get(node, ""))}
        found = []
        for own, scopes in zip(self.mentioned, self.scopes, strict=True):
            local = {node for scope in scopes for node in own if fits(scope, node, "")}
            found.append(everywhere | local if local else everywhere)
        return found

    def made_by(self, index: int, node: str, path: str) -> None:
        self.paths.setdefault(node, path)
        self.rules.members.add_maker(node, self.scopes[index], path)

    def declare(self) -> None:
        found: dict[str, list[Declaration]] = defaultdict(list)
        for index, unit in enumerate(self.units):
            for one in unit.declarations:
                node = self.resolve(index, one.name)
                self.mentioned[index].add(node)
                found[node].append(one if one.at.file else replace(one, at=replace(one.at, file=unit.source.file)))
                if one.declares and unit.source.format != SCHEMA:
                    # A section of a file may name a path of its own.
                    own = one.properties.get("path") if unit.source.format.startswith("dbt") else None
                    self.made_by(index, node, own or self.entries[index].path)
        self.declarations = {node: merge_declarations(all_of_it) for node, all_of_it in found.items()}

    def bind(self) -> list[list[BoundStep]]:
        """Each Unit's blocks. The declarations take in every table and column that those touch."""
        stated = [self.stated_blocks(index, unit) for index, unit in enumerate(self.units)]
        self.add_columns(block for own in stated for block in own)
        bound: list[list[BoundStep]] = [[] for _ in self.units]
        if any(unit.writes for unit in self.units):
            shapes = {node: Declared(one.columns, one.complete) for node, one in self.declarations.items()}
            with Cache(self.inputs.cached) as cache:
                result = bind_units(self.units, self.resolve, shapes, cache, self.inputs.progress)
            bound = result.blocks
            for own, more in zip(self.warnings, result.warnings, strict=True):
                own += more
            for node, table in result.tables.items():
                one = self.declarations.get(node) or undeclared(node)
                self.declarations[node] = replace(one, columns=table.columns, complete=table.complete)
        views = {node for node, one in self.declarations.items() if one.kind == "view"}
        blocks = with_observed_joined(distinct_blocks(bound, stated), self.units, views)
        for index, own_blocks in enumerate(blocks):
            for step in (block.step for block in own_blocks):
                self.mentioned[index].update(step.reads, step.writes, (step.container,) if step.container else ())
                for node in step.writes:
                    self.made_by(index, node, self.entries[index].path)
            for node in self.mentioned[index]:
                if node not in self.declarations:
                    self.declarations[node] = undeclared(node)
        return blocks

    def stated_blocks(self, index: int, unit: Unit) -> list[BoundStep]:
        def resolve(node: str) -> str:
            return self.resolve(index, stated_name(unit, node))

        return [resolved_block(block, unit.source.file, resolve) for block in unit.blocks]

    def add_columns(self, blocks: Iterable[BoundStep]) -> None:
        names: dict[str, dict[str, None]] = defaultdict(dict)
        for block in blocks:
            pairs = [(node, STAR) for node in block_nodes(block)]
            pairs += [(output.node, output.column) for output in block.outputs]
            pairs += [(edge.target, edge.target_column) for edge in block.edges]
            pairs += [(edge.source, edge.source_column) for edge in block.edges]
            for node, column in (*pairs, *block.row_columns):
                names[node][column] = None
        for node, columns in names.items():
            one = self.declarations.get(node) or undeclared(node)
            more = (Column(name) for name in columns if name != STAR and not one.complete)
            self.declarations[node] = replace(one, columns=merge_columns((*one.columns, *more)))

    def links(self) -> list[tuple[int, str, str, Link]]:
        """The stated edges as (unit, source, target, link). An end that nothing declares becomes a placeholder."""
        described = {
            self.resolve(index, one.name) for index, unit in enumerate(self.units) for one in unit.declarations
        }
        described |= self.paths.keys()
        links = []
        for index, unit in enumerate(self.units):
            for one in unit.links:
                source, target = self.resolve(index, one.source), self.resolve(index, one.target)
                links.append((index, source, target, one))
                self.mentioned[index].update((source, target))
                for node in (source, target):
                    if node not in described:
                        described.add(node)
                        self.add_placeholder(node, index, one)
        return links

    def add_placeholder(self, node: str, index: int, one: Link) -> None:
        placeholder = undeclared(node, from_fragment=self.units[index].source.format == "fragment")
        columns = self.declarations[node].columns if node in self.declarations else ()
        self.declarations[node] = replace(placeholder, columns=columns)
        message = f"An edge names '{node}', which no input declares. It is a placeholder until you load one that does."
        self.warnings[index].append(Diagnostic("undeclared-node", message, one.at.file or None, one.at.line or None))

    def all_warnings(self, nodes: Mapping[str, Node]) -> list[Diagnostic]:
        distinct: dict[object, Diagnostic] = {}
        for unit, own in zip(self.units, self.warnings, strict=True):
            for warning in own:
                placed = warning if warning.file else replace(warning, file=unit.source.file)
                # Producers of fragments repeat each other's warnings.
                distinct.setdefault(warning.message if warning.code == "fragment-warning" else placed, placed)
        for warning in self.rules.unused(self.inputs.checked, nodes):
            distinct.setdefault(warning, warning)
        return list(distinct.values())

    def sources(self, edges: Iterable[tuple[int, Edge]]) -> list[Source]:
        own_edges: dict[int, set[tuple[str, ...]]] = defaultdict(set)
        nodes: dict[int, set[str]] = defaultdict(set)
        warnings: dict[int, set[Diagnostic]] = defaultdict(set)
        for index, edge in edges:
            own_edges[self.wholes[index]].add(_edge_key(edge))
        for index, whole in enumerate(self.wholes):
            nodes[whole] |= self.mentioned[index]
            warnings[whole].update(self.warnings[index])
        return [
            replace(source, nodes=len(nodes[whole]), edges=len(own_edges[whole]), warnings=len(warnings[whole]))
            for whole in nodes
            if (source := self.units[whole].source).format != SCHEMA
        ]


def _cleaned(entry: Entry) -> Entry:
    unit = _scrubbed_once(encodable(entry.unit))
    return entry if unit is entry.unit else dataclasses.replace(entry, unit=unit)


def _scrubbed_once(unit: Unit) -> Unit:
    """A packed Unit was scrubbed on its way to the cache."""
    if not isinstance(unit.plan, PackedPlan):
        return scrubbed(unit).unit
    return replace(unit, parts=tuple(map(_scrubbed_once, unit.parts))) if unit.parts else unit


def _wanted(entries: Sequence[Entry]) -> list[Entry]:
    """Files, then `schema=`. A CSV outside a dbt project counts only if a `ref` names it and nothing else makes it."""
    files = [entry for entry in entries if entry.unit.source.format != "csv"]
    if len(files) < len(entries):
        units = (unit for one in files for unit in (one.unit, *one.unit.parts))
        refs = {op.table.id for unit in units for op in outline(unit).scans.values() if op.table.exact}
        refs -= {declaration.name.id for one in files for declaration in one.unit.declarations if declaration.declares}
        files = [
            entry
            for entry in entries
            if entry.unit.source.format != "csv" or any(one.name.id in refs for one in entry.unit.declarations)
        ]
    return sorted(files, key=lambda entry: entry.unit.source.format == SCHEMA)


def _edge_key(edge: Edge) -> tuple[str, ...]:
    return edge.source, edge.target, edge.kind, edge.evidence
