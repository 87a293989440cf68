"""The terms of `lineage.yml`: a node for each, and a `defines` edge to whatever its patterns fit."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from lineage_widget.inputs.config import Config, Term
from lineage_widget.link.inputs import Entry, Inputs, Scope, nearest_first
from lineage_widget.link.merge import unite_tags
from lineage_widget.link.rules import Rules
from lineage_widget.model.names import Name
from lineage_widget.model.records import Edge, Node, Source, place
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.unit import Declaration, Unit


def term_configs(inputs: Inputs) -> list[tuple[Config, Scope | None]]:
    """The configs that have terms. The first to describe a term wins, so the nearest come first."""
    inner = [(scope.config, scope) for scope in nearest_first(inputs.scopes) if scope.config.terms]
    return [*inner, *((config, None) for config in inputs.configs if config.terms)]


def term_entries(inputs: Inputs) -> Iterator[Entry]:
    for config, scope in term_configs(inputs):
        unit = Unit(Source(config.file, "terms"), tuple(map(_declaration, config.terms)), role="config")
        yield Entry(unit, scope.location if scope else config.file, scope=scope)


def defining_edges(nodes: dict[str, Node], rules: Rules, config: Config, scope: Scope | None) -> Iterator[Edge]:
    """The edges of one config's terms. A column that a term defines gets the term's id in its `terms` property."""
    ids = {node.lower(): node for node in nodes if node.startswith("term:")}
    terms = {term.name: ids[key] for term in config.terms if (key := f"term:{term.name}".lower()) in ids}
    lines = {term.name: term.line for term in config.terms}
    patterns, own_nodes = rules.terms.by_scope[scope], rules.members.of(scope) if scope else nodes
    for node in [node for node in nodes.values() if node.kind != "term" and node.id in own_nodes] if terms else ():
        whole = [name for name in rules.terms.of_scope(scope, node.id) if name in terms]
        narrow: dict[str, list[str]] = defaultdict(list)
        columns = []
        for column, fits in zip(node.columns, patterns.of_columns(node.id, node.columns), strict=True):
            names = [name for name in unite_tags(fits) if name in terms and name not in whole]
            for name in names:
                narrow[name].append(column.name)
            own = list(dict.fromkeys([*column.properties.get("terms", ()), *(terms[name] for name in names)]))
            columns.append(replace(column, properties={**column.properties, "terms": own}) if names else column)
        if narrow:
            nodes[node.id] = replace(node, columns=tuple(columns))
        for name in dict.fromkeys([*whole, *narrow]):
            evidence = place(config.file, lines[name]) + (f": {', '.join(narrow[name])}" if name in narrow else "")
            yield Edge(terms[name], node.id, "defines", evidence)


def _declaration(term: Term) -> Declaration:
    properties = {"status": term.status, "synonyms": list(term.synonyms)}
    return Declaration(
        Name(f"term:{term.name}", exact=True),
        "term",
        label=term.name,
        domain=term.domain,
        owner=term.owner,
        description=term.description,
        properties={key: value for key, value in properties.items() if value},
        at=SourceSpan(term.line or 0),
    )
