"""Column selectors: `*`, narrowed and changed step by step. They also apply to columns that cannot be listed.

`SELECT o.* EXCEPT (id) RENAME (at AS day)` is `Star(("o",)).without("id").renamed([("at", "day")])`.
`plan/expansion.py` works out which columns that gives.
"""

from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct

from lineage_widget.plan.expressions import Effect, Expr, Item


class _Record(Struct, frozen=True, array_like=True, omit_defaults=True, tag=True, gc=False):
    pass


class Without(_Record, frozen=True):
    paths: tuple[tuple[str, ...], ...]


class Matching(_Record, frozen=True):
    pattern: str


class NamedIn(_Record, frozen=True):
    op: int


class NotNamedIn(_Record, frozen=True):
    op: int


class WithoutOwn(_Record, frozen=True):
    op: int
    name: str
    is_last: bool


class Mapped(_Record, frozen=True):
    effect: Effect
    beside: Expr | None = None


class Affixed(_Record, frozen=True):
    prefix: str
    suffix: str


class SuffixedIfIn(_Record, frozen=True):
    op: int
    #: Empty for the first number that makes the name a new one.
    suffix: str


class Respelled(_Record, frozen=True):
    rules: tuple[tuple[str, str], ...]
    spared: tuple[str, ...]


class Replacing(_Record, frozen=True):
    items: tuple[Item, ...]


class Renamed(_Record, frozen=True):
    pairs: tuple[tuple[str, str], ...]


Selector = (
    Without
    | WithoutOwn
    | Matching
    | NamedIn
    | NotNamedIn
    | Mapped
    | Affixed
    | SuffixedIfIn
    | Respelled
    | Replacing
    | Renamed
)


class Star(_Record, frozen=True):
    """All columns of the input, of one table in it or of one struct, passed through the selectors in order."""

    qualifier: tuple[str, ...] = ()
    #: Take this operator's output in place of the input: `df["*"]`.
    op: int | None = None
    selectors: tuple[Selector, ...] = ()

    def then(self, *selectors: Selector) -> "Star":
        return Star(self.qualifier, self.op, self.selectors + selectors)

    def without(self, *names: str | tuple[str, ...]) -> "Star":
        """`("o", "id")` leaves another table's `id` in."""
        paths = tuple((name,) if isinstance(name, str) else name for name in names)
        return self.then(Without(paths)) if paths else self

    def without_own(self, op: int, name: str, *, is_last: bool) -> "Star":
        """Less an operator's own column, and not its namesakes. Where it is there twice, `is_last` says which goes."""
        return self.then(WithoutOwn(op, name, is_last))

    def matching(self, pattern: str) -> "Star":
        """Those whose names hold the regular expression. Columns that cannot be listed stay, as a guess."""
        return self.then(Matching(pattern)) if pattern else self

    def some(self) -> "Star":
        """Only a run tells which of them stay, so each may."""
        return self.matching(".")

    def named_in(self, op: int | None) -> "Star":
        """Those that an operator has too, in its order, as where a macro lists a table's columns."""
        return self if op is None else self.then(NamedIn(op))

    def not_named_in(self, op: int | None) -> "Star":
        """Those that an operator lacks. If it cannot list all of its own, they are a guess."""
        return self if op is None else self.then(NotNamedIn(op))

    def mapped(self, effect: Effect, beside: Expr | None = None) -> "Star":
        """Each through a function: `max(COLUMNS(*))`. `beside` feeds each as well, as the order of a window does."""
        return self if effect == "copy" and beside is None else self.then(Mapped(effect, beside))

    def affixed(self, prefix: str, suffix: str) -> "Star":
        """Columns that cannot be listed lose their origin, since their new names are not known."""
        return self.then(Affixed(prefix, suffix)) if prefix or suffix else self

    def suffixed_if_in(self, op: int, suffix: str) -> "Star":
        """Those that an operator is known to have too get a suffix, which keeps the two sides of a join apart."""
        return self.then(SuffixedIfIn(op, suffix)) if suffix else self

    def numbered_if_in(self, op: int) -> "Star":
        """The same, with a number for the suffix: `id` becomes `id1`, or `id2` where that is taken too."""
        return self.then(SuffixedIfIn(op, ""))

    def respelled(self, rules: Mapping[str, str], spared: Iterable[str] = ()) -> "Star":
        """Each pattern is replaced in their names. Columns that cannot be listed keep theirs, as a guess."""
        return self.then(Respelled(tuple(rules.items()), tuple(spared))) if rules else self

    def replacing(self, items: Iterable[Item]) -> "Star":
        """Each item takes the place of its namesake, or is added at the end: REPLACE, `withColumn`."""
        return self.then(Replacing(new)) if (new := tuple(items)) else self

    def renamed(self, pairs: Iterable[tuple[str, str]]) -> "Star":
        """Each pair is an old and a new name."""
        return self.then(Renamed(new)) if (new := tuple(pairs)) else self

    @property
    def replacements(self) -> list[Item]:
        return [item for step in self.selectors if isinstance(step, Replacing) for item in step.items]

    @property
    def renames(self) -> list[tuple[str, str]]:
        return [pair for step in self.selectors if isinstance(step, Renamed) for pair in step.pairs]

    def map_replacements(self, change: Callable[[Item], Item]) -> "Star":
        def changed(step: Selector) -> Selector:
            return Replacing(tuple(map(change, step.items))) if isinstance(step, Replacing) else step

        return Star(self.qualifier, self.op, tuple(map(changed, self.selectors)))
