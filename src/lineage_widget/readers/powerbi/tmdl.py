"""TMDL: objects and properties, one a line, nested by indentation."""

import re
from bisect import bisect_left

from msgspec import Struct
from msgspec.structs import replace

from lineage_widget.languages.m.syntax import Code
from lineage_widget.model.spans import SourceSpan
from lineage_widget.readers.powerbi.model import Field, Model, ModelTable, Partition, Relationship, kpi_fields

_NAME = r"'(?:[^']|'')*'"
_LINE = re.compile(
    rf"(?P<ref>ref\s+)?(?P<word>\w+)\b\s*(?::(?P<value>.*)|(?P<name>{_NAME}\s*|[^='\s][^=]*)?(?P<rest>=.*)?)"
)
_PATH = re.compile(rf"({_NAME}|[^.']+)\.({_NAME}|.+)")
_PROPERTY = re.compile(
    r"\s*(?:[a-z]\w*:|///|(?:is[A-Z]\w+|kpi|relatedColumnDetails|alternateOf)\s*$"
    r"|(?:annotation|changedProperty|extendedProperty|variation|\w+Definition)\s)"
)
_FENCE = "```"
#: What follows the `=` of these objects is one word, and never goes on below.
_ONE_LINE = ("partition", "datasource", "connectiondetails")


class _Entry(Struct):
    """`word name = formula`, or `word: value`."""

    word: str
    #: The lines of the entry itself, without its children.
    own: SourceSpan
    name: str = ""
    value: str = ""
    formula: Code | None = None
    description: str = ""
    children: "list[_Entry]" = []

    @property
    def at(self) -> SourceSpan:
        last = self
        while last.children:
            last = last.children[-1]
        return replace(self.own, end_line=last.own.end_line)

    def get(self, word: str) -> "_Entry":
        return next((child for child in self.children if child.word == word), None) or _Entry("", self.own)

    def text(self, word: str) -> str:
        value = self.get(word).value
        return value[1:-1].replace('""', '"') if len(value) > 1 and value[0] == value[-1] == '"' else value

    def code(self, word: str) -> Code | None:
        return self.get(word.lower()).formula

    def flag(self, word: str, default: bool = False) -> bool:
        found = self.get(word)
        return found.value.lower() != "false" if found.word else default


def read_tmdl(text: str, path: str, model: Model) -> None:
    """Add what one file says to the model."""
    pending = _entries(text, path, model.faults)[::-1]
    while pending:
        entry = pending.pop()
        if entry.word in ("model", "database", "createorreplace"):
            pending += entry.children[::-1]
        elif entry.word == "table":
            _add_table(model, entry)
        elif entry.word in ("expression", "function") and entry.formula:
            (model.expressions if entry.word == "expression" else model.functions)[entry.name] = entry.formula
        elif entry.word == "role":
            filters = (child for child in entry.children if child.word == "tablepermission")
            model.roles += [
                (own.name, rule) for own in filters if (rule := own.formula or own.code("filterExpression"))
            ]
        elif entry.word == "datasource":
            details = entry.get("connectiondetails")
            address = details.get("protocol").value, *map(details.get("address").text, ("server", "database"))
            model.add_data_source(entry.name, address, entry.text("connectionstring"), entry.at)
        elif entry.word == "relationship":
            many, one = (_PATH.fullmatch(entry.get(side).value) for side in ("fromcolumn", "tocolumn"))
            if many and one:
                ends = [(_unquote(end[1]), _unquote(end[2])) for end in (many, one)]
                model.relationships.append(Relationship(ends[0], ends[1], entry.at, entry.flag("isactive", True)))
            else:
                model.faults.append((entry.at, "the relationship lacks a fromColumn or a toColumn"))


def _add_table(model: Model, entry: _Entry) -> None:
    table = ModelTable(entry.name, entry.at, entry.description, [], [])
    for child in (*entry.children, *entry.get("calculationgroup").children):
        if child.word in ("column", "measure", "calculationitem"):
            source, kind = child.text("sourcecolumn"), child.word.replace("item", " item")
            details = child.get("datatype").value, child.flag("iskey"), child.description
            field = Field(
                child.name, kind, child.at, source, child.formula, *details, child.code("formatStringDefinition")
            )
            table.fields.extend([field, *kpi_fields(field, child.get("kpi").code)])
        elif child.word == "partition":
            table.partitions.append(_partition(child))
        elif child.word == "hierarchy":
            for level in (level for level in child.children if level.word == "level"):
                key = entry.name.lower(), child.name.lower(), level.name.lower()
                model.levels[key] = _unquote(level.get("column").value)
    if formula := entry.get("refreshpolicy").get("sourceexpression").formula:
        table.partitions.append(Partition("m", formula.at, formula))
    model.tables.append(table)


def _partition(entry: _Entry) -> Partition:
    source = entry.get("source")
    formula = source.formula or source.get("query").formula or source.get("expression").formula
    kind = entry.formula.text.lower() if entry.formula else "m" if formula else "entity"
    origin = _unquote(source.get("expressionsource").value or source.get("datasource").value)
    return Partition(kind, entry.at, formula, source.text("schemaname"), source.text("entityname"), origin)


def _entries(text: str, path: str, faults: list[tuple[SourceSpan, str]]) -> list[_Entry]:
    lines = text.split("\n")
    root = _Entry("", SourceSpan())
    open_entries: list[tuple[int, _Entry]] = [(-1, root)]
    description: list[str] = []
    fences = [number for number, line in enumerate(lines) if line.strip() == _FENCE]
    index = 0
    while index < len(lines):
        line, depth = lines[index].strip(), _depth(lines[index])
        index += 1
        if line.startswith("///"):
            description.append(line[3:].strip())
        if not line or line.startswith("//"):
            continue
        at, match = SourceSpan(index, 0, path), _LINE.fullmatch(line)
        if not match:
            faults.append((at, "it is neither an object nor a property"))
            continue
        while open_entries[-1][0] >= depth:
            open_entries.pop()
        name, value = _unquote(match["name"] or ""), (match["value"] or "").strip()
        entry = _Entry(match["word"].lower(), at, name, value, description="\n".join(description))
        description = []
        if match["rest"]:
            first = match["rest"][1:].strip()
            if first.startswith(_FENCE):
                end = fences[bisect_left(fences, index)] if fences and fences[-1] >= index else None
                if end is None:
                    faults.append((at, f"its {_FENCE} is never closed"))
                last = _formula_end(lines, index, depth, bool(name)) if end is None else end
                entry.formula, index = _formula(["", *lines[index:last]], at), last + (end is not None)
            else:
                last = index if entry.word in _ONE_LINE else _formula_end(lines, index, depth, bool(name))
                entry.formula, index = _formula([first, *lines[index:last]], at), last
        entry.own = replace(at, end_line=index)
        following = (_depth(lines[later]) for later in range(index, len(lines)) if lines[later].strip())
        if not match["ref"] or next(following, 0) > depth:  # A `ref` with no children only states an order.
            open_entries[-1][1].children.append(entry)
            open_entries.append((depth, entry))
    return root.children


def _formula_end(lines: list[str], start: int, depth: int, has_properties: bool) -> int:
    """A formula goes on while its lines are indented further than the properties of its object."""
    end, least = start, None
    for index in range(start, len(lines)):
        line = lines[index]
        if not line.strip():
            continue
        own = _depth(line)
        least = own if least is None else least
        # Properties stand one step in. Where the formula's first line is no further in, only their look tells them.
        is_property = has_properties and own <= min(least, depth + 4) and _PROPERTY.match(line)
        is_outdented = has_properties and own < least and own <= depth + 4 and line.strip()[0].islower()
        if own <= depth or is_property or (is_outdented and _LINE.fullmatch(line.strip())):
            break
        end = index + 1
    return end


def _formula(lines: list[str], at: SourceSpan) -> Code:
    text = "\n".join(lines)
    first, last = (at.line + text.count("\n", 0, end) for end in (len(text) - len(text.lstrip()), len(text.rstrip())))
    return Code(text.strip(), SourceSpan(first, 0, at.file, max(first, last)))


def _depth(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _unquote(name: str) -> str:
    name = name.strip()
    return name[1:-1].replace("''", "'") if re.fullmatch(_NAME, name) else name
