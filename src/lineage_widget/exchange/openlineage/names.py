"""The node that each dataset is. A path and a table that a symlink joins are one node, under the table's name."""

import re
from collections import defaultdict
from collections.abc import Iterable

from lineage_widget.exchange.extension import PRODUCER, NodeFacts
from lineage_widget.exchange.openlineage.records import Dataset, Pair
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import table_id

_STORAGE = re.compile(
    r"(file|dbfs|s3[an]?|gs|gcs|abfss?|wasbs?|adl|hdfs|oss|s?ftp|https?|box|filenet|mssharepoint)(:|$)", re.IGNORECASE
)


class Names:
    """Tables of one name in different namespaces stay apart, each with its namespace in front."""

    def __init__(self, datasets: Iterable[Dataset], mentioned: Iterable[Pair]) -> None:
        self._same: dict[Pair, Pair] = {}
        self._is_table: dict[Pair, bool] = {}
        self._ours: dict[Pair, str] = {}
        #: The nodes of a file that we wrote, by id.
        self.ours: dict[str, NodeFacts] = {}
        own: set[Pair] = set()
        for dataset in datasets:
            pair, facets = _normal_pair(dataset.pair), dataset.facets
            own.add(pair)
            self._is_table.setdefault(pair, not _is_path(pair))
            if facets and facets.ours and facets.ours.node:
                self._ours[pair] = facets.ours.node.id
                self.ours[facets.ours.node.id] = facets.ours.node
            for link in (facets and facets.symlinks and facets.symlinks.identifiers) or ():
                other = _normal_pair(link.pair)
                # Spark gives a table the warehouse folder for its namespace.
                is_named = (link.type or "").upper() == "TABLE" and not other[1].startswith("/")
                self._is_table[other] = is_named or self._is_table.get(other, not _is_path(other))
                if (root := self._root(pair)) != (other_root := self._root(other)):
                    self._same[other_root] = root
        for pair in map(_normal_pair, mentioned):
            self._is_table.setdefault(pair, not _is_path(pair))
        groups: dict[Pair, list[Pair]] = defaultdict(list)
        for pair in sorted(self._is_table, key=lambda pair: (not self._is_table[pair], pair not in own, pair)):
            groups[self._root(pair)].append(pair)
        namesakes: dict[str, list[list[Pair]]] = defaultdict(list)
        for group in groups.values():
            namesakes[self._bare_id(group[0])].append(group)
        self._ids: dict[Pair, str] = {}
        #: The other ids of each node, and the ids that namesakes got.
        self.same_as: dict[str, tuple[str, ...]] = {}
        self.namesakes: dict[str, list[str]] = {}
        #: The namespace that each node's name belongs to.
        self._namespaces: dict[str, str] = {}
        for name, rivals in namesakes.items():
            clash = sum(self._is_table[group[0]] and group[0] not in self._ours for group in rivals) > 1
            for group in rivals:
                node = f"{_word(group[0][0])}.{name}" if clash and group[0] not in self._ours else name
                self._ids.update(dict.fromkeys(group, node))
                self._namespaces[node] = group[0][0]
                others = {self._bare_id(pair) for pair in group} - {name}
                self.same_as[node] = tuple(sorted(other for other in others if other not in namesakes))
            if clash:
                self.namesakes[name] = sorted(self._ids[group[0]] for group in rivals)

    def __call__(self, pair: Pair) -> str:
        return self._ids[_normal_pair(pair)]

    def namespace(self, pair: Pair) -> str:
        """That of the table, for a path that a symlink joins to one."""
        return self._namespaces[self(pair)] if _is_path(pair) else without_secrets(pair[0])

    def _bare_id(self, pair: Pair) -> str:
        namespace, name = pair
        if pair in self._ours:
            return self._ours[pair]
        if self._is_table[pair]:
            return table_id(_dotted_name(namespace, name))
        if "://" in name or namespace in ("file", "file:", ""):
            return file_id(name.removeprefix("file:"))
        base = namespace if ":" in namespace else namespace + ":"
        return file_id(f"{base.removeprefix('file://').removeprefix('file:')}/{name.lstrip('/')}")

    def _root(self, pair: Pair) -> Pair:
        while pair in self._same:
            self._same[pair] = self._same.get(self._same[pair], self._same[pair])
            pair = self._same[pair]
        return pair


def without_secrets(namespace: str) -> str:
    return file_id(namespace).removeprefix("file:") if "://" in namespace else namespace


def _dotted_name(namespace: str, name: str) -> str:
    """The few stores whose names are not written with dots."""
    if namespace.startswith(("arn:aws:glue", "azurekusto:", "azurecosmos:")):
        return re.sub(r"^(?:table|colls)/(?=.)", "", name).replace("/", ".")
    return name.replace(":", ".") if namespace == "pubsub" else name


def _normal_pair(pair: Pair) -> Pair:
    namespace = without_secrets(pair[0])
    if _is_path(pair) or namespace == PRODUCER:
        return namespace, pair[1]
    return namespace.lower(), table_id(pair[1])


def _is_path(pair: Pair) -> bool:
    return bool(_STORAGE.match(pair[0])) or pair[1].startswith("/") or "://" in pair[1]


def _word(namespace: str) -> str:
    return re.sub(r"\W+", "_", namespace).strip("_").lower()
