"""Take the secrets out of a finished Unit, before it is cached or linked. No reader has to do so itself.

The walk goes over every field of every record, so a new field is scrubbed without being listed here.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from lineage_widget.model.names import Name
from lineage_widget.model.records import ColumnEdge, Diagnostic, Output, Source
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.plan.operators import Align, Operator, Project
from lineage_widget.plan.payload import Payload
from lineage_widget.plan.secret_flow import SecretFlow
from lineage_widget.plan.selectors import Replacing, Star
from lineage_widget.plan.unit import Unit
from lineage_widget.secrets import HIDDEN
from lineage_widget.secrets.literals import Formula, gives_secret, is_random
from lineage_widget.secrets.names import is_secret_name, is_secret_property, may_be_secret, may_be_surrogate_key
from lineage_widget.secrets.signs import may_hold_secret
from lineage_widget.secrets.text import Kind, Scrubber, is_opaque

_Record = TypeVar("_Record", bound=Struct)
_Written = TypeVar("_Written", ColumnEdge, Output)
#: By the name of a field. Any other text is taken for a name.
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("expression", "filters", "clauses"), "formula"),
    **dict.fromkeys(("description", "message", "remedy", "cause", "evidence", "label", "owner"), "prose"),
}
#: In `{"name": "password", "value": "x"}`, these say what the value is.
_LABELS = ("name", "key")


class Scrubbed(NamedTuple):
    unit: Unit
    #: False where a literal goes by position into a table that another file declares. Binding hides it if that column
    #: has a secret's name. Until then nobody knows, so the Unit must not be stored.
    may_be_stored: bool


def scrub_unit(unit: Unit) -> Scrubbed:
    """A literal that is a secret in one place is then hidden wherever else the Unit repeats it."""
    if unit.is_packed:  # It was scrubbed on its way to the cache. Its parts were read after that.
        parts = tuple(scrub_unit(part).unit for part in unit.parts)
        return Scrubbed(replace(unit, parts=parts) if parts else unit, True)
    fills_by_position = any(isinstance(op, Align) and not (op.by_name or op.columns) for op in unit.operators())
    if not (unit.secrets or unit.parts or unit.pieces or fills_by_position or may_hold_secret(unit)):
        return Scrubbed(unit, True)
    walk = _Walk(unit.secrets)
    clean = walk.unit(unit)
    if repeated := set(filter(is_opaque, walk.scrubber.found)) - walk.scrubber.known:
        walk = _Walk((*unit.secrets, *repeated))
        clean = walk.unit(unit)
    parts = tuple(scrub_unit(replace(part, secrets=(*part.secrets, *unit.secrets))).unit for part in unit.parts)
    warnings = (*clean.warnings, *map(_renamed_warning, walk.renamed))
    return Scrubbed(replace(clean, parts=parts, warnings=warnings), walk.is_settled)


def scrubbed_record(record: _Record) -> _Record:
    """For what enters the graph beside the Units, as an edit does."""
    clean: _Record = _Walk(())._record(record)
    return clean


def without_secret_value(written: _Written) -> _Written:
    """Hide the literals that a column with a secret's name is given."""
    name = written.column if isinstance(written, Output) else written.target_column
    if not (written.expression and gives_secret(name, written.expression)):
        return written
    return replace(written, expression=Scrubber().hide(written.expression, "formula", is_secret=True))


def _renamed_warning(table: str) -> Diagnostic:
    message = f"The name '{table}' holds a secret, which is hidden. So it is not linked by its real name."
    remedy = "If it is no secret, rename the variable or param that gives it."
    return Diagnostic("hidden-name", f"{message} {remedy}", subject=table)


class _Walk:
    """One pass over a Unit's records that hides their secrets. It is also the `Scrub` that a payload is given."""

    def __init__(self, known: Sequence[str]) -> None:
        self.scrubber = Scrubber(known)
        self.is_settled = True
        #: The tables whose names have changed.
        self.renamed: dict[str, None] = {}
        self._done: dict[tuple[str, Kind], str] = {}
        #: A frame's columns are handed to the plan anew at each use, so their formulas repeat.
        self._formulas: dict[tuple[str, frozenset[str], bool], tuple[str, set[str]]] = {}
        self._flow = SecretFlow((), lambda scan: None)
        self._position = 0

    def unit(self, unit: Unit) -> Unit:
        """The clean Unit, without its parts."""
        payload = unit.payload.scrub(self) if isinstance(unit.payload, Payload) else unit.payload
        clean: Unit = self._record(replace(unit, plan=(), payload=None, pieces=(), parts=(), secrets=()))
        return replace(clean, plan=self._plan(unit), payload=payload, pieces=unit.pieces)

    def text(self, text: str, is_secret: bool = False) -> str:
        """A cell or a property, which may be anything from a table's name to a whole statement."""
        return self._text(text, "prose" if " " in text else "name", is_secret)

    def document(self, value: Any) -> Any:
        return self._document(value, False, is_free=False)

    def _plan(self, unit: Unit) -> tuple[Operator, ...]:
        declared = {
            node.name.id: [column.name for column in node.columns]
            for node in unit.declarations
            if node.complete and not any(column.generated for column in node.columns)
        }
        plan, aliases = list(unit.operators()), self.scrubber.aliases
        for item in (item for op in plan if isinstance(op, Project) for item in op.items if isinstance(item, Item)):
            source = item.expr.text.rpartition(".")[2].lower() if len(item.expr.refs) == 1 else ""
            if source.isidentifier() and (source in aliases or is_secret_name(source)):
                aliases.update([] if may_be_surrogate_key(source) else [item.name.lower()])
        self._formulas.clear()  # They were read without these aliases.
        self._flow = SecretFlow(unit.operators(), lambda scan: declared.get(scan.table.id))
        for self._position in reversed(range(len(plan))):
            self._flow.enter(self._position)
            op = plan[self._position]
            plan[self._position] = self._project(op) if isinstance(op, Project) else self._record(op)
        return tuple(plan)

    def _project(self, op: Project) -> Project:
        flow, position = self._flow, self._position

        def clean(item: Item, place: int | None) -> Item:
            is_secret = flow.is_asked(position, place, item, flow.secret)
            return self._item(item, is_secret, flow.is_asked(position, place, item, flow.unknown))

        items: list[Item | Star] = []
        is_after_star = False
        for place, item in enumerate(op.items):
            if isinstance(item, Item):
                items.append(clean(item, None if is_after_star else place))
            else:
                is_after_star = True
                items.append(self._record(item).map_replacements(lambda new: clean(new, None)))
        return replace(op, items=tuple(items), conditions=self._value(op.conditions), rest=self._value(op.rest))

    def _item(self, item: Item, is_secret: bool = False, is_unplaced: bool = False) -> Item:
        scrubber, expr = self.scrubber, item.expr
        is_secret = is_secret or gives_secret(item.name, expr.text)
        if not (is_secret or is_unplaced or expr.fields or scrubber.may_hide(f"{item.name} {expr.text}")):
            return item  # Nearly all items are this plain.
        clean = self._expr(expr, is_secret)
        # Without an alias, SQL calls an item by its position and Spark by its formula. An alias says what it is,
        # if that is a plain label.
        is_unnamed = item.name.startswith("_col") or item.name == expr.text
        if is_unplaced and is_unnamed:
            self._flow.follow(self._position, expr.refs if item.name == expr.text else (), self._flow.unknown)
        if is_unplaced and (is_unnamed or not expr.refs):
            literals = Formula(clean.text, is_secret=True).secrets
            self.is_settled &= not any(is_unnamed or is_random(token) for token in literals)
        is_literal = item.name == expr.text and expr.text.startswith("'")
        return Item(clean.text if is_literal else self._text(item.name, "name"), clean, item.hidden)

    def _expr(self, expr: Expr, is_secret: bool = False) -> Expr:
        columns = frozenset([part for ref in expr.refs for part in ref.parts])
        if (key := (expr.text, columns, is_secret)) not in self._formulas:
            self._formulas[key] = self.scrubber.hide_in_formula(expr.text, columns, is_secret=is_secret)
        text, suppliers = self._formulas[key]
        feeding = (
            ref for ref in expr.refs if ref.parts and (ref.parts[-1].lower() in suppliers or ref.parts == ("*",))
        )
        self._flow.follow(self._position, feeding if suppliers or is_secret else (), self._flow.secret)
        # The references' offsets no longer fit a text that has changed.
        refs = expr.refs if text == expr.text else tuple(replace(ref, start=0, end=0) for ref in expr.refs)
        fields = tuple(self._item(item, is_secret) for item in expr.fields)
        # A secret that was pasted without quotes reads as a column.
        refs = tuple(ref for ref in self._value(refs) if HIDDEN not in ref.parts)
        return replace(expr, text=text, refs=refs, fields=fields)

    def _value(self, value: Any, kind: Kind = "name") -> Any:
        if isinstance(value, str):
            return self._text(value, kind)
        if isinstance(value, tuple):
            return tuple([self._value(item, kind) for item in value]) if value else value
        if isinstance(value, dict):
            return self._document(value, False, is_free=True) if value else value
        return self._record(value) if isinstance(value, Struct) else value

    def _record(self, record: Any) -> Any:
        if isinstance(record, SourceSpan | Source | Replacing):  # `_project` knows which replacements are secret.
            return record
        if isinstance(record, Ref) and not self.scrubber.may_hide(" ".join(record.parts)):
            return record
        if isinstance(record, Expr):
            return self._expr(record)
        if isinstance(record, Item):
            return self._item(record)
        changes = {}
        for field in record.__struct_fields__:
            value = getattr(record, field)
            if value and field != "file" and (clean := self._value(value, _KINDS.get(field, "name"))) != value:
                changes[field] = clean
        if isinstance(record, Name) and "id" in changes and not record.id.startswith("file:http"):
            self.renamed[changes["id"]] = None
        record = replace(record, **changes) if changes else record
        return without_secret_value(record) if type(record) in (ColumnEdge, Output) else record

    def _text(self, text: str, kind: Kind, is_secret: bool = False) -> str:
        if is_secret:
            return self.scrubber.hide(text, kind, is_secret=True)
        if (text, kind) not in self._done:
            self._done[text, kind] = self.scrubber.hide(text, kind)
        return self._done[text, kind]

    def _document(self, value: Any, is_secret: bool, *, is_free: bool) -> Any:
        """Under a secret's name, a document that `is_free` of any schema loses each value, and another each literal."""
        if isinstance(value, dict):
            is_labelled = any(isinstance(label := value.get(key), str) and is_secret_name(label) for key in _LABELS)
            clean = {}
            for key, item in value.items():
                name = str(key)
                if is_labelled and name == "value":
                    clean[key] = self._document(item, True, is_free=True)
                else:
                    is_own = is_secret or (is_secret_property(name) if is_free else is_secret_name(name))
                    clean[self._value(key)] = self._document(item, is_own, is_free=is_free)
            return clean
        if isinstance(value, list | tuple):
            return type(value)([self._document(item, is_secret, is_free=is_free) for item in value])
        if is_secret and is_free and isinstance(value, str | int | float) and may_be_secret(str(value)):
            return HIDDEN
        return self.text(value, is_secret) if isinstance(value, str) else value
