"""From Inputs to the Graph, in four stages that know no format: combine, resolve, bind and assemble."""

from collections.abc import Iterable

from lineage_widget.link.assemble import assemble
from lineage_widget.link.bind import bind
from lineage_widget.link.combine import combine
from lineage_widget.link.edits.rounds import edit_rounds
from lineage_widget.link.inputs import Inputs
from lineage_widget.link.resolve import Resolver
from lineage_widget.link.rules import Rules
from lineage_widget.model.graph import Graph
from lineage_widget.plan.combine import Combine
from lineage_widget.runtime.garbage_collection import rare_collections


def link(inputs: Inputs, hooks: Iterable[Combine]) -> Graph:
    """Nodes are sorted by id and steps by file, so that the order of inputs only decides who wins a conflict."""
    with rare_collections():
        rules = Rules(inputs.configs, inputs.scopes)
        units, contributions = combine(inputs, hooks)
        declarations = bind(contributions, Resolver(units), inputs, rules.members)
        graph = assemble(contributions, declarations, inputs, rules).indexed()
        edits = edit_rounds(inputs, rules)
        del units, contributions, declarations  # The collector then has less to go over.
    if edits:
        from lineage_widget.link.edits.apply import with_edits

        graph = with_edits(graph, edits)
    return graph
