"""The functions on texts, numbers and lists that are worked out where their arguments are known.

Queries compute the names of their columns and tables with them. A Python error means that the arguments do not fit.
"""

import re
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest
from typing import Any

from lineage_widget.languages.m.values import LONGEST, LONGEST_RANGE


def _count(number: int, limit: int = LONGEST) -> int:
    if not 0 <= number <= limit:
        raise ValueError
    return number


def _range(whole: Sequence[Any], start: int, count: int = LONGEST) -> Sequence[Any]:
    return whole[_count(start) : start + _count(count)]


def _last(whole: Sequence[Any], count: int) -> Sequence[Any]:
    return whole[max(len(whole) - _count(count), 0) :]


def _repeat(whole: Any, count: int) -> Any:
    return whole * _count(count, LONGEST // (len(whole) or 1))


def _replace(text: str, old: str, new: str) -> str:
    _count(text.count(old) * len(new))
    return text.replace(old, new) if old else text


def _around(is_after: bool) -> Callable[..., str]:
    def part(text: str, delimiter: str, index: int = 0) -> str:
        pieces = text.split(delimiter)
        return delimiter.join(pieces[_count(index) + 1 :] if is_after else pieces[: _count(index) + 1])

    return part


def _characters(given: str | list[str] | None) -> str | None:
    return None if given is None else "".join(given)


def _without(items: list[Any], others: list[Any]) -> list[Any]:
    gone = set(others)
    return [item for item in items if item not in gone]


def _replace_items(items: list[Any], pairs: list[list[Any]]) -> list[Any]:
    new = {old: value for old, value in pairs}  # noqa: C416
    return [new.get(item, item) for item in items]


def _lists(lists: list[Any]) -> list[list[Any]]:
    if not all(type(one) is list for one in lists):
        raise TypeError
    _count(len(lists) * max(map(len, lists), default=0))
    return lists


def _names(given: Any) -> list[str]:
    names = given if type(given) is list else [given]
    if not all(isinstance(name, str) for name in names):
        raise TypeError
    return names


#: All their arguments must be constants.
ON_CONSTANTS: dict[str, Callable[..., Any]] = {
    "Text.Lower": lambda text, _=None: text.lower(),
    "Text.Upper": lambda text, _=None: text.upper(),
    "Text.Proper": lambda text, _=None: text.title(),
    "Text.Trim": lambda text, trim=None: text.strip(_characters(trim)),
    "Text.TrimStart": lambda text, trim=None: text.lstrip(_characters(trim)),
    "Text.TrimEnd": lambda text, trim=None: text.rstrip(_characters(trim)),
    "Text.Clean": lambda text: re.sub(r"[\x00-\x1f\x7f]", "", text),
    "Text.Replace": _replace,
    "Text.Split": lambda text, separator: text.split(separator),
    "Text.SplitAny": lambda text, separators: re.split("|".join(map(re.escape, separators)) or "(?!)", text),
    "Text.Start": lambda text, count: _range(text, 0, count),
    "Text.End": _last,
    "Text.Range": _range,
    "Text.Middle": _range,
    "Text.At": lambda text, index: text[_count(index)],
    "Text.Length": len,
    "Text.Reverse": lambda text: text[::-1],
    "Text.Repeat": _repeat,
    "Text.Insert": lambda text, index, new: text[:index] + new + text[index:],
    "Text.RemoveRange": lambda text, index, count=1: text[:index] + text[index + count :],
    "Text.Remove": lambda text, gone: "".join(_without(text, gone)),
    "Text.Select": lambda text, kept: "".join(_without(text, _without(text, kept))),
    "Text.PadStart": lambda text, count, fill=" ": text.rjust(_count(count), fill),
    "Text.PadEnd": lambda text, count, fill=" ": text.ljust(_count(count), fill),
    "Text.StartsWith": lambda text, part: text.startswith(part),
    "Text.EndsWith": lambda text, part: text.endswith(part),
    "Text.Contains": lambda text, part: part in text,
    "Text.PositionOf": lambda text, part: text.find(part),
    "Text.BeforeDelimiter": _around(False),
    "Text.AfterDelimiter": _around(True),
    "Text.BetweenDelimiters": lambda text, start, end: text.partition(start)[2].partition(end)[0],
    "Text.ToList": list,
    "Number.From": int,
    "Number.FromText": int,
    "Number.Mod": lambda number, divisor: _count(number) % _count(divisor),
    "List.Count": len,
    "List.IsEmpty": lambda items: not items,
    "List.Contains": lambda items, item: item in items,
    "List.ContainsAny": lambda items, others: bool(set(items) & set(others)),
    "List.ContainsAll": lambda items, others: set(items) >= set(others),
    "List.PositionOf": lambda items, item: items.index(item) if item in items else -1,
    "List.Positions": lambda items: list(range(len(items))),
    "List.Numbers": lambda start, count, step=1: [
        start + at * (step + 0) for at in range(_count(count, LONGEST_RANGE))
    ],
    "List.Distinct": lambda items: list(dict.fromkeys(items)),
    "List.Sort": sorted,
    "List.RemoveNulls": lambda items: [item for item in items if item is not None],
    "List.RemoveItems": _without,
    "List.RemoveMatchingItems": _without,
    "List.Difference": _without,
    "List.Union": lambda lists: list(dict.fromkeys(chain(*lists))),
    "List.Intersect": lambda lists: _without(lists[0], list(set(lists[0]) - set(lists[0]).intersection(*lists))),
    "List.ReplaceMatchingItems": _replace_items,
}
#: They only move the items of a list, or the fields of a record, so those may be anything.
ON_STRUCTURE: dict[str, Callable[..., Any]] = {
    "List.First": lambda items, default=None: items[0] if items else default,
    "List.Last": lambda items, default=None: items[-1] if items else default,
    "List.Single": lambda items: items[0],
    "List.SingleOrDefault": lambda items, default=None: items[0] if items else default,
    "List.FirstN": lambda items, count: _range(items, 0, count),
    "List.LastN": _last,
    "List.Skip": lambda items, count=1: _range(items, count),
    "List.RemoveFirstN": lambda items, count=1: _range(items, count),
    "List.RemoveLastN": lambda items, count=1: items[: max(len(items) - _count(count), 0)],
    "List.Range": _range,
    "List.RemoveRange": lambda items, index, count=1: items[:index] + items[index + count :],
    "List.InsertRange": lambda items, index, new: items[:index] + new + items[index:],
    "List.Reverse": lambda items: items[::-1],
    "List.Repeat": _repeat,
    "List.Combine": lambda lists: list(chain(*_lists(lists))),
    "List.Zip": lambda lists: [list(row) for row in zip_longest(*_lists(lists))],
    "Record.FieldNames": lambda record: list(record.keys()),
    "Record.FieldValues": lambda record: list(record.values()),
    "Record.ToList": lambda record: list(record.values()),
    "Record.FieldCount": lambda record: len(record.keys()),
    "Record.HasFields": lambda record, names: record.keys() >= set(_names(names)),
    "Record.FromList": lambda values, names: dict(zip(_names(names), values, strict=True)),
    "Record.AddField": lambda record, name, value: record | {_names(name)[0]: value},
    "Record.Combine": lambda records: {name: value for record in records for name, value in record.items()},
    "Record.SelectFields": lambda record, names, _=None: {name: record.get(name) for name in _names(names)},
    "Record.RemoveFields": lambda record, names, _=None: {
        name: record[name] for name in _without(record, _names(names))
    },
    "Record.RenameFields": lambda record, pairs, _=None: dict(
        zip(_replace_items(record, pairs if isinstance(pairs[0], list) else [pairs]), record.values(), strict=True)
    ),
}
