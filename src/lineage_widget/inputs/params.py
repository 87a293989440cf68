"""Params that keep the text they were typed as. YAML reads `03` as 3 and `NO` as false; a table's name needs the text.

Such a param is both: it prints as typed, and it counts, compares and tests as its value.
"""

from collections.abc import Callable
from typing import Any

from msgspec import msgpack

_EXT_CODE = 1
_TRUE, _FALSE = ("true", "yes", "on"), ("false", "no", "off")


class Word(str):
    """A param that YAML reads as a boolean or as null: `true`, `NO`, `null` or nothing at all.

    >>> country = Word("NO")
    >>> f"sales_{country}", bool(country), country == "NO", country == False
    ('sales_NO', False, True, True)
    """

    __slots__ = ()

    @property
    def value(self) -> bool | None:
        return True if self.lower() in _TRUE else False if self.lower() in _FALSE else None

    @property
    def is_boolean(self) -> bool:
        """Whether it is `true` or `false`. `NO` and `on` may well be meant as text."""
        return self.lower() in ("true", "false")

    def __bool__(self) -> bool:
        return bool(self.value)

    def __float__(self) -> float:
        return float(bool(self))

    def __eq__(self, other: object) -> bool:
        return str.__eq__(self, other) if isinstance(other, str) else self.value == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class _Number:
    """A number that Python would print another way: `03`, `1.10`, `1_000`."""

    text: str

    def __repr__(self) -> str:
        return self.text

    __str__ = __repr__

    def __getattr__(self, name: str) -> Any:
        """`p.replace(".", "_")` works on the text."""
        if name.startswith("_") or not hasattr(str, name):
            raise AttributeError(name)
        return getattr(self.text, name)

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if spec else self.text

    def __eq__(self, other: object) -> bool:
        return self.text == other if isinstance(other, str) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __add__(self, other: Any) -> Any:
        return self.text + other if isinstance(other, str) else super().__add__(other)  # type: ignore[misc]

    def __radd__(self, other: Any) -> Any:
        return other + self.text if isinstance(other, str) else super().__radd__(other)  # type: ignore[misc]


class _Integer(_Number, int):
    __hash__ = int.__hash__


class _Float(_Number, float):
    __hash__ = float.__hash__


def as_typed(text: str, value: object) -> object:
    """A YAML scalar in a form that can go into a cache key and to another process. `revive_params` makes it usable."""
    if isinstance(value, bool) or value is None:
        return msgpack.Ext(_EXT_CODE, msgpack.encode((text, None)))
    if not isinstance(value, int | float) or abs(value) >= 1 << 63:
        return text
    if text.isdigit():  # YAML takes `010` for octal.
        value = int(text)
    return value if str(value) == text else msgpack.Ext(_EXT_CODE, msgpack.encode((text, value)))


def revive_params(value: Any) -> Any:
    """Params, or one of them, with each result of `as_typed` as a Word or a number."""
    return _map_scalars(value, _revive_scalar)


def with_booleans(value: Any) -> Any:
    """Params with `true` and `false` as real booleans, for a language that tells them from text by type."""
    return _map_scalars(value, lambda item: item.value if isinstance(item, Word) and item.is_boolean else item)


def typed_text(value: Any) -> Any:
    """The text of a number such as `03`, for where only text makes sense. Any other value stays as it is."""
    return value.text if isinstance(value, _Number) else value


def _revive_scalar(value: object) -> object:
    if not isinstance(value, msgpack.Ext):
        return value
    text, number = msgpack.decode(value.data)
    if number is None:
        return Word(text)
    typed = _Integer(number) if isinstance(number, int) else _Float(number)
    typed.text = text
    return typed


def _map_scalars(value: Any, change: Callable[[Any], Any], depth: int = 0) -> Any:
    """Apply `change` to each scalar. The depth is bounded, since a caller's own params may hold themselves."""
    if type(value) is dict and depth < 100:
        changed = {key: _map_scalars(item, change, depth + 1) for key, item in value.items()}
        return value if all(changed[key] is item for key, item in value.items()) else changed
    if type(value) is list and depth < 100:
        items = [_map_scalars(item, change, depth + 1) for item in value]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items
    return change(value)
