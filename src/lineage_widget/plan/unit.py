"""A Unit is what one file says, with its names unresolved: plain data that can be cached or sent to a process."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict, TypeVar, get_args

from msgspec import Struct
from msgspec.structs import replace

from lineage_widget.model.gaps import Extent, Setting, Unread
from lineage_widget.model.locations import Mount
from lineage_widget.model.names import Name
from lineage_widget.model.records import BoundStep, Column, Diagnostic, EdgeKind, Layer, LayerOrigin, NodeKind, Source
from lineage_widget.model.spans import NOWHERE, SourceSpan
from lineage_widget.plan.exploded import settle_exploded
from lineage_widget.plan.operators import Operator, Plan, Scan
from lineage_widget.plan.outline import Outline
from lineage_widget.plan.outline import Write as Write
from lineage_widget.plan.payload import PackedPayload, Payload
from lineage_widget.plan.row_notes import RowNotes
from lineage_widget.plan.stated import step_nodes
from lineage_widget.secrets.names import secret_values

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Payload = TypeVar("_Payload", bound=Payload)
#: What a Unit's content is to the graph.
#: `lineage`: code, or a statement of lineage.
#: `catalog`: what a live system lists. Its views give way to code that defines them alike.
#: `data`: the header of a data file, which is no input unless something refers to it.
#: `schema`: the columns that the user gives as `schema=`. It makes no table, and is no file.
#: `config`: the terms of a `lineage.yml`.
UnitRole = Literal["lineage", "catalog", "data", "schema", "config"]
#: Where a Name stands. `described`: in a Declaration that only adds to its node. `stated`: anywhere in `stated_steps`.
NameRole = Literal["read", "declared", "described", "written", "linked", "stated_target", "stated"]

#: The format of a Source that gave nothing but a warning.
UNREADABLE = "unreadable"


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
    #: The file that makes the node, as path rules see it, where that is not the Unit's own (a manifest's model).
    path: str = ""

    @property
    def makes_table(self) -> bool:
        return self.declares and self.kind in ("table", "view")


class Link(Struct, frozen=True, omit_defaults=True, gc=False):
    """An edge that a file states outright. With no `kind`, the kinds of its ends decide."""

    source: Name
    target: Name
    kind: EdgeKind | None = None
    evidence: str = ""
    at: SourceSpan = NOWHERE
    #: A user added it by hand.
    manual: bool = False


class Piece(Struct, frozen=True, array_like=True, tag=True, gc=False):
    """A share of a large file that can be read alone: in another process, and only when it has changed."""

    #: `module:function` under `lineage_widget`, from `data` to a Unit.
    read: str
    data: bytes
    #: What a warning calls it.
    label: str
    #: Those of its file.
    secrets: tuple[str, ...] = ()


class Candidates(Struct, frozen=True, gc=False):
    """The tables that a name with a `catalog` key may mean, as its platform has worked them out."""

    name: Name
    #: Their keys, as `Identities` gives them.
    tables: tuple[str, ...]
    #: Why the one table was chosen, where that is a guess.
    doubt: str = ""


class Unit(Struct, frozen=True, omit_defaults=True, gc=False):
    """`source.file` names the file; a `file` left empty anywhere inside means the same.

    A reader gives a Unit with its plan and payload as objects. Once its secrets are scrubbed it is packed, and that
    is how the cache and the `combine` hooks get it. The methods work alike in both states.
    """

    source: Source
    declarations: tuple[Declaration, ...] = ()
    links: tuple[Link, ...] = ()
    plan: Plan | Outline = ()
    #: The outline depends on them, so change those of a packed Unit through `rewrite`.
    writes: tuple[Write, ...] = ()
    #: Steps whose column lineage the file states outright (a saved fragment, an event log). Ids are unresolved.
    stated_steps: tuple[BoundStep, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    #: What the file has to tell its format's `combine` hook.
    payload: Payload | PackedPayload | None = None
    role: UnitRole = "lineage"
    #: Where its code runs, if the file shows that. A name is never completed to a table of another platform.
    platform: str = ""
    #: What is still to be read. Each piece becomes one of the `parts`, which count as this same file.
    pieces: tuple[Piece, ...] = ()
    parts: "tuple[Unit, ...]" = ()
    #: The values of variables and params with a secret's name. Scrubbing hides them everywhere, and empties this.
    secrets: tuple[str, ...] = ()
    #: Its ids are those of a finished graph. They are never completed, and their spelling is kept.
    has_final_ids: bool = False
    #: What to assume of the ends of its links, should no input declare them.
    placeholders: tuple[Declaration, ...] = ()
    #: The codes of the warnings that it only hands on. Each subject is reported once, whichever files repeat it.
    relayed_codes: tuple[str, ...] = ()
    candidates: tuple[Candidates, ...] = ()
    #: Its warnings are all the gaps of a finished graph, each with its extent. One that is not among them was closed.
    has_final_gaps: bool = False
    #: The names that it gives to folders. They hold in every Unit.
    mounts: tuple[Mount, ...] = ()

    @property
    def is_packed(self) -> bool:
        return isinstance(self.plan, Outline)

    @property
    def outline(self) -> Outline:
        return self.plan if isinstance(self.plan, Outline) else Outline.of(self.plan, self.writes)

    def operators(self) -> Plan:
        """The whole plan. This decodes it, so prefer `outline` and `names`."""
        return self.plan.decode() if isinstance(self.plan, Outline) else self.plan

    def payload_of(self, kind: type[_Payload]) -> _Payload | None:
        """The payload, if it is of this type."""
        if isinstance(self.payload, PackedPayload):
            return self.payload.unpack(kind)
        return self.payload if isinstance(self.payload, kind) else None

    def pack(self) -> "Unit":
        if self.is_packed:
            return self
        payload = self.payload.pack() if isinstance(self.payload, Payload) else self.payload
        return replace(self, plan=self.outline, payload=payload)

    def names(self, *roles: NameRole) -> list[Name]:
        """The names in each of these roles in turn, or in all roles. A name may come several times."""
        names: list[Name] = []
        for role in roles or _NAME_ROLES:
            if role == "read":
                names += [scan.table for scan in self.outline.scans.values()]
            elif role == "written":
                names += [write.target for write in self.writes if write.target]
            elif role in ("declared", "described"):
                names += [node.name for node in self.declarations if node.declares == (role == "declared")]
            elif role == "linked":
                for link in self.links:
                    names += link.source, link.target
            else:
                for bound in self.stated_steps:
                    nodes = bound.step.writes if role == "stated_target" else dict.fromkeys(step_nodes(bound))
                    names += map(self.stated_name, nodes)
        return names

    def stated_name(self, node: str) -> Name:
        """An id in `stated_steps`, as a Name. The ids of a file that we wrote are final too."""
        return Name(node, exact=self.has_final_ids or self.source.producer == "lineage-widget")

    def rewrite(self, operators: Mapping[int, Operator], writes: Mapping[int, Write]) -> "Unit":
        """With other operators at some positions, and with only these writes, by their old positions.

        Where only the names of tables change, the plan is not decoded.
        """
        kept = tuple(writes.values())
        if not operators and kept == self.writes:
            return self
        scans = {position: op for position, op in operators.items() if isinstance(op, Scan)}
        if len(scans) == len(operators) and all(write.idle == self.writes[old].idle for old, write in writes.items()):
            return replace(self, plan=self.outline.rename(scans, writes), writes=kept)
        plan = tuple(operators.get(position, op) for position, op in enumerate(self.operators()))
        return replace(self, plan=Outline.of(plan, kept), writes=kept)

    def rename(self, new_name: Callable[[Name], Name]) -> "Unit":
        """With other names in its scans, writes, links and declarations."""
        scans = {
            position: replace(scan, table=name)
            for position, scan in self.outline.scans.items()
            if (name := new_name(scan.table)) != scan.table
        }
        writes = (replace(write, target=write.target and new_name(write.target)) for write in self.writes)
        links = (replace(link, source=new_name(link.source), target=new_name(link.target)) for link in self.links)
        declarations = (replace(node, name=new_name(node.name)) for node in self.declarations)
        return replace(
            self.rewrite(scans, dict(enumerate(writes))), declarations=tuple(declarations), links=tuple(links)
        )

    def add_warnings(self, *warnings: Diagnostic) -> "Unit":
        return replace(self, warnings=(*self.warnings, *warnings))


_NAME_ROLES = get_args(NameRole)
#: A reader returns this for a file of its format that has no lineage, so that no other reader takes the file.
NOTHING = Unit(Source("", ""))


class GapFacts(TypedDict, total=False):
    """What a reader may add to a warning. They are the fields of `Diagnostic`."""

    cause: str | None
    remedy: str | None
    setting: Setting | None
    extent: Extent | None
    unread: Unread | None


def warning_at(
    at: SourceSpan, code: str, message: str, subject: str | None = None, **facts: "Unpack[GapFacts]"
) -> Diagnostic:
    return Diagnostic(code, message, at.file or None, at.line or None, at.cell or None, subject, **facts)


def cell_warning(
    at: SourceSpan, code: str, message: str, subject: str | None = None, **facts: "Unpack[GapFacts]"
) -> Diagnostic:
    """A warning whose message names its cell, if it stands in one."""
    return warning_at(at, code, f"Cell {at.cell}: {message}" if at.cell else message, subject, **facts)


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
        self.stated_steps: list[BoundStep] = []
        self.warnings: list[Diagnostic] = []
        self.payload: Payload | None = None
        self.secrets: set[str] = set()
        self.rows = RowNotes()
        self.mounts: list[Mount] = []
        #: Whether the plan has an `explode` without names, which only its later operators can settle.
        self.has_exploded = False
        self.has_final_gaps = False

    def add(self, operator: Operator) -> int:
        """Append an operator to the plan and return its position."""
        self.plan.append(operator)
        return len(self.plan) - 1

    def warn(
        self, code: str, message: str, at: SourceSpan = NOWHERE, subject: str | None = None, **facts: "Unpack[GapFacts]"
    ) -> None:
        """Without an `extent`, it is a gap of the step that it stands in, or else of the whole file."""
        self.warnings.append(cell_warning(at, code, message, subject, **facts))

    def note_variable(self, name: object, value: object) -> None:
        """Call wherever a language gives a name a value, so that a secret is hidden wherever it is then pasted."""
        self.secrets.update(secret_values(name, value))

    def mark(self) -> Mark:
        return Mark(len(self.declarations), len(self.writes), len(self.warnings))

    def rewind(self, mark: Mark) -> None:
        """Forget what was said since the mark. Operators stay; one that no write needs has no effect."""
        del self.declarations[mark.declarations :], self.writes[mark.writes :], self.warnings[mark.warnings :]

    def build(self, format: str, dialect: str | None = None, platform: str = "") -> Unit:
        if self.has_exploded:
            settle_exploded(self.plan)
        return Unit(
            Source(self.file, format, dialect),
            tuple(self.declarations),
            tuple(self.links),
            tuple(self.plan),
            tuple(self.writes),
            tuple(self.stated_steps),
            tuple(dict.fromkeys(self.warnings)),
            self.payload,
            platform=platform,
            secrets=tuple(sorted(self.secrets)),
            has_final_gaps=self.has_final_gaps,
            mounts=tuple(dict.fromkeys(self.mounts)),
        )
