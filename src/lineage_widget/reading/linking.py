"""Link Inputs, with the hooks of the formats that they were read from."""

from lineage_widget.link.inputs import Inputs
from lineage_widget.link.linker import link
from lineage_widget.model.graph import Graph


def linked(inputs: Inputs) -> Graph:
    return link(inputs)
