"""One record for a row of each sheet. A field's title is its name with spaces: `Target table`."""

from typing import Final, Literal

from msgspec import Struct

from lineage_widget.model.records import Exposure, NodeKind, Role, Transform

MAPPING: Final = "Mapping"
ORIGINS: Final = "Origins"
DICTIONARY: Final = "Dictionary"
GAPS: Final = "Gaps"
ABOUT: Final = "About"


class MappingRow(Struct, frozen=True, gc=False):
    """A column edge. With fewer ends: a column made from none, one that decides rows, or an edge between tables."""

    target_table: str
    target_column: str | None = None
    source_table: str | None = None
    source_column: str | None = None
    transform: Transform | None = None
    role: Role | Literal["rows"] | None = None
    formula: str | None = None
    filters: str | None = None
    file: str | None = None
    line: int | None = None
    cell: int | None = None
    guess: Literal["yes", "no"] | None = None
    clauses: str | None = None
    exposure: Exposure | None = None
    #: This and the next are lists: see `cells.joined`.
    through: str | None = None
    leaves_out: str | None = None
    last_seen: str | None = None
    #: The rows of one statement share a number. An edge that an input states outright has none.
    step: int | None = None
    #: Or that edge's kind, and its evidence.
    step_kind: str | None = None
    step_at: str | None = None
    step_in: str | None = None


class OriginRow(Struct, frozen=True, gc=False):
    table: str
    column: str | None
    origin_table: str
    origin_column: str | None
    role: Role
    end: str


class DictionaryRow(Struct, frozen=True, gc=False):
    """A node, or one of its columns."""

    table: str
    column: str | None = None
    type: str | None = None
    description: str | None = None
    tags: str | None = None
    primary_key: Literal["yes", "no"] | None = None
    kind: NodeKind | None = None
    layer: str | None = None
    domain: str | None = None
    owner: str | None = None
    #: The codes of the gaps that may hide what feeds it, and what it feeds.
    gaps_in_inputs: str | None = None
    gaps_in_uses: str | None = None


class AboutRow(Struct, frozen=True):
    topic: str
    note: str


def title_of(field: str) -> str:
    return field.replace("_", " ").capitalize()
