"""Link Inputs, with the `combine` hooks of the registered formats."""

from lineage_widget.link.inputs import Inputs
from lineage_widget.link.linker import link
from lineage_widget.model.graph import Graph
from lineage_widget.readers import registry


def link_inputs(inputs: Inputs) -> Graph:
    return link(inputs, [row.run for row in registry.COMBINERS])
