import json

import pytest

import lineage_widget as lw


class Loaded:
    """A Lineage, with its answers as plain sets."""

    def __init__(self, lineage):
        self.lineage = lineage
        self.nodes = {node.id: node for node in lineage.nodes()}
        self.edges = {f"{edge.source} > {edge.target}" for edge in lineage.edges()}
        self.codes = sorted(warning.code for warning in lineage.warnings())

    def into(self, node):
        """Each column edge into a node, as often as it occurs."""
        edges = (edge for edge in self.lineage.column_edges() if edge.target == node)
        return sorted(f"{edge.source}.{edge.source_column} > {edge.target_column}" for edge in edges)


@pytest.fixture
def project(tmp_path):
    """Write files into a project named `shop`, and load it or some paths in it."""

    def load(files, *paths, settings="", cache=False, **options):
        files = {"dbt_project.yml": f"name: shop\nprofile: shop\n{settings}", **files}
        for path, content in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(content if isinstance(content, str) else json.dumps(content))
        return Loaded(lw.load(*(tmp_path / path for path in paths or ["."]), cache=cache, **options))

    return load
