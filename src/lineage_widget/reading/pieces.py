"""Read the Pieces that a reader left for later."""

from msgspec.structs import replace

from lineage_widget.model.faults import fault
from lineage_widget.model.records import Source
from lineage_widget.plan.unit import Piece, Unit
from lineage_widget.readers.registry import function_named


def read_piece(piece: Piece) -> Unit:
    """This never raises, so a failure costs that piece alone."""
    try:
        unit: Unit = function_named(piece.read)(piece.data)
    except Exception as error:
        return Unit(Source("", ""), warnings=(fault(error, f"The lineage of {piece.label} is missing"),))
    return replace(unit, secrets=(*unit.secrets, *piece.secrets))


def with_parts(unit: Unit) -> Unit:
    return replace(unit, pieces=(), parts=tuple(map(read_piece, unit.pieces))) if unit.pieces else unit
