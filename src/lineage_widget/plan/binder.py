"""Bind a Plan: one pass, bottom up, that gives each operator's columns their stored inputs."""

import re
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from lineage_widget.graph.model import STAR
from lineage_widget.plan.matching import by_name, by_position, is_fixed
from lineage_widget.plan.operators import (
    Alias,
    Condition,
    Empty,
    Filter,
    Fit,
    Item,
    Join,
    Opaque,
    Plan,
    Project,
    Recur,
    Scan,
    Settle,
    Star,
    Union,
)
from lineage_widget.plan.relations import (
    Part,
    Relation,
    Shape,
    Slot,
    all_slots,
    listed,
    part_slots,
    possible,
    qualified,
    relation_of,
    visible,
)
from lineage_widget.plan.scope import Doubts, Scope
from lineage_widget.plan.values import (
    DERIVED,
    EFFECTS,
    NO_ROWS,
    NOT_KNOWN,
    Origin,
    Value,
    guessed,
    joined_via,
    merge,
    raised,
    without,
)

#: A join of a table with itself doubles both, so a few dozen of them would fill any memory.
MOST_TABLES, MOST_COLUMNS = 1000, 100_000


class TooWide(Exception):
    """The message is the cause."""


def _origins(slots: Iterable[Slot]) -> list[Origin]:
    return [origin for slot in slots if not slot.hidden for origin in slot.value.inputs]


def _named(names: Iterable[str]) -> list[Slot]:
    return [Slot(name, NO_ROWS) for name in names]


def _takes_all(op: Project, part: Part) -> bool:
    """Whether it is `SELECT * FROM t` and no more, which changes nothing."""
    star = op.items[0]
    is_bare = isinstance(star, Star) and star == Star(at=star.at) and not (op.conditions or op.distinct or op.rest)
    return is_bare and not part.masked and not part.shape.hides_names


class Binder:
    """Binds operators on demand and keeps the results, so that writes which share operators share the work."""

    def __init__(self, plan: Plan, shape_of: Callable[[int], Shape | None]) -> None:
        """`shape_of` gives the columns of the table that the Scan at a position reads, if there is such a table."""
        self.plan = plan
        self.shape_of = shape_of
        self.relations: dict[int, Relation] = {}
        #: The stored columns that decide rows at each operator.
        self.deciders: dict[int, list[Origin]] = {}
        #: The stored columns that each SELECT list names, itself or through what it reads.
        self.named: dict[int, set[Origin]] = {}
        #: Those of each operator that has any.
        self.doubts: dict[int, Doubts] = {}
        self._found = Doubts()

    def bind(self, indexes: Sequence[int]) -> None:
        """Bind these operators, which are in plan order and include all that they rest on."""
        todo = [index for index in indexes if index not in self.relations]
        position = 0
        self._found = Doubts()  # A write that failed may have left some.
        while position < len(todo):
            index = todo[position]
            op = self.plan[index]
            self.relations[index] = self._bind(index)
            if (found := self._found).ambiguous or found.unknown or found.miscounts:
                self.doubts[index], self._found = found, Doubts()
            position += 1
            if isinstance(op, Settle) and op.recur in todo:
                before, after = self.relations[op.recur], self.relations[index]
                grown = relation_of(by_name([all_slots(before), all_slots(after)]))
                if _reach(grown) != _reach(before):
                    self.relations[op.recur] = grown
                    position = todo.index(op.recur) + 1

    def _bind(self, index: int) -> Relation:
        op = self.plan[index]
        match op:
            case Scan():
                return self._scan(index, op)
            case Project():
                return self._project(index, op)
            case Alias():
                return self._alias(op)
            case Join():
                return self._join(index, op)
            case Filter():
                self._decide(index, self._scope(self.relations[op.input], op.outer), op.conditions, ())
                return self.relations[op.input]
            case Union():
                return self._union(index, op)
            case Fit():
                return relation_of(self._fit(op))
            case Recur():
                return self.relations[op.seed]
            case Settle():
                return self.relations[op.input]
            case Empty():
                return relation_of([replace(slot, value=NO_ROWS) for slot in visible(self.relations[op.input])])
            case Opaque():
                return relation_of([Slot(STAR, NOT_KNOWN, loose=True)])

    def _scan(self, index: int, op: Scan) -> Relation:
        shape = self.shape_of(index)
        if shape is None:
            return () if op.otherwise is None else self.relations[op.otherwise]
        if op.otherwise is not None:
            self.deciders[index] = _origins(all_slots(self.relations[op.otherwise]))
        return (Part(tuple(op.table.id.lower().split(".")), shape),)

    def _scope(self, relation: Relation, outer: Sequence[int]) -> Scope:
        return Scope([relation, *(self.relations[index] for index in outer)], self.relations, self._found)

    def _decide(self, index: int, scope: Scope, conditions: Sequence[Condition], outputs: Sequence[Slot]) -> None:
        origins = self.deciders[index] = []
        scope.prefer_aliases = True
        for condition in conditions:
            refs = condition.expr.refs
            if condition.position:
                shown = [slot for slot in outputs if not slot.hidden]
                origins += _origins(shown[condition.position - 1 : condition.position])
            elif (
                condition.role == "sort"
                and len(refs) == 1
                and (alias := scope.aliases.get(".".join(refs[0].parts).lower()))
            ):
                origins += alias.inputs
            else:
                origins += scope.origins(condition.expr)

    def _project(self, index: int, op: Project) -> Relation:
        source = () if op.input is None else self.relations[op.input]
        if len(op.items) == len(source) == 1 and _takes_all(op, source[0]):
            return (Part((), source[0].shape, source[0].via),)
        scope = self._scope(source, op.outer)
        scope.prefer_aliases = op.lateral
        slots: list[Slot] = []
        for item in op.items:
            if isinstance(item, Item):
                value = scope.evaluate(item.expr, item.name)
                scope.aliases[item.name.lower()] = value
                slots.append(Slot(item.name, value, item.hidden, item.name == STAR))
            else:
                slots += self._star(item, source if item.op is None else self.relations[item.op], scope)
                if len(slots) > MOST_COLUMNS:
                    raise TooWide(f"it has more than {MOST_COLUMNS:,} columns")
        self.named[index] = set().union(*[value.inputs for value in scope.aliases.values()])
        if op.rest:
            slots.append(Slot(STAR, scope.evaluate(op.rest), loose=True))
        self._decide(index, scope, op.conditions, slots)
        if op.distinct:
            self.deciders[index] += _origins(slots)
        return relation_of(slots)

    def _star(self, star: Star, source: Relation, scope: Scope) -> list[Slot]:
        if star.qualifier:
            key = tuple(part.lower() for part in star.qualifier)
            tables = next(filter(None, (qualified(relation, key) for relation in (source, *scope.relations))), None)
            source = tables or qualified(source, key[-1:]) or relation_of(scope.struct_slots(star.qualifier))
        slots = _kept(source, star.exclude) if star.exclude else all_slots(source)
        if star.like is not None:
            slots = _alike(slots, visible(self.relations[star.like]), scope)
        if star.unlike is not None:
            slots = _unlike(slots, visible(self.relations[star.unlike]))
        if star.pattern:
            slots = [
                replace(slot, value=guessed(slot.value)) if slot.name == STAR else slot
                for slot in slots
                if slot.name == STAR or re.search(star.pattern, slot.name, re.IGNORECASE)
            ]
        if star.effect != "copy":
            slots = [replace(slot, value=raised(slot.value, EFFECTS[star.effect])) for slot in slots]
        if star.beside:
            beside = scope.evaluate(star.beside)
            slots = [replace(slot, value=merge([slot.value, beside])) for slot in _shown(slots)]
        if any(star.affixes):
            slots = [
                replace(slot, value=NOT_KNOWN)
                if slot.name == STAR
                else replace(slot, name=slot.name.join(star.affixes))
                for slot in _shown(slots)
            ]
        if star.replace:
            slots = _replaced(slots, {item.name: scope.evaluate(item.expr, item.name) for item in star.replace})
        return _renamed(slots, star.rename, scope) if star.rename else slots

    def _alias(self, op: Alias) -> Relation:
        source = self.relations[op.input]
        qualifier = tuple(part.lower() for part in op.name)
        via = (op.via,) if op.via else ()
        if len(source) == 1 and not op.columns and not source[0].masked:
            return (Part(qualifier, source[0].shape, joined_via(source[0].via, via)),)
        if not op.columns:
            return (Part(qualifier, Shape(all_slots(source)), via),)
        slots, names = visible(source), _named(op.columns)
        kept = slots[len(names) :] if is_fixed(slots) else []
        return (Part(qualifier, Shape(by_position(names, slots) + kept), via),)

    def _join(self, index: int, op: Join) -> Relation:
        left, right = self.relations[op.left], self.relations[op.right]
        if len(left) + len(right) > MOST_TABLES:
            raise TooWide(f"it joins more than {MOST_TABLES:,} tables")
        scope = self._scope(left + right, op.outer)
        origins = self.deciders[index] = scope.origins(op.on) if op.on else []
        merged = []
        for name in _shared_names(left, right) if op.natural else op.using:
            sides = [
                scope.pick(name, listed(side, name) or possible(side, name) or possible(side, name, True) or [NO_ROWS])
                for side in (left, right)
            ]
            origins += [origin for side in sides for origin in side.inputs]
            value = merge(sides) if op.kind == "full" else sides[op.kind == "right"]
            merged.append(Slot(name, value))
        if op.natural:
            origins += _origins(slot for slot in visible(left + right) if slot.name == STAR)
        if op.kind in ("semi", "anti"):
            return left
        if not merged:
            return left + right
        names = frozenset(slot.name.lower() for slot in merged)
        return (*relation_of(merged), *(replace(part, masked=part.masked | names) for part in left + right))

    def _union(self, index: int, op: Union) -> Relation:
        relations = [self.relations[input] for input in op.inputs]
        if op.kind != "all":
            self.deciders[index] = [origin for relation in relations for origin in _origins(visible(relation))]
        if op.kind == "except":
            return relation_of(all_slots(relations[0]))
        if op.by_name:
            return relation_of(by_name([all_slots(relation) for relation in relations]))
        first, *others = (visible(relation) for relation in relations)
        aligned = [by_position(first, other) for other in others]
        if not is_fixed(first):
            return relation_of(by_name([first, *aligned]))
        columns = zip(first, *aligned, strict=True)
        return relation_of([Slot(slots[0].name, merge([slot.value for slot in slots])) for slots in columns])

    def _fit(self, op: Fit) -> list[Slot]:
        source = self.relations[op.input]
        slots = visible(source)
        target = [] if op.into is None else visible(self.relations[op.into])
        known = bool(target) and is_fixed(target)
        if op.by_name:
            return _fitted_by_name(source, target, self._scope(source, ())) if known else slots
        fitted: list[Slot] = []
        if op.last and is_fixed(slots[-len(op.last) :]):
            slots, tail = slots[: -len(op.last)], slots[-len(op.last) :]
            fitted = by_position(_named(op.last), tail)
        taken = {name.lower() for name in (*op.skip, *(slot.name for slot in fitted))}
        names = [slot for slot in _named(op.columns) or target if slot.name.lower() not in taken]
        if not op.columns:
            if not known:
                return slots + fitted
            if all(slot.loose for slot in slots):
                # Positions cannot be told, so the star stays, as a guess that names agree.
                return [replace(slot, value=guessed(slot.value)) for slot in slots] + fitted
            if len(names) > len(slots):
                names = [slot for slot in names if not slot.generated]
        if len(names) != len(slots) and is_fixed(slots) and _origins(slots):
            self._found.miscounts.append((op.at, len(slots), len(names)))
        return by_position(names, slots) + fitted


def _fitted_by_name(source: Relation, target: Sequence[Slot], scope: Scope) -> list[Slot]:
    candidates = ((slot.name, listed(source, slot.name) or possible(source, slot.name)) for slot in target)
    return [Slot(name, scope.pick(name, found)) for name, found in candidates if found]


def _reach(relation: Relation) -> set[tuple[str, Origin, int]]:
    return {(slot.name, origin, hop.effect) for slot in visible(relation) for origin, hop in slot.value.inputs.items()}


def _shared_names(left: Relation, right: Relation) -> list[str]:
    return list(dict.fromkeys(slot.name for slot in visible(left) if slot.name != STAR and listed(right, slot.name)))


def _kept(source: Relation, exclude: Sequence[tuple[str, ...]]) -> list[Slot]:
    """The columns of `* EXCEPT (...)`. Leaving out a field of a struct keeps the struct, changed."""
    paths = [tuple(part.lower() for part in path) for path in exclude]
    slots = []
    for part in source:
        names = frozenset(path[-1] for path in paths if len(path) == 1 or qualified((part,), path[:-1]))
        trimmed = {path[0] for path in paths if len(path) > 1 and not qualified(source, path[:-1])}
        for slot in part_slots(replace(part, masked=part.masked | names)):
            slots.append(replace(slot, value=raised(slot.value, DERIVED)) if slot.name.lower() in trimmed else slot)
    return slots


def _alike(slots: Sequence[Slot], wanted: Sequence[Slot], scope: Scope) -> list[Slot]:
    """The slots that have the wanted names. Of namesakes, those that come from the wanted table count."""
    source, found = relation_of(slots), []
    names = {slot.name.lower() for slot in wanted} - {STAR}
    for one in wanted:
        origins = one.value.inputs.keys()
        if one.name == STAR:
            tables = {table for table, _ in origins}
            others = [slot for slot in _less(_shown(slots), names) if slot.name.lower() not in names]
            own = [slot for slot in others if any(table in tables for table, _ in slot.value.inputs)]
            found += [replace(slot, loose=True) for slot in own or others]
        elif values := listed(source, one.name) or possible(source, one.name):
            nearest = [value for value in values if origins & value.inputs.keys()]
            found.append(Slot(one.name, scope.pick(one.name, nearest or values), loose=one.loose))
    return found


def _unlike(slots: Sequence[Slot], unwanted: Sequence[Slot]) -> list[Slot]:
    names = {slot.name.lower() for slot in unwanted}
    kept = [slot for slot in _less(slots, names - {STAR}) if slot.name == STAR or slot.name.lower() not in names]
    return [replace(slot, value=guessed(slot.value)) for slot in kept] if STAR in names else kept


def _less(slots: Sequence[Slot], names: Iterable[str]) -> list[Slot]:
    """The slots, with these names no longer among their unknown columns."""
    keys = frozenset(name.lower() for name in names)
    return [replace(slot, value=without(slot.value, keys)) if slot.name == STAR else slot for slot in slots]


def _replaced(slots: Sequence[Slot], values: dict[str, Value]) -> list[Slot]:
    new = {name.lower(): Slot(name, value, loose=not is_fixed(_shown(slots))) for name, value in values.items()}
    present = {slot.name.lower() for slot in slots}
    kept = [new.get(slot.name.lower(), slot) for slot in _less(slots, values)]
    return kept + [slot for key, slot in new.items() if key not in present]


def _shown(slots: Sequence[Slot]) -> list[Slot]:
    return [slot for slot in slots if not slot.hidden]


def _renamed(slots: Sequence[Slot], pairs: Sequence[tuple[str, str]], scope: Scope) -> list[Slot]:
    source = relation_of(slots)
    new_names = {old.lower(): new for old, new in pairs}
    result = [replace(slot, name=new_names.get(slot.name.lower(), slot.name)) for slot in _less(slots, new_names)]
    for old, new in pairs:
        if not listed(source, old) and (found := possible(source, old)):
            result.append(Slot(new, scope.pick(old, found), loose=True))
    return result
