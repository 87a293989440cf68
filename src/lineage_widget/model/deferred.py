"""A tuple that stays bytes until someone looks inside it. Most column edges of a large graph are never looked at."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, overload

T = TypeVar("T")


class Deferred(Sequence[T]):
    """Reads, compares and pickles as the tuple that `decode(data)` gives."""

    __slots__ = ("_content", "_count", "_decode")

    def __init__(self, data: bytes, count: int, decode: Callable[[bytes], tuple[T, ...]]) -> None:
        self._content: bytes | tuple[T, ...] = data
        self._count = count
        self._decode = decode

    def _items(self) -> tuple[T, ...]:
        content = self._content  # Read once: another thread may be here too.
        if isinstance(content, bytes):
            content = self._content = self._decode(content)
        return content

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[T, ...]: ...
    def __getitem__(self, index: int | slice) -> T | tuple[T, ...]:
        return self._items()[index]

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        return iter(self._items())

    def __eq__(self, other: object) -> bool:
        return self._items() == other

    def __hash__(self) -> int:
        return hash(self._items())

    def __repr__(self) -> str:
        return repr(self._items())

    def __reduce__(self) -> tuple[type, tuple[tuple[T, ...]]]:
        return tuple, (self._items(),)
