"""An id for each step that stays the same from one load to the next.

It is a digest of the step's file, its kind, the last part of its target's name, and its rank among the steps that
share those. So it holds no line number, nothing that linking other files can complete (`orders` to `prod.orders`),
and nothing that an export hides: no SQL, and no name of a table that the step reads or of the code around it.
"""

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from itertools import count

from msgspec.structs import replace

from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import MANUAL, BoundStep, Node, Step


def with_step_ids(steps: Sequence[BoundStep], nodes: Mapping[str, Node]) -> tuple[BoundStep, ...]:
    """Give an id to each step that has none or shares its own, as the halves of a step that a slice has split do."""
    ids = [bound.step.id for bound in steps]
    if all(ids) and len(set(ids)) == len(ids):
        return tuple(steps)

    def ranked(positions: list[int]) -> list[int]:
        return sorted(positions, key=lambda at: _rank(steps[at].step, nodes)) if len(positions) > 1 else positions

    for seed, positions in group_by_key((_seed(steps[at].step), at) for at, id in enumerate(ids) if not id).items():
        for rank, at in enumerate(ranked(positions)):
            ids[at] = _digest(seed, rank)
    if len(taken := set(ids)) < len(ids):
        for id, positions in group_by_key(zip(ids, count())).items():
            for at in ranked(positions)[1:]:
                ids[at] = next(spare for rank in count() if (spare := _digest(id, rank)) not in taken)
                taken.add(ids[at])
    return tuple(map(_with_id, steps, ids))


def _with_id(bound: BoundStep, id: str) -> BoundStep:
    return bound if bound.step.id == id else replace(bound, step=replace(bound.step, id=id))


def _seed(step: Step) -> str:
    # An export may hide one of several targets, or the folder in a file's id. A query's id may hold a line number.
    is_named = len(step.writes) == 1 and not step.writes[0].startswith(("file:", "query:"))
    return f"{step.file}\n{step.kind}\n{step.writes[0].rpartition('.')[2] if is_named else ''}"


def _rank(step: Step, nodes: Mapping[str, Node]) -> tuple[object, ...]:
    """The sort key among steps that would get the same id. It does not depend on the order of the inputs."""
    # A step read from its source comes before a saved copy of it, but a new edit after an earlier one.
    gives_way = bool(step.id) != (step.kind == MANUAL)
    # A notebook's own step comes before the copies of it in the notebooks that run it.
    code = nodes.get(step.container or "")
    is_called = code is not None and code.file != step.file
    place = step.cell or 0, step.line or 0, step.container or ""
    return gives_way, is_called, *place, step.writes, step.reads, step.filters, step.clauses


def _digest(seed: str, rank: int) -> str:
    return blake2b(f"{seed}\n{rank}".encode(errors="backslashreplace"), digest_size=6).hexdigest()
