"""Divide nodes by what their project calls them: domains and groups, else folders, schemas and shared prefixes."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import takewhile
from typing import Final, NamedTuple

from lineage_widget.diagram.local import LocalPaths
from lineage_widget.model.graph import Graph
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.partial_text import PLACEHOLDER_PATTERN
from lineage_widget.model.records import Node

Names = tuple[str, ...]

#: A folder or schema of these words alone names a layer or a kind of file, and so no part.
_NO_SUBJECT: Final = frozenset(
    re.findall(
        r"\w+",
        """bronze brz silver slv gold gld raw landing source sources src staging stg stage base intermediate int
        cleansed cleaned conformed curated final mart marts datamart datamarts presentation fct fact facts dim
        dimensions rpt agg vw v tbl data layer model models seed seeds snapshots sql table tables view views query
        queries stored procedure procedures functions script scripts notebook notebooks definition resources
        transformations dbo public default main""",
    )
)
_WORD: Final = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+(?![a-z])\d*")
#: What an export puts after an item's name, as in `Sales.SemanticModel`.
_ITEM_TYPE: Final = re.compile(r"(?<=.)\.[A-Z][A-Za-z]+$")
_UNKNOWN: Final = re.compile(rf"{PLACEHOLDER_PATTERN}|^local-[0-9a-f]{{8}}$")
_QUALIFIED: Final = ("table", "view", "model-object", "dimension")


class Clues(NamedTuple):
    """What may name a node's parts, each from the outermost in."""

    stated: Names
    folders: Names
    schemas: Names
    words: Names


#: How many nodes must share a clue of each kind to make a part.
_LEAST: Final = (1, 2, 2, 3)


def clues_of(graph: Graph) -> dict[str, Clues]:
    hide = LocalPaths(graph.nodes).text

    @cache
    def subjects(path: str, separator: str) -> Names:
        names = (_ITEM_TYPE.sub("", name) for name in hide(path).split(separator))
        return tuple(name for name in names if _has_subject(name))

    def clues(node: Node) -> Clues:
        stated = tuple(name for name in (node.domain, node.properties.get("group")) if name and isinstance(name, str))
        qualifier = node.id.partition(":")[2] or node.id
        schemas = subjects(qualifier.rpartition(".")[0], ".") if node.kind in _QUALIFIED else ()
        # An outside table or file that nothing else places belongs with the code that uses it.
        file = node.file or (None if schemas else _file_using(graph, node.id)) or ""
        name = "" if node.kind == "file" else node.name  # A file may be named for a person's folder.
        words = filter(_has_subject, _WORD.findall(name)[:-1])
        return Clues(stated, subjects(file[: file.rfind("/") + 1], "/"), schemas, tuple(words))

    return {node.id: clues(node) for node in graph.nodes.values()}


def holds_own_layers(graph: Graph, nodes: Sequence[str], clues: Mapping[str, Clues]) -> bool:
    """Whether the project is laid out as `sales/staging/` more than as `staging/sales/`."""
    common = len(_shared([clues[node].folders for node in nodes if clues[node].folders]))
    files = ((graph.nodes[node].file or "").split("/") for node in nodes if clues[node].folders[common:])
    return sum(len(path) > 1 and not _has_subject(path[-2]) for path in files) > len(nodes) / 2


def divide(nodes: Sequence[str], clues: Mapping[str, Clues]) -> tuple[dict[str, list[str]], list[str]]:
    """The named parts, and the nodes in none. Each kind of clue takes those that the kinds before it left."""
    parts: dict[str, tuple[str, list[str]]] = {}
    rest = list(nodes)
    for kind, least in enumerate(_LEAST):
        paths = {node: clues[node][kind] for node in rest if clues[node][kind]}
        # A name that all share tells none apart. A domain that only some have does.
        skipped = len(_shared(list(paths.values()))) if kind or len(paths) == len(nodes) else 0
        groups = group_by_key((path[skipped].lower(), node) for node, path in paths.items() if path[skipped:])
        taken: set[str] = set()
        for members in groups.values():
            if least <= len(members) < len(nodes):
                shared = _shared([paths[node] for node in members])[skipped:]
                name = "_".join(shared) if kind == Clues._fields.index("words") else shared[0]
                own = parts.setdefault(name.lower(), (name, []))[1]
                if len(own) + len(members) < len(nodes):
                    own += members
                    taken.update(members)
        rest = [node for node in rest if node not in taken]
    return dict(parts.values()), rest


def _shared(paths: Sequence[Names]) -> Names:
    levels = takewhile(lambda names: len(set(map(str.lower, names))) == 1, zip(*paths, strict=False))
    return tuple(names[0] for names in levels)


@lru_cache(maxsize=4096)
def _has_subject(name: str) -> bool:
    words = (word.lower() for word in _WORD.findall(name))
    return not _UNKNOWN.search(name) and any(word not in _NO_SUBJECT and not word.isdigit() for word in words)


def _file_using(graph: Graph, node: str) -> str | None:
    files = (bound.step.file for bound in graph.steps_using(node))
    users = (graph.nodes[edge.target].file for edge in graph.edges_from(node))
    return min(filter(None, (*files, *users)), default=None)
