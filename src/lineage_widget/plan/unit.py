"""A Unit is what one file says, with its names unresolved: plain data that can be cached or sent to a process."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from lineage_widget.model.names import Name
from lineage_widget.model.records import BoundStep, Column, Diagnostic, EdgeKind, Layer, LayerOrigin, NodeKind, Source
from lineage_widget.model.spans import NOWHERE, SourceSpan
from lineage_widget.plan.operators import Operator
from lineage_widget.secrets.names import secret_values

Platform = Literal["fabric", "databricks", ""]


class Declaration(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a file says about one node. Of several declarations the first value wins; columns unite by name."""

    name: Name
    kind: NodeKind = "table"
    #: The display name, where the id's last part is not it.
    label: str | None = None
    columns: tuple[Column, ...] = ()
    #: `columns` are all of the table's, in order (DDL, a CSV header), and not just the documented ones.
    complete: bool = False
    layer: Layer | None = None
    layer_origin: LayerOrigin = "input"
    domain: str | None = None
    tags: tuple[str, ...] = ()
    owner: str | None = None
    description: str | None = None
    properties: dict[str, Any] = {}
    at: SourceSpan = NOWHERE
    #: False where the file only adds to a node that is made elsewhere, if at all (ALTER TABLE, COMMENT ON).
    declares: bool = True
    #: Stated identities: other ids that mean this node (a LOCATION, a manifest's relation).
    same_as: tuple[str, ...] = ()
    #: The id means this node in this Unit alone (a query, a notebook). Namesakes get their folder in front.
    local: bool = False


class Link(Struct, frozen=True, omit_defaults=True, gc=False):
    """An edge that a file states outright. With no `kind`, the kinds of its ends decide."""

    source: Name
    target: Name
    kind: EdgeKind | None = None
    evidence: str = ""
    at: SourceSpan = NOWHERE


class Write(Struct, frozen=True, omit_defaults=True, gc=False):
    """A step before binding: the output of the operator `op` goes to `target`, column by name."""

    #: `create_table`, `create_view`, `insert`, `merge`, `update`, `delete`, `select`, `copy`, ...
    kind: str
    op: int
    #: None for a temporary table or a variable, which later operators look through.
    target: Name | None
    #: `all`: the output is the table's whole shape. `some`: it names some columns. `none`: only rows change.
    columns: Literal["all", "some", "none"] = "some"
    #: Operators that the statement holds without using them, such as an idle CTE. Their tables count as read.
    idle: tuple[int, ...] = ()
    container: Name | None = None
    at: SourceSpan = NOWHERE
    partial: bool = False


class Sheet(Struct, frozen=True):
    """One metadata table. Its ids point into other tables, so it is read once all files are."""

    role: str
    name: str
    header: tuple[str, ...]
    #: Each row's number in the file, and its cells.
    rows: tuple[tuple[int, tuple[str | None, ...]], ...]
    #: Why it may be data, where only the other inputs can tell, and the header's row.
    doubt: str = ""
    line: int | None = None
    #: In spite of that, it is read where nothing else has lineage.
    is_likely: bool = False


class Piece(Struct, frozen=True, array_like=True, tag=True, gc=False):
    """A share of a large file that can be read alone: in another process, and only when it has changed."""

    #: `module:function` under `lineage_widget`, from `data` to a Unit.
    read: str
    data: bytes
    #: What a warning calls it.
    label: str
    #: Those of its file.
    secrets: tuple[str, ...] = ()


class Unit(Struct, frozen=True, omit_defaults=True, gc=False):
    """`source.file` names the file; a `file` left empty anywhere inside means the same."""

    source: Source
    declarations: tuple[Declaration, ...] = ()
    links: tuple[Link, ...] = ()
    plan: Sequence[Operator] = ()
    writes: tuple[Write, ...] = ()
    #: Steps whose column lineage the file states outright (a saved fragment, an event log). Ids are unresolved.
    blocks: tuple[BoundStep, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    sheets: tuple[Sheet, ...] = ()
    #: Checked OpenLineage events, as JSON. A run can span files, so they are read once all files are.
    events: str = ""
    #: Where its code runs, if the file shows that. A name is never completed to a table of the other platform.
    platform: Platform = ""
    #: What is still to be read. Each piece becomes one of the `parts`, which count as this same file.
    pieces: tuple[Piece, ...] = ()
    parts: "tuple[Unit, ...]" = ()
    #: The key of a SQL file's text.
    text_key: str = ""
    #: The keys of the SQL files that this file's code opens and sends, each with whether it names a temporary view.
    sent_files: tuple[tuple[str, bool], ...] = ()
    #: The values of variables and params with a secret's name. Scrubbing hides them everywhere, and empties this.
    secrets: tuple[str, ...] = ()


class Mark(NamedTuple):
    """How much a builder holds."""

    declarations: int
    writes: int
    warnings: int


class UnitBuilder:
    """Collects a Unit while a reader works through a file."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.declarations: list[Declaration] = []
        self.links: list[Link] = []
        self.plan: list[Operator] = []
        self.writes: list[Write] = []
        self.blocks: list[BoundStep] = []
        self.warnings: list[Diagnostic] = []
        self.sent_files: set[tuple[str, bool]] = set()
        self.secrets: set[str] = set()

    def add(self, operator: Operator) -> int:
        """Append an operator to the plan and return its position."""
        self.plan.append(operator)
        return len(self.plan) - 1

    def warn(self, code: str, message: str, at: SourceSpan = NOWHERE, subject: str | None = None) -> None:
        prefix = f"Cell {at.cell}: " if at.cell else ""
        self.warnings.append(
            Diagnostic(code, prefix + message, at.file or None, at.line or None, at.cell or None, subject)
        )

    def note_variable(self, name: object, value: object) -> None:
        """Call wherever a language gives a name a value, so that a secret is hidden wherever it is then pasted."""
        self.secrets.update(secret_values(name, value))

    def mark(self) -> Mark:
        return Mark(len(self.declarations), len(self.writes), len(self.warnings))

    def rewind(self, mark: Mark) -> None:
        """Forget what was said since the mark. Operators stay; one that no write needs has no effect."""
        del self.declarations[mark.declarations :], self.writes[mark.writes :], self.warnings[mark.warnings :]

    def build(self, format: str, dialect: str | None = None, platform: Platform = "") -> Unit:
        return Unit(
            Source(self.file, format, dialect),
            tuple(self.declarations),
            tuple(self.links),
            tuple(self.plan),
            tuple(self.writes),
            tuple(self.blocks),
            tuple(dict.fromkeys(self.warnings)),
            platform=platform,
            sent_files=tuple(sorted(self.sent_files)),
            secrets=tuple(sorted(self.secrets)),
        )
