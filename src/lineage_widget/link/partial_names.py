"""What a name with an unknown part means: a table of its own file or caller, or by a guess the only one that fits."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import DottedName, is_table
from lineage_widget.model.partial_text import PartialText, is_partial, placeholder
from lineage_widget.model.traversal import breadth_first
from lineage_widget.plan.completion import DEFAULT_SCHEMAS

#: Between a placeholder's name and the file that it belongs to.
OWNER_MARK = "@"
_LETTER = re.compile(r"[^\W\d_]")
_LAYERS = frozenset({"bronze", "silver", "gold"})
#: A folder or file that is named so is one delivery of the data that the folder above it names.
_DELIVERY = re.compile(r"date|day|month|year|hour|now|time|\bts\b|run|batch|partition|guid|file", re.IGNORECASE)
#: A placeholder of these words alone says nothing of which table it is.
_PLAIN_WORDS = frozenset(
    """table tbl tab t name names full qualified fq fqn path file filename folder dir directory location uri url source
    src target tgt trg destination dest dst sink input output in out value item row key schema database db catalog view
    dataset entity object obj data temp tmp base root v p args config cfg param""".split()  # noqa: SIM905
)


class Use(NamedTuple):
    """One Unit's use of a node."""

    key: str
    unit: int
    is_written: bool
    #: It defines the table, as DDL does.
    is_declared: bool


class Guess(NamedTuple):
    key: str
    reason: str
    #: The param, and the value of it, that would confirm it.
    param: tuple[str, str] | None = None


@lru_cache(4096)
def _parts(key: str) -> tuple[str, ...]:
    """From its own name outward."""
    return tuple(reversed(DottedName.parse(key) if is_table(key) else re.findall(r"[^/]+", key.partition(":")[2])))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text))


def _own_name(key: str) -> str:
    """Of a file, without its suffix and the folders of single deliveries."""
    parts = _parts(key) or ("",)
    if is_table(key):
        return parts[0]
    kept = (
        part for part in parts[:-1] if not (is_partial(part) and all(map(_DELIVERY.search, PartialText(part).names)))
    )
    return re.sub(r"\.\w+$", "", next(kept, parts[-1]))


def is_nameless(key: str) -> bool:
    """Whether nothing is known of the table's or file's own name.

    >>> is_nameless("bronze.${table}"), is_nameless("${catalog}.silver.orders"), is_nameless("file:orders/${day}")
    (True, False, False)
    """
    name = _own_name(key) if is_partial(key) and (is_table(key) or key.startswith("file:")) else ""
    return bool(PartialText(name).names) and not _LETTER.search("".join(PartialText(name).known))


def without_owner(node: str) -> str:
    return PartialText(node).filled(lambda label: placeholder(label.partition(OWNER_MARK)[0]))


def owned_keys(
    uses: Iterable[Use], files: Sequence[str], callers: Mapping[int, Collection[int]], spelt: Callable[[str], str]
) -> dict[tuple[int, str], str]:
    """Where unrelated files use one nameless key, the id that each Unit has for it: `${destination@load_a}`.

    A caller hands its own placeholders on, so it shares them with what it runs. `files` has each Unit's.
    """
    owned: dict[tuple[int, str], str] = {}
    for key, own in group_by_key((use.key, use) for use in uses if is_nameless(use.key)).items():
        name = _own_name(key)
        is_handed_down = any("." in label for label in PartialText(name).names)  # The output of an activity.
        groups: list[tuple[set[str], list[int]]] = []
        for unit in sorted({use.unit for use in own}, key=files.__getitem__):
            above = breadth_first([unit], lambda at: callers.get(at, ())) if is_handed_down else callers.get(unit, ())
            family = {files[at] for at in (unit, *above)}
            related = [group for group in groups if group[0] & family]
            groups = [group for group in groups if group not in related]
            groups.append(
                (family.union(*(group[0] for group in related)), [*(at for group in related for at in group[1]), unit])
            )
        for owner, (_, units) in zip(_short_names([files[group[1][0]] for group in groups]), groups, strict=True):
            end = key.index("}", key.rindex(name))
            owned |= {
                (unit, key): f"{spelt(key)[:end]}{OWNER_MARK}{owner}{spelt(key)[end:]}" for unit in units if groups[1:]
            }
    return owned


def _short_names(paths: Sequence[str]) -> list[str]:
    """Each file's stem where those differ, or else its folder's, or else its whole path."""
    stems = [posixpath.basename(path).partition(".")[0] for path in paths]
    folders = [posixpath.basename(posixpath.dirname(path)).partition(".")[0] for path in paths]
    mixed = [folder if stems.count(stem) > 1 else stem for stem, folder in zip(stems, folders, strict=True)]
    numbered = [f"{path}_{number}" for number, path in enumerate(paths, 1)]
    options = ([re.sub(r"\W+", "_", name).lower() for name in names] for names in (mixed, paths, numbered))
    return next(names for names in options if all(names) and len(set(names)) == len(names))


def _fits_part(first: str, second: str) -> bool:
    if not (is_partial(first) or is_partial(second)):
        return first == second
    layers = _words(first) & _LAYERS, _words(second) & _LAYERS
    if all(layers) and layers[0] != layers[1]:
        return False
    if not all(PartialText(own).names for own in (first, second) if is_partial(own)):  # What a slice has left of one.
        return first == second
    if is_partial(first) and is_partial(second):
        (start, *_, end), (other_start, *_, other_end) = PartialText(first).known, PartialText(second).known
        return all(a.startswith(b) or b.startswith(a) for a, b in ((start, other_start), (end[::-1], other_end[::-1])))
    pattern, whole = (first, second) if is_partial(first) else (second, first)
    start, *middle, end = PartialText(pattern).known
    rest = whole[len(start) : len(whole) - len(end)]
    return whole.startswith(start) and whole.endswith(end) and bool(rest) and all(piece in rest for piece in middle)


def _fit(first: str, second: str) -> int | None:
    """How many of their schemas, catalogs or folders speak for their being one. None where they cannot be."""
    parts, others = _parts(first), _parts(second)
    if is_table(first) != is_table(second) or not (parts and others):
        return None
    parts, others = sorted((parts, others), key=len)
    if len(parts) < len(others) and not is_table(first) and not is_partial(parts[-1]):
        return None  # Only an unknown start stands for several folders.
    if is_table(first) and 1 < len(parts) < len(others) and parts[1] != others[1] and others[1] in DEFAULT_SCHEMAS:
        others = others[0], *others[2:]  # `lake.t` is `lake.dbo.t`.
    pairs = list(zip(parts, others, strict=False))
    if not all(_fits_part(*pair) for pair in pairs):
        return None
    return sum(own == other or bool((_words(own) & _words(other)) - _PLAIN_WORDS) for own, other in pairs[1:])


def _are_named_apart(first: str, second: str) -> bool:
    """Whether each has a word in its schema or folder that the other lacks: `${shop_sales_db}`, `${shop_tax_db}`."""
    pairs = zip(_parts(first)[1:2], _parts(second)[1:2], strict=False)
    words = ((_words(own) - _PLAIN_WORDS, _words(other) - _PLAIN_WORDS) for own, other in pairs)
    return any(own - other and other - own for own, other in words)


def _param(first: str, second: str) -> tuple[str, str] | None:
    """The one placeholder in which two tables' names differ, with its value."""
    parts, others = _parts(first), _parts(second)
    differing = [sorted(pair, key=is_partial) for pair in zip(parts, others, strict=False) if pair[0] != pair[1]]
    if is_table(first) and len(parts) == len(others) and len(differing) == 1 and not is_partial(differing[0][0]):
        label = PartialText(differing[0][1]).only_name
        return (label, differing[0][0]) if label else None
    return None


class Guesses:
    """`is_linked` says whether rows flow from one node to another, which shows them to be two."""

    def __init__(
        self, uses: Sequence[Use], is_linked: Callable[[str, str], bool], is_near: Callable[[int, str], bool]
    ) -> None:
        self._is_linked, self._is_near = is_linked, is_near
        self._units = {key: set(units) for key, units in group_by_key((use.key, use.unit) for use in uses).items()}
        self._written = {use.key for use in uses if use.is_written}
        self._made = self._written | {use.key for use in uses if use.is_declared}
        self._by_name = group_by_key((_parts(key)[:1], key) for key in sorted(self._made))

    def find(self) -> dict[str, Guess]:
        found = {key: guess for key in sorted(self._units) if (guess := self._guess(key))}
        # Two names that differ in what is known of them never become one node.
        rivals = defaultdict[str, list[str]](list)
        for key, guess in found.items():
            rivals[guess.key].append(key)
        return {
            key: guess
            for key, guess in found.items()
            if guess.key not in found and all(self._may_be_one(key, other) for other in rivals[guess.key][:50])
        }

    def _may_be_one(self, key: str, other: str) -> bool:
        if key == other or is_nameless(key):
            return True
        is_apart = key in self._written or other in self._written
        return _fit(key, other) is not None and not (
            is_apart and (self._is_linked(key, other) or self._is_linked(other, key))
        )

    def _guess(self, key: str) -> Guess | None:
        if is_nameless(key):
            return self._of_writer(key)
        if not is_partial(key) and key in self._made:
            return None
        scores = {other: score for other in self._candidates(key) if (score := self._score(key, other)) is not None}
        best = [other for other, score in scores.items() if score == max(scores.values())]
        if len(best) != 1:
            return None
        return Guess(best[0], f"the only {'table' if is_table(key) else 'file'} that fits it", _param(key, best[0]))

    def _candidates(self, key: str) -> Iterator[str]:
        name = _parts(key)[:1]
        # The script that makes `sales.orders` does not say in which catalog. A default schema is in every catalog.
        parts = _parts(key)
        short = parts[:2] if is_table(key) and len(parts) == 3 and parts[1] not in DEFAULT_SCHEMAS else None
        namesakes = self._by_name.get(name, ())
        yield from (other for other in namesakes if is_partial(key) or is_partial(other) or _parts(other) == short)
        if is_table(key) and is_partial(name[0]) and sum(map(str.isalpha, "".join(PartialText(name[0]).known))) > 3:
            # `sales_${year}`. Another writer's table is as likely to be a sibling.
            wholes = (other for other in sorted(self._made) if not is_partial(other))
            yield from (other for other in wholes if key not in self._written or other not in self._written)

    def _score(self, key: str, other: str) -> int | None:
        if other == key or (score := _fit(key, other)) is None:
            return None
        if key in self._made and is_partial(other):  # Then one is the definition of the other, or both say where it is.
            ranks = [(own not in self._written, -own.count("{"), own) for own in (key, other)]
            if ranks[0] > ranks[1]:
                return None
        is_rival = key in self._written and other in self._written
        if is_rival and _are_named_apart(key, other):
            return None
        is_spelt_apart = bool(self._units[key] & self._units[other])
        if (is_rival and is_spelt_apart) or (not score and (is_rival or is_spelt_apart)):
            return None
        is_near = any(self._is_near(unit, other) for unit in self._units[key])
        return score if is_near and not (self._is_linked(key, other) or self._is_linked(other, key)) else None

    def _of_writer(self, key: str) -> Guess | None:
        """A reader's `${orders_table}` or `bronze.${table}` is that of the only file that writes one."""
        if (
            key in self._made
            or (plain := without_owner(key)) == key
            or _words(plain.removeprefix("file:")) <= _PLAIN_WORDS
        ):
            return None
        writers = [other for other in self._made if OWNER_MARK in other and without_owner(other) == plain]
        if len(writers) != 1 or self._is_linked(key, writers[0]):
            return None
        return Guess(writers[0], "the only one that is written under that placeholder")
