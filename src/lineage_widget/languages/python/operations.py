"""Operators, subscripts and the methods of containers, on values that may be unknown."""

import operator
from collections.abc import Callable
from contextlib import suppress

from lineage_widget.inputs.params import Word, typed_text
from lineage_widget.languages.python.paths import Paths
from lineage_widget.languages.python.texts import Texts, whole
from lineage_widget.languages.python.unlisted import Test, has_unlisted
from lineage_widget.languages.python.values import (
    MOST_ITEMS,
    PLACEHOLDER,
    SCALARS,
    SEQUENCES,
    Call,
    Class,
    Either,
    Instance,
    Model,
    Unknown,
    Value,
    column_of,
    computed_from,
    is_known,
    is_partial,
    ops_in,
    ordered,
    origin_in,
    spread_fields,
    unknown_from,
)

_OPERATORS: dict[str, Callable[[Value, Value], Value]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "&": operator.and_, "|": operator.or_, "^": operator.xor, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_OPPOSITES = {"!=": "==", "not in": "in", "is not": "is"}
_FAULTS = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)
_CHANGING = frozenset({"append", "extend", "insert", "add", "update", "remove", "discard", "pop", "clear", "reverse"})
_COMBINING = frozenset({"union", "intersection", "difference"})
_LARGEST_NUMBER = 1 << 64


class Operations:
    def __init__(self, paths: Paths, texts: Texts) -> None:
        self.paths = paths
        self.texts = texts

    def truth(self, value: Value) -> bool | None:
        """None where it could be either."""
        if isinstance(value, Either):
            answers = {self.truth(one) for _, one in self.paths.options(value)}
            return answers.pop() if len(answers) == 1 else None
        if isinstance(value, Unknown) or self.paths.is_uncertain(value):
            return None
        if isinstance(value, SEQUENCES) and value and all(self.texts.unlisted.facts(one) for one in value):
            return None
        if is_partial(value):
            return bool(PLACEHOLDER.sub("", value)) or None
        return None if isinstance(value, Model) and value.ops else bool(value)

    def items(self, value: Value) -> list[Value] | None:
        """What a loop goes through, or None where that is unknown."""
        if isinstance(value, SEQUENCES):
            return ordered(value)
        if isinstance(value, dict) or (isinstance(value, str) and is_known(value)):
            return list(value)
        if isinstance(value, Class) and value.is_enum:
            return [one for one in value.attributes.values() if isinstance(one, Instance)]
        if isinstance(value, Instance) and value.of and value.of.fields:
            return [value.attributes.get(name, Unknown(name)) for name in value.of.fields]
        if isinstance(value, Model) and isinstance(found := value.method("__iter__", Call([])), list):
            return found
        return None

    def binary(self, symbol: str, left: Value, right: Value) -> Value:
        for one, other, reflected in ((left, right, False), (right, left, True)):
            if isinstance(one, Model) and (result := one.operate(symbol, other, reflected)) is not NotImplemented:
                return result
        if symbol in _OPPOSITES:
            answer = self.binary(_OPPOSITES[symbol], left, right)
            return not answer if isinstance(answer, bool) else answer
        if symbol in ("==", "is"):
            return self._equal(left, right)
        if symbol == "in":
            return self._contains(right, left)
        if symbol == "%" and isinstance(left, str):
            return self.texts.percent(left, right)
        if symbol in ("-", "&") and isinstance(left, set) and isinstance(right, set) and has_unlisted([left, right]):
            return self._sifted(left, ordered(right), set, keeps_members=symbol == "&")
        if symbol == "+" and (isinstance(left, str) or isinstance(right, str)):
            left, right = self.texts.of(left), self.texts.of(right)
        elif symbol == "+" and isinstance(left, list) != isinstance(right, list):
            left, right = ([one] if isinstance(one, Unknown) else one for one in (left, right))
        elif symbol[0] in "<>" and not is_known((left, right)):
            return Unknown()
        if symbol in _OPERATORS and _fits(symbol, left, right):
            with suppress(*_FAULTS):
                return _OPERATORS[symbol](left, right)
        return computed_from(left, right)

    def _equal(self, left: Value, right: Value) -> Value:
        if isinstance(left, Unknown) or isinstance(right, Unknown):
            return Unknown()
        unlisted = self.texts.unlisted
        if any(unlisted.is_among(*pair) is False for pair in ((left, right), (right, left))):
            return False
        if left is None or right is None or left is right:
            return left is right or any(isinstance(one, Word) and one.value is None for one in (left, right))
        if any(isinstance(one, Instance) and "_value_" in one.attributes for one in (left, right)):
            return self.texts.of(left) == self.texts.of(right)
        is_sure = not (self.paths.is_uncertain(left) or self.paths.is_uncertain(right))
        return left == right if is_sure and is_known(left) and is_known(right) else Unknown()

    def _contains(self, container: Value, item: Value) -> Value:
        unlisted = self.texts.unlisted
        if isinstance(container, str) and isinstance(item, str) and is_known(item):
            if (answer := unlisted.answer(container, Test("contains", item.lower()))) is not None:
                return answer
            if any(item in piece for piece in PLACEHOLDER.split(container)[::2]):
                return True
            return Unknown() if is_partial(container) else False
        items = self.items(container)
        if items is None or self.paths.is_uncertain(container):
            return Unknown()
        self.paths.step(len(items) // 10)
        answers = [unlisted.is_among(item, one) or self._equal(item, one) for one in items]
        return True in answers or (False if all(answer is False for answer in answers) else Unknown())

    def _sifted(self, names: Value, others: list[Value], kind: type, *, keeps_members: bool) -> Value:
        """The names, some of which cannot be listed, that are among the others or that are not."""
        unlisted = self.texts.unlisted
        tests = list(unlisted.tests_for(others))
        cases = (case for name in ordered(names) for case in unlisted.cases(name, tests))
        answers = [(case, self._contains(others, case)) for case in cases]
        kept = kind(case for case, answer in answers if answer is not (not keeps_members))
        # A name that may be among unlisted ones stays in, and so it is open whether anything is left.
        # So it is where nothing is left but names that unlisted ones may hold.
        is_open = any(is_known(case) and not isinstance(answer, bool) for case, answer in answers)
        if is_open or (kept and all(is_known(case) and case not in names for case in kept)):
            self.paths.changed(kept, always=True)
        return kept

    def _at(self, items: list[Value] | tuple[Value, ...], key: Value) -> Value:
        """Positions say nothing beyond a placeholder for any number of names."""
        unlisted = self.texts.unlisted
        rests = [index for index, one in enumerate(items) if unlisted.facts(one) is not None]
        if not rests or key == slice(None):
            return items[key]
        if isinstance(key, slice):
            placed = {Test("placed", None): True}
            return [
                one if (facts := unlisted.facts(one)) is None else unlisted.placeholder({**facts, **placed})
                for one in items
            ]
        return items[key] if 0 <= key < rests[0] or rests[-1] - len(items) < key < 0 else Unknown("column")

    def subscript(self, value: Value, key: Value) -> Value:
        label = key if isinstance(key, str) and is_known(key) else unknown_from(value, key).label
        if isinstance(value, Model) and (found := value.item(key)) is not NotImplemented:
            return found
        if isinstance(value, Instance):
            value = value.attributes if isinstance(key, str) else self.items(value)
        elif isinstance(value, Class):
            value = value.attributes
        with suppress(*_FAULTS):
            if isinstance(value, dict):
                key = key if key in value else typed_text(key)
                return value[key] if is_known(key) or key in value else self._any_of(value, key)
            if isinstance(value, list | tuple):
                return self._at(value, key)
            if isinstance(value := typed_text(value), str):
                return whole(lambda text: text[key], value)
        return Unknown(label, ops=ops_in(value), column=column_of(value, key), origin=origin_in(value))

    def _any_of(self, mapping: dict[Value, Value], key: Value) -> Value:
        """A look-up by an unknown key may give any entry, and the same key gives the same entry again."""
        guards = self.paths.guards(len(mapping), (self.texts.of(key), *mapping))
        return self.paths.either(list(zip(guards, mapping.values(), strict=True)))

    def method(self, receiver: Value, name: str, call: Call) -> Value:
        """Of a list, tuple, set or dictionary."""
        with suppress(*_FAULTS):
            if isinstance(receiver, dict):
                return self._of_dictionary(receiver, name, call)
            args = call.args
            if name in ("extend", "update") or name in _COMBINING:
                args = [[one] if (items := self.items(one)) is None else items for one in args]
            if name in ("remove", "discard", "difference", "intersection") and has_unlisted([receiver, args]):
                others = args if name in _CHANGING else [one for group in args for one in group]
                kind = set if name in _COMBINING else list
                kept = self._sifted(receiver, others, kind, keeps_members=name == "intersection")
                if name in _COMBINING:
                    return kept
                self.paths.changed(receiver, always=self.paths.is_uncertain(kept))
                receiver.clear()
                name, args = "extend" if isinstance(receiver, list) else "update", [kept]
            if name in _CHANGING and len(receiver) < MOST_ITEMS:
                self.paths.changed(receiver)
                if name == "pop" and isinstance(receiver, set):
                    receiver.remove(first := ordered(receiver)[0])
                    return first
                return getattr(receiver, name)(*args)
            if name == "copy" or name in _COMBINING:
                return getattr(receiver, name)(*args)
            if name in ("index", "count", "issubset", "issuperset") and is_known((receiver, args)):
                return getattr(receiver, name)(*args)
        return unknown_from(receiver)

    def _of_dictionary(self, mapping: dict[Value, Value], name: str, call: Call) -> Value:
        key, default = call.get(0), call.get(1, "default")
        if name in ("keys", "values", "items"):
            return list(getattr(mapping, name)())
        if name in ("copy", "asDict"):
            return dict(mapping)
        if name == "update":
            given = dict(key) if isinstance(key, list) else spread_fields(key, mapping)
            for new_key, value in {**given, **call.kwargs}.items():
                self.paths.store(mapping, new_key, value)
            self.paths.changed(mapping, always=isinstance(key, Unknown))
            return None
        if name in ("get", "pop", "setdefault"):
            if key in mapping or (key := typed_text(key)) in mapping:
                return mapping.pop(key) if name == "pop" else mapping[key]
            if name == "setdefault":
                self.paths.store(mapping, key, default)
            elif not is_known(key) and self._contains(mapping, key) is not False:
                return unknown_from(key) if default is key or not mapping else self._any_of(mapping, key)
            return default
        return unknown_from(mapping)


def _fits(symbol: str, left: Value, right: Value) -> bool:
    """Whether both are plain, and the result stays small."""
    if not all(isinstance(one, (*SCALARS, *SEQUENCES, dict)) for one in (left, right)):
        return False
    sizes = [len(one) for one in (left, right) if isinstance(one, (str, *SEQUENCES))]
    numbers = [abs(one) for one in (left, right) if isinstance(one, int)]
    if symbol == "*" and sizes and numbers:
        return sizes[0] * numbers[0] < MOST_ITEMS
    return sum(sizes) < MOST_ITEMS and all(number < _LARGEST_NUMBER for number in numbers)
