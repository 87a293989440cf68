"""Follow a Plan backwards from the columns with a secret's name, to the expressions whose values end up in them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from lineage_widget.model.records import STAR
from lineage_widget.plan import operators as ops
from lineage_widget.plan.expressions import Item, Ref
from lineage_widget.plan.selectors import Star
from lineage_widget.secrets.names import is_secret_name

#: An output column by its lower-cased name or by its position. `*` stands for all of them.
Key = str | int


class SecretFlow:
    """Operators refer only to earlier ones, so one pass from the last to the first sees each use before its source.

    In `INSERT INTO users (name, password) SELECT n, p FROM (SELECT 'ann' AS n, 'x' AS p)`, it reaches `'x'`.
    """

    def __init__(self, plan: Sequence[ops.Operator], columns_of: Callable[[ops.Scan], Sequence[str] | None]) -> None:
        """`columns_of` gives a stored table's columns, or None where they are not known."""
        self._plan, self._columns_of = plan, columns_of
        #: By operator, the outputs that go to a secret column, and those that go to a column of unknown name.
        self.secret: dict[int, set[Key]] = defaultdict(set)
        self.unknown: dict[int, set[Key]] = defaultdict(set)

    def enter(self, position: int) -> None:
        """Pass on to an operator's inputs what is asked of its outputs."""
        op = self._plan[position]
        for wanted, is_secret in ((self.secret, True), (self.unknown, False)):
            for source, keys in self._asked_of_inputs(op, wanted.get(position, set()), is_secret):
                if keys:
                    wanted[source] |= keys

    def is_asked(self, position: int, place: int | None, item: Item, wanted: Mapping[int, set[Key]]) -> bool:
        """Whether an item of a Project is wanted. `place` is its position in the output, or None after a `*`."""
        if not (keys := wanted.get(position)):
            return False
        by_position = any(isinstance(key, int) for key in keys) if place is None else place in keys
        return by_position or STAR in keys or item.name.lower() in keys

    def follow(self, position: int, refs: Iterable[Ref], wanted: dict[int, set[Key]]) -> None:
        """Ask an operator's inputs for columns that one of its expressions uses."""
        op = self._plan[position]
        own = (op.input,) if isinstance(op, ops.Project | ops.Filter) else ()
        inputs = (op.left, op.right) if isinstance(op, ops.Join) else own
        for ref in refs:
            for source in inputs if ref.op is None else (ref.op,):
                if source is not None and ref.parts:
                    wanted[source].add(ref.parts[-1].lower())

    def _asked_of_inputs(self, op: ops.Operator, keys: set[Key], is_secret: bool) -> Iterator[tuple[int, set[Key]]]:
        if isinstance(op, ops.Alias):
            yield op.input, keys | _positions(op.columns, keys, is_secret)
        elif isinstance(op, ops.Align):
            if op.by_name:
                yield op.input, keys
            elif (names := op.columns or self._target_columns(op)) is None:
                yield op.input, set() if is_secret else {STAR}
            else:
                yield op.input, _positions(names, keys, is_secret)
        elif isinstance(op, ops.Union):
            more = set() if op.by_name or not op.inputs else _positions(self._names(op.inputs[0]), keys, is_secret)
            yield from ((source, keys | more) for source in op.inputs)
        elif isinstance(op, ops.Project):
            for star in (item for item in op.items if isinstance(item, Star)):
                renamed = {old.lower() for old, new in star.renames if _is_wanted(new, keys, is_secret)}
                if (source := op.input if star.op is None else star.op) is not None:
                    yield source, keys | renamed
        elif isinstance(op, ops.Join):
            yield from ((op.left, keys), (op.right, keys))
        elif isinstance(op, ops.Filter | ops.Fixpoint):
            yield op.input, keys
        elif isinstance(op, ops.RecursiveRef):
            yield op.seed, keys

    def _target_columns(self, op: ops.Align) -> Sequence[str] | None:
        if op.into is None:
            return ()
        target = self._plan[op.into]
        names = self._columns_of(target) if isinstance(target, ops.Scan) else self._names(op.into) or None
        skipped = {name.lower() for name in op.skip}
        return None if names is None else [name for name in names if name.lower() not in skipped]

    def _names(self, position: int) -> Sequence[str]:
        """An operator's first output names, as far as they show without binding it."""
        while True:
            op = self._plan[position]
            if isinstance(op, ops.Alias | ops.Align) and op.columns:
                return op.columns
            if isinstance(op, ops.Project) and not all(isinstance(item, Star) for item in op.items):
                leading = takewhile(lambda item: isinstance(item, Item), op.items)
                return [item.name for item in leading if isinstance(item, Item)]
            if isinstance(op, ops.Scan):
                return self._columns_of(op) or ()
            source = next(iter(op.inputs), None) if isinstance(op, ops.Union) else getattr(op, "input", None)
            if source is None:
                return ()
            position = source


def _is_wanted(name: str, keys: set[Key], is_secret: bool) -> bool:
    return name.lower() in keys or (is_secret and is_secret_name(name))


def _positions(names: Iterable[str], keys: set[Key], is_secret: bool) -> set[Key]:
    return {at for at, name in enumerate(names) if _is_wanted(name, keys, is_secret)}
