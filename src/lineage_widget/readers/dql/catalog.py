"""All that a DQL file may refer to, under every name that it goes by. Namesakes get their folder in front."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from posixpath import basename, commonprefix, dirname, join
from typing import NamedTuple

from lineage_widget.inputs.documents import strings
from lineage_widget.plan.unit import Declaration, Unit
from lineage_widget.readers.dql.names import DOMAIN, FORMATS, MANIFEST_FORMAT, MODEL, OWN_KINDS, REF, kind_of

_MEMBERS = ("metric", "dimension")
#: Looking for a close name takes a pass over all names, so only the first warnings get one.
_SUGGESTIONS = 20


class _Node(NamedTuple):
    id: str
    #: The real path of the file that declares it.
    location: str


class Catalog:
    """Units are known by their position, and `locations` has each one's real path."""

    def __init__(self, units: Sequence[Unit], locations: Sequence[str]) -> None:
        self._units = units
        self._locations = locations
        #: By kind, and by lower-cased name, other name or file name.
        self._names: dict[tuple[str, str], list[_Node]] = defaultdict(list)
        self._other_names: dict[tuple[str, str], list[_Node]] = defaultdict(list)
        self._files: dict[tuple[str, str], list[_Node]] = defaultdict(list)
        self._suggested = 0
        #: The final id of each Unit's own declarations, by their lower-cased id.
        self.ids: dict[tuple[int, str], str] = {}
        #: The lower-cased ids that each manifest repeats from source files that are loaded too.
        self.repeated: dict[int, set[str]] = defaultdict(set)
        own: dict[str, list[tuple[int, Declaration]]] = defaultdict(list)
        for index, unit in enumerate(units):
            for declaration in unit.declarations:
                if not declaration.declares or kind_of(declaration.name) == DOMAIN:
                    continue
                if unit.source.format in FORMATS and declaration.kind in OWN_KINDS:
                    own[declaration.name.id.lower()].append((index, declaration))
                else:
                    self._add_foreign(index, declaration)
        for key, namesakes in own.items():
            self._add_namesakes([pair for pair in namesakes if not self._is_repeated(pair[0], key, namesakes)])

    def nearest(self, index: int, kind: str, name: str, path: str, but: str = "") -> list[str]:
        """The ids that a reference may mean: of the best matches, those in the folder nearest to its own."""
        here = self._locations[index]
        for candidates in self._candidates(kind, name.lower(), path.lower()):
            if scores := [(commonprefix([here, at]).count("/"), node) for node, at in candidates if node != but]:
                best = max(scores)[0]
                return sorted({node for score, node in scores if score == best})
        return []

    def suggestion(self, kind: str, name: str) -> str:
        self._suggested += 1
        names = (label for own_kind, label in self._names if own_kind == kind)
        close = self._suggested <= _SUGGESTIONS and get_close_matches(name.lower(), names, 1, 0.75)
        return f" Did you mean '{self._names[kind, close[0]][0].id}'?" if close else ""

    def _candidates(self, kind: str, name: str, path: str) -> Iterator[list[_Node]]:
        if path and kind:
            files = self._files.get((kind, basename(path)), [])
            inside = [entry for entry in files if entry.location.lower().endswith(f"/{path}")]
            yield [entry for entry in inside if entry in self._names.get((kind, name), ())] or inside
        if not kind and ("table", name) in self._names:
            return
        for entry in {REF: (MODEL, "block"), "": (MODEL, "source")}.get(kind, (kind,)):
            yield self._names.get((entry, name), [])
            yield self._other_names.get((entry, name), [])
        if kind in _MEMBERS:
            # `orders.status` may be a plain `status`, but never `customers.status`. `order__status` names an entity.
            yield self._names.get((kind, name.rpartition(".")[2]), [])
            yield self._other_names.get((kind, name.rpartition("__")[2]), [])
        if kind == "dashboard":  # A manifest puts the app's id in front.
            yield self._other_names.get((kind, name.rpartition("/")[2]), [])

    def _add(self, known: _Node, declaration: Declaration) -> None:
        name = declaration.name.id.partition(":")[2]
        others = strings(declaration.properties, "id", "qualifiedId")
        if declaration.kind in _MEMBERS:
            short = name.rpartition(".")[2]
            others += [short, *(f"{owner}.{short}" for owner in strings(declaration.properties, "table", "cube"))]
        self._names[declaration.kind, name.lower()].append(known)
        for other in {other.lower() for other in others if other}:
            self._other_names[declaration.kind, other].append(known)

    def _add_foreign(self, index: int, declaration: Declaration) -> None:
        known = _Node(declaration.name.id, self._locations[index])
        if declaration.kind in OWN_KINDS:
            self._add(known, declaration)
        elif declaration.kind in ("table", "view") and self._units[index].source.format.startswith("dbt"):
            kind = "source" if declaration.layer == "source" else MODEL
            for name in {name.lower() for name in (declaration.label, *declaration.same_as) if name}:
                self._names[kind, name].append(known)
            self._other_names[kind, declaration.name.id.rpartition(".")[2]].append(known)
        elif declaration.kind in ("table", "view"):
            self._names["table", declaration.name.id].append(known)

    def _is_repeated(self, index: int, key: str, namesakes: Sequence[tuple[int, Declaration]]) -> bool:
        sources = (self._locations[at] for at, _ in namesakes if self._units[at].source.format != MANIFEST_FORMAT)
        root = dirname(self._locations[index])
        if self._units[index].source.format == MANIFEST_FORMAT and any(path.startswith(f"{root}/") for path in sources):
            self.repeated[index].add(key)
        return key in self.repeated[index]

    def _add_namesakes(self, namesakes: Sequence[tuple[int, Declaration]]) -> None:
        files = [self._units[index].source.file for index, _ in namesakes]
        folders = Counter(map(dirname, files))
        for (index, declaration), file in zip(namesakes, files, strict=True):
            name, folder = declaration.name.id.partition(":")[2], dirname(file)
            location = self._locations[index]
            if len(namesakes) > 1:
                name = join(file if folders[folder] > 1 else folder, name)
            if declaration.at.file:
                location = join(dirname(location), declaration.at.file)
            known = _Node(f"{declaration.kind}:{name}", location)
            self.ids[index, declaration.name.id.lower()] = known.id
            self._add(known, declaration)
            self._files[declaration.kind, basename(location).lower()].append(known)
