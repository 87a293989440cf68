"""The columns of a frame, as far as the notebook itself tells them while it runs."""

from lineage_widget.languages.python.limits import Limits
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import STAR
from lineage_widget.plan.binder import Binder, TooWide
from lineage_widget.plan.operators import Opaque, Scan
from lineage_widget.plan.reach import still_needed
from lineage_widget.plan.relations import Shape, Slot, is_family, table_shape, visible
from lineage_widget.plan.unit import UnitBuilder
from lineage_widget.plan.values import Origin, Value, merge


class KnownColumns:
    def __init__(self, builder: UnitBuilder, limits: Limits) -> None:
        self.builder = builder
        self.limits = limits
        #: Rows with any columns: the input of an expression that is read before its frame is known.
        self.anything = builder.add(Opaque())
        #: Each table as it was when first passed, since an operator may be bound much later.
        self._shapes: dict[int, Shape] = {}
        self._passed = self.anything
        self._binder = Binder(builder.plan, self._shapes.get)  # type: ignore[arg-type]  # It grows, at its end only.
        self._binder.bind([self.anything])

    def names(self, op: int) -> list[str]:
        """The operator's column names, with an empty one for those that cannot be listed."""
        return list(dict.fromkeys("" if slot.name == STAR else slot.name for slot in self._slots(op)))

    def values(self, op: int) -> dict[str, Value]:
        """What feeds each column. Those that cannot be listed are under `*`."""
        slots = group_by_key((slot.name, slot.value) for slot in self._slots(op))
        return {name: merge(values) for name, values in slots.items()}

    def in_order(self, op: int) -> tuple[str, ...]:
        """The names by position. Empty unless each position is known, and has a name of its own."""
        names = tuple(slot.name for slot in self._slots(op) if not slot.loose)
        return names if len(names) == len(self._slots(op)) == len({*map(str.lower, names)}) else ()

    def listed(self, op: int) -> list[str]:
        return list(filter(None, self.names(op)))

    def keeps_unlisted(self, op: int, other: int) -> bool:
        """Whether an operator has all the unlisted columns of another, or else nothing from their tables."""
        rest = {table for slot in self._slots(other) if slot.name == STAR for table, _ in slot.value.inputs}
        fed = [slot.name for slot in self._slots(op) if any(table in rest for table, _ in slot.value.inputs)]
        return STAR in fed or not fed

    def only_origin(self, op: int, name: str) -> Origin | None:
        """The stored column behind one that is not listed, if no other can be."""
        slots = self._slots(op)
        if any(slot.name.lower() == name.lower() or is_family(slot.name) for slot in slots):
            return None
        values = list(filter(None, (slot.value.unlisted_column(name) for slot in slots if slot.name == STAR)))
        hops = {origin: hop for value in values for origin, hop in value.inputs.items()}
        is_sure = (
            len(hops) == 1 and not any(own.doubts for own in values) and not any(h.ambiguous for h in hops.values())
        )
        return next(iter(hops)) if is_sure else None

    def _slots(self, op: int) -> list[Slot]:
        relations, plan = self._binder.relations, self.builder.plan
        self._shapes |= {
            at: self._shape(own) for at in range(self._passed, op + 1) if isinstance(own := plan[at], Scan)
        }
        self._passed = max(self._passed, op + 1)
        unbound = still_needed(plan, op, relations)
        try:
            self._binder.bind(unbound)
        except TooWide:  # It is reported where a write is bound.
            for index in unbound:
                relations.setdefault(index, relations[self.anything])
        slots = visible(relations[op])
        self.limits.spend(0, size=5 * len(slots))
        return slots

    def _shape(self, scan: Scan) -> Shape:
        table, builder = scan.table.id, self.builder
        made = [declared for declared in builder.declarations if declared.name.id == table and declared.columns]
        # ALTER TABLE and a write with a new schema both change what DDL has declared.
        reshaped = (write.target for write in builder.writes if write.columns == "all")
        is_kept = len(made) == 1 and made[0].complete and made[0].name not in reshaped
        return table_shape(table, made[0].columns if is_kept else (), is_kept)
