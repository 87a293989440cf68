"""The keyword arguments that `show` and `save` share, checked once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Integral
from typing import Any, Final, Literal, get_args

from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import LAYERS, Direction, Node, NodeKind
from lineage_widget.queries.lookup import closest, find_job
from lineage_widget.queries.trace import check_depth

ViewKind = Literal["graph", "sankey"]
Theme = Literal["auto", "light", "dark"]
Filter = str | Iterable[str] | None

FILTERS: Final = ("layers", "domains", "kinds", "tags", "jobs")
MIN_HEIGHT: Final = 240
_WIDTHS: Final = range(320, 10_001)
_LISTED: Final = 20


@dataclass(frozen=True)
class ViewOptions:
    """How to look at a graph. An empty filter lets everything through."""

    direction: Direction = "both"
    depth: int | None = None
    view: ViewKind = "graph"
    theme: Theme = "auto"
    layers: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    jobs: tuple[str, ...] = ()
    #: The tag whose data is marked wherever it goes.
    color_by: str | None = None

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "ViewOptions":
        """The options among a user's arguments, checked. A filter may be one name or several."""
        given = {name: arguments.get(name, default) for name, default in asdict(cls()).items()}
        for name, choices in (("direction", Direction), ("view", ViewKind), ("theme", Theme)):
            given[name] = choose(name, given[name], get_args(choices))
        given |= {name: _names(name, given[name]) for name in FILTERS}
        given["layers"] = tuple(choose("layer", name, LAYERS) for name in given["layers"])
        given["kinds"] = tuple(choose("kind", name, get_args(NodeKind)) for name in given["kinds"])
        check_depth(depth := _plain_number(given["depth"]))
        given["depth"] = depth
        return cls(**given)

    @property
    def filters(self) -> dict[str, tuple[str, ...]]:
        """The filters that are set."""
        return {name: getattr(self, name) for name in FILTERS if getattr(self, name)}

    def within(self, graph: Graph) -> "ViewOptions":
        """The options with domains, tags and jobs spelt as the graph spells them. An unknown one raises."""
        nodes = graph.nodes.values()
        domains = sorted({node.domain for node in nodes if node.domain}) if self.domains else []
        tags = sorted({tag for node in nodes for tag in tags_of(node)}) if self.tags or self.color_by else []
        return replace(
            self,
            domains=tuple(choose("domain", name, domains) for name in self.domains),
            tags=tuple(choose("tag", name, tags) for name in self.tags),
            jobs=tuple(find_job(graph, name) for name in self.jobs),
            color_by=choose("tag", self.color_by, tags) if self.color_by else None,
        )


def choose(what: str, value: object, choices: Sequence[str]) -> str:
    """The choice that the value names in any letter case."""
    if isinstance(value, str) and (fitting := [choice for choice in choices if choice.lower() == value.lower()]):
        return value if value in fitting else fitting[0]
    if not choices:
        raise LineageError(f"No {what} {value!r}: this graph has no {what}s.")
    if len(choices) > _LISTED:
        near = closest(str(value), choices) or choices[:5]
        raise LineageError(f"No {what} {value!r}. Closest of {len(choices):,}: {', '.join(near)}.")
    raise LineageError(f"No {what} {value!r}. Choose from: {', '.join(choices)}.")


def _plain_number(value: Any) -> Any:
    """A whole number of numpy's as Python's own."""
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


def check_height(height: object) -> int | None:
    height = _plain_number(height)
    if height is None or (isinstance(height, int) and height >= MIN_HEIGHT):
        return height
    raise LineageError(f"height must be a number of pixels from {MIN_HEIGHT} up, or None, not {height!r}.")


def check_width(width: object) -> int | None:
    width = _plain_number(width)
    if width is None or (isinstance(width, int) and width in _WIDTHS):
        return width
    raise LineageError(f"width must be a number of pixels from {_WIDTHS[0]} to {_WIDTHS[-1]:,}, not {width!r}.")


def _names(what: str, value: Filter) -> tuple[str, ...]:
    if value is None:
        return ()
    names = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(isinstance(name, str) for name in names):
        raise LineageError(f"{what} takes a name or a list of names, not {value!r}.")
    return tuple(sorted(names) if isinstance(value, set | frozenset) else dict.fromkeys(names))


def tags_of(node: Node) -> list[str]:
    return [*node.tags, *(tag for column in node.columns for tag in column.tags)]
