"""What a user asks to change in a graph, from `Lineage.edit` or under `edits` in `lineage.yml`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Final, NoReturn

from msgspec import Struct

from lineage_widget.model.records import LAYERS

EDIT_KEYS: Final = ("add", "remove", "hide", "groups", "nodes")
_TEXTS: Final = ("label", "description", "layer", "domain", "owner")
#: The way to a value in `lineage.yml`, such as `("edits", "hide", 0)`.
Keys = tuple[str | int, ...]


class Pair(Struct, frozen=True):
    """The ends of an edge: two nodes, or two columns."""

    source: str
    target: str
    line: int | None = None


class Pick(Struct, frozen=True):
    """A node's name, or a pattern."""

    name: str
    line: int | None = None


class Change(Struct, frozen=True):
    """New values for a node, such as its label."""

    name: str
    values: dict[str, Any]
    line: int | None = None


class Edits(Struct, frozen=True):
    """The changes of one file or call. They take effect in the order of these fields."""

    remove: tuple[Pair, ...] = ()
    add: tuple[Pair, ...] = ()
    hide: tuple[Pick, ...] = ()
    groups: dict[str, tuple[Pick, ...]] = {}
    nodes: tuple[Change, ...] = ()
    file: str = "<edit>"


def checked_edits(
    given: Mapping[str, Any], fail: Callable[[Keys, str], NoReturn], lines: Mapping[Keys, int], file: str
) -> Edits:
    """Build Edits from plain values. `fail` is told where one has the wrong shape, by the same keys as `lines` has."""

    def as_list(value: object, keys: Keys, example: str) -> list[Any]:
        if isinstance(value, Mapping) or not isinstance(value, Iterable | None):
            fail(keys, f"'{keys[-1]}' takes a list, such as {example}.")
        items = [value] if isinstance(value, str) else [] if value is None else list(value)
        return sorted(items, key=str) if isinstance(value, set | frozenset) else items

    def as_mapping(value: object, keys: Keys, example: str) -> dict[str, Any]:
        if not isinstance(value, Mapping | None):
            fail(keys, f"'{keys[-1]}' takes a mapping, such as {example}.")
        return {str(key): item for key, item in (value or {}).items()}

    def pairs(key: str) -> tuple[Pair, ...]:
        found = []
        for index, item in enumerate(as_list(given.get(key), ("edits", key), "[[orders, sales]]")):
            keys = ("edits", key, index)
            if isinstance(item, Mapping) and len(item) == 2:
                item = [item.get("from", item.get("source")), item.get("to", item.get("target"))]
            if not isinstance(item, list | tuple) or len(item) != 2 or not all(map(is_name, item)):
                fail(keys, f"'{key}' takes a list of (source, target) pairs, and {item!r} is no such pair.")
            found.append(Pair(item[0], item[1], lines.get(keys)))
        return tuple(found)

    def picks(value: object, keys: Keys) -> tuple[Pick, ...]:
        names = as_list(value, keys, "[stg_orders, stg_customers]")
        if not all(map(is_name, names)):
            fail(keys, f"'{keys[-1]}' takes a list of names, not {value!r}.")
        return tuple(Pick(name, lines.get((*keys, at), lines.get(keys))) for at, name in enumerate(names))

    def change(name: str, value: object) -> Change:
        keys = ("edits", "nodes", name)
        values = as_mapping(value, keys, "{label: Orders}")
        for key, item in values.items():
            if key == "tags":
                values[key] = tuple(pick.name for pick in picks(item, (*keys, key)))
            elif key not in _TEXTS:
                fail(keys, f"'{name}' has no '{key}' to set. Choose from {', '.join(_TEXTS)}, tags.")
            elif key == "layer" and item not in LAYERS:
                fail(keys, f"{item!r} is no layer. Choose from {', '.join(LAYERS)}.")
            elif not is_name(item) and (item is not None or key == "label"):
                fail(keys, f"the {key} of '{name}' must be text, not {item!r}.")
        return Change(name, values, lines.get(keys))

    groups = as_mapping(given.get("groups"), ("edits", "groups"), "{Staging: [stg_orders, stg_customers]}")
    if not all(map(is_name, groups)):
        fail(("edits", "groups"), "a group needs a name.")
    nodes = as_mapping(given.get("nodes"), ("edits", "nodes"), "{orders: {label: Orders}}")
    remove, add, hide = pairs("remove"), pairs("add"), picks(given.get("hide"), ("edits", "hide"))
    members = {name: picks(value, ("edits", "groups", name)) for name, value in groups.items()}
    return Edits(remove, add, hide, members, tuple(change(name, value) for name, value in nodes.items()), file)


def is_name(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())
