"""Follow the body of a function that a library calls for each row, value or group."""

from collections.abc import Mapping
from typing import NamedTuple

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import Call, Function, Unknown, Value
from lineage_widget.libraries.core.frames.values import Cell, term_of
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.terms import Term, compose


class Followed(NamedTuple):
    session: Session
    result: Value
    #: The cells that the function has read.
    read: list[Term]
    #: Whether the user lists it among the functions that hide a value.
    is_mask: bool

    def term(self) -> Term:
        return self.complete({"": term_of(self.session, self.result)})[""]

    def complete(self, outputs: Mapping[str, Term]) -> dict[str, Term]:
        """A cell that was read and shows in no output was lost on the way, and so may count for any of them."""
        shown = set().union(*(term.sources for term in outputs.values()))
        lost = [term for term in self.read if not term.sources <= shown]
        is_computed = any(isinstance(leaf, Unknown) and not leaf.path for leaf in leaves(self.result))
        more = [compose([term]) if is_computed else term.as_condition() for term in lost]
        terms = {name: term.using(*more) for name, term in outputs.items()}
        return {name: compose([term], exposure="masked") for name, term in terms.items()} if self.is_mask else terms


def follow(session: Session, function: Value, call: Call) -> Followed:
    """Cells among the arguments count as read. A row tells `note_read` of each that is taken from it."""
    reads = session.traces.reads
    reads.append(read := [value.term for value in call.args if isinstance(value, Cell)])
    try:
        result = session.python.calls.call(function, call)
    finally:
        reads.pop()
    is_mask = isinstance(function, Function) and function.name.lower() in session.catalog.context.masks
    return Followed(session, result, read, is_mask)


def note_read(cell: Cell) -> Cell:
    for read in cell.session.traces.reads[-1:]:
        read.append(cell.term)
    return cell
