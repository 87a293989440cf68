"""The cards and links of a whole graph: the map of its parts, or a small one's tables."""

from collections import Counter

from lineage_widget.diagram.gaps import gaps_by_node
from lineage_widget.diagram.parts import is_label, parts_of
from lineage_widget.export.export import Export
from lineage_widget.export.figure.cards import Card, Content, Line, Link, cut_lines, node_lines, tag_lines
from lineage_widget.export.figure.ranks import shortcuts
from lineage_widget.export.figure.text import NAME, PLAIN, WARNING
from lineage_widget.model.groups import group_by_key
from lineage_widget.queries.cuts import node_cut
from lineage_widget.queries.route import guessed_names
from lineage_widget.queries.rows import count_phrase
from lineage_widget.queries.story import nodes_phrase


def overview(export: Export, project: str) -> Content:
    graph, parts = export.graph, parts_of(export.graph)
    shown = [node for node in graph.nodes if not is_label(graph, node)]
    groups = group_by_key((node if (top := parts.top_of(node)) is None else top, node) for node in shown)
    content = Content(f"Lineage of {project}" if project else "Lineage")
    card_of: dict[str, Card] = {}
    for key, nodes in groups.items():
        if isinstance(key, str):
            lines, layer = node_lines(graph.nodes[key]), graph.nodes[key].layer
        else:
            part = parts.all[key]
            lines, layer = [Line(part.name, NAME, True), Line(part.about, PLAIN, True)], part.layer
        gaps = len({gap for node in nodes for gap in gaps_by_node(graph).get(node, ())})
        lines += [*cut_lines(node_cut(graph, node) for node in nodes), *tag_lines(export, nodes)]
        lines += [Line(count_phrase(gaps, "gap"), WARNING)] * bool(gaps)
        content.cards.append(Card(lines, layer, is_pile=not isinstance(key, str)))
        card_of |= dict.fromkeys(nodes, content.cards[-1])
    pairs = dict.fromkeys((edge.source, edge.target) for edge in graph.edges if not graph.is_relationship(edge))
    counts = Counter((card_of[source], card_of[target]) for source, target in pairs)
    guesses = Counter((card_of[source], card_of[target]) for source, target in guessed_names(graph))
    content.links = [Link(*ends, count, guesses[ends] == count) for ends, count in counts.items() if len(set(ends)) > 1]
    if not shown:
        content.notes.append("Nothing to show.")
    elif any(link.source.is_pile or link.target.is_pile for link in content.links):
        content.notes.append(f"{nodes_phrase(graph, shown)} in {count_phrase(len(groups), 'part')}.")
        if export.options.view == "graph" and (implied := shortcuts(content.links)):
            content.links = [link for link in content.links if link not in implied]
            content.notes.append(
                f"Not drawn: {count_phrase(len(implied), 'link')} between parts that are also joined by way of others."
            )
    return content
