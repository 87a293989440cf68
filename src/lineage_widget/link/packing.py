"""A Unit as bytes, for the cache and for other processes. Its plan is only decoded if a step has to be bound."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import overload

from msgspec import MsgspecError, Struct, convert, msgpack, to_builtins
from msgspec.structs import replace

from lineage_widget.inputs.file import digest
from lineage_widget.inputs.text import tidy_json
from lineage_widget.plan.operators import Operator, Plan, Scan
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.unit import Unit, Write

_PLANS = msgpack.Decoder(Plan)


class Uses(Struct, frozen=True, array_like=True, gc=False):
    """The positions of the scans that one write rests on."""

    #: Those whose rows it uses or that it holds idle.
    held: tuple[int, ...]
    #: Those whose columns it takes to bind it.
    needed: tuple[int, ...]


class Outline(Struct, frozen=True, array_like=True, gc=False):
    """All that linking needs of a plan, and the plan itself as bytes."""

    scans: dict[int, Scan]
    #: One for each write.
    uses: tuple[Uses, ...]
    data: bytes
    #: Of the plan and the writes.
    digest: str
    #: The scans have other names than those in `data`.
    is_renamed: bool = False

    def plan(self) -> Plan:
        plan = _PLANS.decode(self.data)
        return tuple(self.scans.get(position, op) for position, op in enumerate(plan)) if self.is_renamed else plan

    def encoded(self) -> bytes:
        return msgpack.encode(self.plan()) if self.is_renamed else self.data


class PackedPlan(Sequence[Operator]):
    """Reads as the plan that it holds."""

    def __init__(self, outline: Outline, writes: tuple[Write, ...]) -> None:
        self.outline = outline
        #: The writes that the outline was made for.
        self.writes = writes

    @cached_property
    def _plan(self) -> Plan:
        return self.outline.plan()

    @overload
    def __getitem__(self, index: int) -> Operator: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Operator]: ...
    def __getitem__(self, index: int | slice) -> Operator | Sequence[Operator]:
        return self._plan[index]

    def __len__(self) -> int:
        return len(self._plan)

    def __iter__(self) -> Iterator[Operator]:
        return iter(self._plan)


class _Packed(Struct, array_like=True):
    unit: Unit
    outline: Outline


_UNITS = msgpack.Decoder(_Packed)


def outline(unit: Unit) -> Outline:
    if isinstance(unit.plan, PackedPlan) and unit.plan.writes is unit.writes:
        return unit.plan.outline
    plan = tuple(unit.plan)
    reach = Reach(plan)
    scans = {position: op for position, op in enumerate(plan) if isinstance(op, Scan)}
    uses = tuple(
        Uses(
            tuple(position for position in reach.used([write.op, *write.idle]) if position in scans),
            tuple(position for position in reach.needed([write.op]) if position in scans),
        )
        for write in unit.writes
    )
    data = msgpack.encode(plan)
    return Outline(scans, uses, data, digest(data + msgpack.encode(unit.writes)))


def outlined(unit: Unit) -> Unit:
    """The same Unit, whose outline is at hand from now on."""
    found = outline(unit)
    is_current = isinstance(unit.plan, PackedPlan) and unit.plan.outline is found
    return unit if is_current else replace(unit, plan=PackedPlan(found, unit.writes))


def renamed(unit: Unit, scans: Mapping[int, Scan], writes: Mapping[int, Write]) -> Unit:
    """The Unit with other names in some scans, and with only these writes, by position. Its plan is not decoded."""
    old, kept = outline(unit), tuple(writes.values())
    key = digest(msgpack.encode((old.digest, scans, kept)))
    new = Outline({**old.scans, **scans}, tuple(old.uses[position] for position in writes), old.data, key, True)
    return replace(unit, plan=PackedPlan(new, kept), writes=kept)


def encodable(unit: Unit) -> Unit:
    """An escape or an argument can hold half of a surrogate pair, which can be stored nowhere. It becomes U+FFFD."""
    if unit.parts:
        return replace(encodable(replace(unit, parts=())), parts=tuple(map(encodable, unit.parts)))
    try:
        if not isinstance(unit.plan, PackedPlan):
            msgpack.encode(unit, enc_hook=repr)
    except UnicodeError:
        return convert(json.loads(tidy_json(json.dumps(to_builtins(unit, enc_hook=str)))), Unit)
    except (MsgspecError, OverflowError, RecursionError):  # Only properties can be so odd, and they are not packed.
        pass
    return unit


def pack(unit: Unit) -> bytes:
    return msgpack.encode(_Packed(replace(unit, plan=()), outline(unit)))


def unpack(data: bytes) -> Unit:
    packed = _UNITS.decode(data)
    return replace(packed.unit, plan=PackedPlan(packed.outline, packed.unit.writes))
