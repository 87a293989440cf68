"""Go through what a loop or a comprehension is given, be it known, known in part, or unknown."""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from lineage_widget.languages.python.calls import Caller
from lineage_widget.languages.python.paths import Jump
from lineage_widget.languages.python.values import (
    Either,
    Model,
    Unknown,
    Value,
    column_of,
    item_of,
    ops_in,
    origin_in,
)


class Looper(Caller):
    def each(self, target: ast.expr, values: Value, body: Callable[[], Jump], code: Sequence[ast.AST]) -> Jump:
        """`code` is what the body runs."""
        local = self.scope.variables
        if isinstance(values, Either):
            options = self.paths.options(values)
            options = [one for one in options if self.operations.items(one[1]) is not None] or options
            return self.paths.fork(
                [(guard, partial(self.each, target, one, body, code)) for guard, one in options], local
            )

        def once(item: Value) -> Jump:
            self.assign(target, item)
            with self.paths.assuming({}):
                return body()

        items = self.operations.items(values)
        if items is None and isinstance(target, ast.Name):
            given = self.texts.params.get(target.id.lower())
            items = given if isinstance(given, list) else None
        if items is None:
            arms: list[Callable[[], Jump]] = [
                lambda: once(Unknown(ops=ops_in(values), column=column_of(values), origin=origin_in(values))),
                lambda: None,
            ]
            self.paths.fork(list(zip(self.paths.guards(2), arms, strict=True)), local)
            return None
        for cases in self.cases(items, code, target):
            self.step()
            if cases[1:]:
                for case in cases:
                    self._perhaps(partial(once, case))
            # A failure for one item does not hide what the code does with the others.
            elif (jump := once(cases[0])) in ("break", "return"):
                return jump
        return None

    def turns(self, value: Value) -> list[Value]:
        """What a library's loop goes through. One unknown item stands for all where that is unknown."""
        items = self.operations.items(value)
        self.step(len(items or ()) // 20)
        return [item_of(value)] if items is None else items

    def cases(self, items: list[Value], code: Sequence[ast.AST], target: ast.expr) -> Iterator[list[Value]]:
        """For each item, itself. For one that stands for unlisted names, the cases that the code tells apart."""
        unlisted = self.texts.unlisted

        def split(name: Value, variable: ast.expr = target) -> list[Value]:
            variables = {variable.id} if isinstance(variable, ast.Name) else set()
            cases = unlisted.cases(name, unlisted.tests_in(code, variables, self.plain_value))
            self.splits += len(cases) > 1
            return cases

        for item in items:
            if not isinstance(item, tuple):
                yield item.cases(split) if isinstance(item, Model) else split(item)
                continue
            variables = enumerate(target.elts if isinstance(target, ast.Tuple | ast.List) else [target])
            found = next(((at, one) for at, one in variables if at < len(item) and unlisted.facts(item[at])), None)
            if found is None:
                yield [item]
            else:
                at, variable = found
                yield [(*item[:at], name, *item[at + 1 :]) for name in split(item[at], variable)]

    def _perhaps(self, turn: Callable[[], Jump]) -> None:
        """A loop's turn for a name that may not be there. If it is not, what the turn does to rows is no change."""
        local, rows = self.scope.variables, dict[str, Value]()

        def present() -> Jump:
            jump = turn()
            rows.update({name: value for name, value in local.items() if isinstance(value, Model)})
            return jump

        def absent() -> Jump:
            for name, value in rows.items():
                self.paths.store(local, name, value)
            return None

        with self.paths.assuming({}):
            self.paths.fork(list(zip(self.paths.guards(2), (present, absent), strict=True)), local)
