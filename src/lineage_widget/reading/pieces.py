"""Read the Pieces that a reader left for later."""

from msgspec.structs import replace

from lineage_widget.model.records import Diagnostic, Source
from lineage_widget.plan.unit import Piece, Unit
from lineage_widget.readers.registry import reader_named


def read_piece(piece: Piece) -> Unit:
    """This never raises, so a failure costs that piece alone."""
    try:
        unit: Unit = reader_named(piece.read)(piece.data)
    except Exception as error:
        message = f"Reading {piece.label} failed with {type(error).__name__}, which is worth reporting."
        return Unit(Source("", ""), warnings=(Diagnostic("reader-failed", message),))
    return replace(unit, secrets=(*unit.secrets, *piece.secrets))


def with_parts(unit: Unit) -> Unit:
    return replace(unit, pieces=(), parts=tuple(map(read_piece, unit.pieces))) if unit.pieces else unit
