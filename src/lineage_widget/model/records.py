"""The records of a graph. All are frozen plain data, and edges point the way data flows."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, Final, Literal, TypeVar, get_args

from msgspec import Struct

from lineage_widget.model.gaps import Extent, Setting, Unread

_R = TypeVar("_R", bound=Struct)

NodeKind = Literal[
    "table", "view", "file", "query", "notebook", "procedure", "job", "model-object",
    "metric", "dimension", "term", "block", "business_view", "dashboard", "app", "frame", "ml-model", "chart",
]  # fmt: skip
Layer = Literal["source", "bronze", "silver", "gold", "model", "consumer"]
LayerOrigin = Literal["rule", "input", "convention", "position"]
EdgeKind = Literal["ingest", "lineage", "model", "reads", "defines", "composes", "contains", "materializes_to"]
Transform = Literal["constant", "star", "direct", "renamed", "unknown", "derived", "aggregate"]
Exposure = Literal["raw", "derived", "aggregated", "masked"]
#: A `condition` only chooses among values: that of a CASE, a window's keys and order, the key of a look-up.
Role = Literal["value", "condition"]
Direction = Literal["upstream", "downstream", "both"]

LAYERS: Final[tuple[Layer, ...]] = get_args(Layer)
CODE_KINDS: Final = frozenset({"notebook", "procedure", "job"})
#: Weakest first. A path, and a column with several inputs, reports its strongest.
STRENGTH: Final[dict[Transform, int]] = {name: rank for rank, name in enumerate(get_args(Transform))}
#: Most exposed first. A path hides as much as its best hop; of several paths the most exposed counts.
CONCEALMENT: Final[dict[Exposure, int]] = {name: rank for rank, name in enumerate(get_args(Exposure))}
#: The name of "every column that we cannot list".
STAR: Final = "*"
#: The kind of a step that a user added by hand.
MANUAL: Final = "manual"
#: The kinds of steps that change a table and put no rows into it.
NOT_FILLING: Final = frozenset({"update", "delete", "truncate", "alter"})
#: The kind of a step that a platform saw happen, and that no code we read accounts for.
OBSERVED: Final = "observed"
#: The `status` property of a node that is switched off, and that was read as if it were on.
DISABLED: Final = "disabled"
#: In a slice, the property with how many upstream and downstream neighbours a node or column has in the whole graph.
NEIGHBOURS: Final = "sliceNeighbours"
#: In a slice, the property with how many of a node's lost neighbours were linked to it without column lineage.
UNKNOWN_COLUMNS: Final = "sliceUnknownColumns"
#: The property of a node or column that a hidden one fed, with [tag, origin, exposure, ambiguous] for each tag of that.
HIDDEN_TAGS: Final = "hiddenTags"
CUT_PROPERTIES: Final = frozenset({NEIGHBOURS, UNKNOWN_COLUMNS})


class Column(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True, gc=False):
    """A column, spelt as first declared. Names compare without regard to letter case."""

    name: str
    type: str | None = None
    primary_key: bool = False
    tags: tuple[str, ...] = ()
    #: The strongest transform that writes it, or None where nothing we read does.
    transform: Transform | None = None
    description: str | None = None
    #: The database fills it in (identity or computed), so an INSERT by position may skip it.
    generated: bool = False
    #: What else the input said about it, under the input's own keys.
    properties: dict[str, Any] = {}
    #: Documentation lists it, but the table does not have it. It counts for nothing, and no trace passes it.
    documented_only: bool = False

    def __hash__(self) -> int:
        return hash(self.name)


class Node(Struct, frozen=True, omit_defaults=True, gc=False):
    """A table, a file, a piece of code, or anything else that data flows through."""

    id: str
    name: str
    kind: NodeKind
    layer: Layer
    domain: str | None = None
    tags: tuple[str, ...] = ()
    columns: tuple[Column, ...] = ()
    owner: str | None = None
    description: str | None = None
    layer_origin: LayerOrigin = "position"
    #: False where inputs only mention the node: an outside table, or a placeholder for a dangling edge.
    declared: bool = True
    #: Whether `columns` lists all of them.
    complete: bool = False
    file: str | None = None
    line: int | None = None
    #: What else the input said about it, under the input's own keys.
    properties: dict[str, Any] = {}

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"<Node {self.id}: {self.kind}, {self.layer}, {len(self.columns)} columns>"


class Edge(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True, gc=False):
    """Data flows from the node `source` to the node `target`."""

    source: str
    target: str
    kind: EdgeKind
    #: Where it was read ("load.sql, line 12"), or the input's own words.
    evidence: str = ""
    #: The position in `steps()` of the step that it comes from, if any.
    step: int | None = None


class ManualEdge(Edge, frozen=True, gc=False):
    """An edge without a step that a user added by hand, or that leads through one."""


class ColumnEdge(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True, array_like=True, gc=False):
    """The value of one column feeds another.

    Either column is `*` where a table's columns are unknown. `*` to `*` carries each column to its namesake.
    With `*` on one side only, any column on that side may be the one.
    """

    source: str
    source_column: str
    target: str
    target_column: str
    transform: Transform
    #: The formula as written, with the formulas of CTEs and subqueries put in while it stays readable.
    expression: str | None = None
    ambiguous: bool = False
    #: The CTEs, subqueries and temporary tables that the value passes through, in order.
    via: tuple[str, ...] = ()
    file: str | None = None
    line: int | None = None
    cell: int | None = None
    #: How much of the source value can be seen in the target.
    exposure: Exposure = "raw"
    #: Lower-cased names that a `*` leaves out.
    excluded: tuple[str, ...] = ()
    #: The day on which a platform last saw it happen, as `2026-01-31`.
    last_seen: str | None = None
    role: Role = "value"


class Step(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True, gc=False):
    """One statement or write. A write to a temporary table or a variable has no `writes`."""

    kind: str
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    #: `node.column` of each column that decides rows and feeds no value.
    filter_columns: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    #: The id of the procedure, notebook or job that holds it.
    container: str | None = None
    file: str | None = None
    line: int | None = None
    cell: int | None = None
    #: Only its tables were understood, or only some of its columns.
    partial: bool = False
    #: The day on which a platform last saw it happen, as `2026-01-31`.
    last_seen: str | None = None
    #: What else shapes its rows, in our own wording: `LEFT JOIN customers`, `DISTINCT`, `ORDER BY at DESC LIMIT 10`.
    clauses: tuple[str, ...] = ()
    #: Its last line, where the reader knows that.
    end_line: int | None = None
    #: Unique in its graph, and the same in every load. It is empty until the step is in a Graph.
    id: str = ""
    #: Those of its `reads` that give it the names of their columns, and no rows.
    names_only: tuple[str, ...] = ()


class Output(Struct, frozen=True, omit_defaults=True, array_like=True, gc=False):
    """A column that a step writes, with or without inputs."""

    node: str
    column: str
    transform: Transform
    expression: str | None = None
    line: int | None = None


# A tuple when a BoundStep is decoded, and a `Deferred` where it was bound.
if TYPE_CHECKING:
    _Edges = Sequence[ColumnEdge]
    _Outputs = Sequence[Output]
else:
    _Edges, _Outputs = tuple[ColumnEdge, ...], tuple[Output, ...]


class BoundStep(Struct, frozen=True, omit_defaults=True, gc=False):
    """A step with its column lineage."""

    step: Step
    edges: _Edges = ()
    outputs: _Outputs = ()
    #: (node, column) of everything that decides rows, also where it feeds a value as well.
    row_columns: tuple[tuple[str, str], ...] = ()
    #: The columns that it names to no effect, as in a CTE's output that nothing selects. It still fails without them.
    unused_columns: tuple[tuple[str, str], ...] = ()
    #: A target column holds a source's values only because a join made them equal. Only tags follow these.
    equated: tuple[ColumnEdge, ...] = ()

    @property
    def feeding(self) -> Collection[str]:
        """The nodes that its column edges come from. Asking decodes nothing."""
        known: Collection[str] | None = getattr(self.edges, "sources", None)
        return {edge.source for edge in self.edges} if known is None else known


class Reported(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True, gc=False):
    """Something that could not be read or linked, as users get it. The message gives the cause and the remedy."""

    code: str
    #: For people only: code goes by `code` and `subject`.
    message: str
    file: str | None = None
    line: int | None = None
    cell: int | None = None
    #: What it is about, where that has a name: a node's id, a name as the file has it, or a param.
    subject: str | None = None
    #: For a fault of our own, where it happened.
    traceback: str | None = None


class Diagnostic(Reported, frozen=True, gc=False):
    """A warning, with what makes it a gap."""

    #: Warnings of one code and cause are one gap. It is the subject where not given, or else the message.
    cause: str | None = None
    #: What to do about it, where there is more to say than its code and `setting` do.
    remedy: str | None = None
    setting: Setting | None = None
    #: Linking gives each gap one, and empties `unread`. A reader's own has the names as its Unit spells them.
    extent: Extent | None = None
    unread: Unread | None = None


class Source(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True, gc=False):
    """One input file and what it was read as."""

    #: Relative to the input that it was found in, with forward slashes. Never an absolute path.
    file: str
    format: str
    dialect: str | None = None
    nodes: int = 0
    edges: int = 0
    warnings: int = 0
    #: A fragment's stamp.
    producer: str | None = None
    generated_at: str | None = None
    commit: str | None = None


def real_columns(node: Node) -> list[Column]:
    """Its columns, less those that only documentation has."""
    return [column for column in node.columns if not column.documented_only]


def is_disabled(node: Node) -> bool:
    return node.properties.get("status") == DISABLED


def copy_as(kind: type[_R], record: Struct, /, **given: Any) -> _R:
    """A record of another type, as for a file or a browser. A field that is not given is copied from its namesake."""
    values = (given[field] if field in given else getattr(record, field) for field in kind.__struct_fields__)
    # msgspec leaves out only the one shared empty tuple as a default, and Python 3.10 makes others.
    return kind(*[value or () if type(value) is tuple else value for value in values])


def place(file: str | None, line: int | None = None, cell: int | None = None) -> str:
    """Say where something stands, as in "Load Sales.ipynb, cell 4, line 7"."""
    parts = [file, f"cell {cell}" if cell else None, f"line {line}" if line else None]
    return ", ".join(part for part in parts if part)


def step_evidence(step: Step) -> str:
    """The evidence for a step's edges."""
    if step.kind != MANUAL:
        return place(step.file, step.line, step.cell) + (f", last seen {step.last_seen}" if step.last_seen else "")
    return "manual edit" + ("" if step.file == "<edit>" else f", {place(step.file, step.line)}")
