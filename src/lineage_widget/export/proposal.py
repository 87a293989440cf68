"""Write the `lineage.yml` that would close a graph's gaps. The user's own text stays as it is, with its comments."""

import re
from collections.abc import Iterator, Sequence

import yaml

from lineage_widget.inputs.config import VERSION, config_from_text
from lineage_widget.model.errors import LineageError
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import place
from lineage_widget.queries.gaps import Cause, Gap
from lineage_widget.queries.remedies import Entry, as_yaml
from lineage_widget.queries.rows import count_phrase, truncate

_PLAIN = re.compile(r"[a-z_]\w*(?:\.\w+)*\Z", re.ASCII | re.IGNORECASE)
_LEGEND = "# To use an entry that is commented out, replace its words in capitals and remove the `# ` before it."
_Proposed = tuple[Gap, Entry]


def proposed_config(causes: Sequence[Cause], existing: str = "") -> str:
    """`existing` with an entry for each of these gaps that one can close, and a comment on each of the others."""
    proposed: dict[str, _Proposed] = {}
    others = []
    for gap, remedy, _ in causes:
        for entry in remedy.entries:
            proposed.setdefault(as_yaml([entry.section, entry.value if entry.key is None else entry.key]), (gap, entry))
        others += [] if remedy.entries else [_comment(_about(gap)), _comment(f"  {remedy.advice}")]
    text = existing.replace("\r\n", "\n").rstrip("\n") + "\n" if existing.strip() else f"version: {VERSION}\n"
    sections = group_by_key((entry.section, (gap, entry)) for gap, entry in proposed.values())
    for section, own in sorted(sections.items(), key=lambda pair: pair[0][0] == "edits"):  # Those are the longest.
        text = _with_section(text, section, own)
    ending = [_LEGEND] if not all(entry.is_ready for _, entry in proposed.values()) else []
    ending += ["# No entry here closes these:", *others] if others else []
    return text + "".join(f"\n{line}" for line in ending) + "\n" * bool(ending)


def _with_section(text: str, section: tuple[str, ...], proposed: Sequence[_Proposed]) -> str:
    try:
        merged = _merged(text, section, proposed)
        config_from_text(merged, "lineage.yml")
    except (LineageError, yaml.YAMLError):
        lines = [f"Add these under `{': '.join(section)}` yourself:", *_lines(proposed, set())]
        return text + "".join(f"# {line}\n" for line in lines)
    return merged


def _merged(text: str, section: tuple[str, ...], proposed: Sequence[_Proposed]) -> str:
    """New lines go right under their section's key, where they cannot land inside another's value."""
    node, indent, key = yaml.compose(text, yaml.SafeLoader), 0, None
    missing = list(section)
    while node is not None and not _is_empty(node):
        if not isinstance(node, yaml.CollectionNode) or node.flow_style:
            return _merged(_in_block_style(text, key, node), section, proposed)
        indent = node.start_mark.column if isinstance(node, yaml.SequenceNode) else node.value[0][0].start_mark.column
        found = [pair for pair in node.value if pair[0].value == missing[0]] if missing else []
        if not found:
            break
        key, node = found[0]
        indent = key.start_mark.column + 2
        del missing[0]
    if key is not None and node is not None and _is_empty(node):
        text = text[: node.start_mark.index] + text[node.end_mark.index :]
    taken = {str(own.value) for own, _ in node.value} if isinstance(node, yaml.MappingNode) and not missing else set()
    lines = [f"{'  ' * depth}{name}:" for depth, name in enumerate(missing)]
    lines += ["  " * len(missing) + line for line in _lines(proposed, taken)]
    block = "".join(f"{' ' * indent}{line}\n" for line in lines)
    if key is None:
        return f"{text}\n{block}"
    start = text.index("\n", key.end_mark.index) + 1
    return text[:start] + block + text[start:]


def _is_empty(node: yaml.Node) -> bool:
    return node.tag.endswith(":null")


def _in_block_style(text: str, key: yaml.Node | None, node: yaml.Node) -> str:
    """`a: {b: 1, c: 2}` or `a: b` with each item on a line of its own, as written, and each comment before them."""
    if key is not None and node.start_mark.index < key.end_mark.index:
        raise LineageError("The value is an alias of another.")
    items = [node] if isinstance(node, yaml.ScalarNode) else node.value
    spans = [
        (item[0].start_mark, item[1].end_mark) if isinstance(item, tuple) else (item.start_mark, item.end_mark)
        for item in items
    ]
    ends = [node.start_mark.index, *(mark.index for span in spans for mark in span), node.end_mark.index]
    lines = [
        comment
        for start, end in zip(ends[::2], ends[1::2], strict=True)
        for comment in re.findall("#.*", text[start:end])
    ]
    for item, (start, end) in zip(items, spans, strict=True):
        if isinstance(item, tuple):
            lines.append(": ".join(text[part.start_mark.index : part.end_mark.index] for part in item))
        else:
            lines.append(f"- {text[start.index : end.index]}")
    indent = "" if key is None else " " * (key.start_mark.column + 2)
    before, after = text[: node.start_mark.index].rstrip(" "), text[node.end_mark.index :]
    rest_of_line, _, after = after.partition("\n")
    return f"{before}{rest_of_line}\n" + "".join(f"{indent}{line}\n" for line in lines) + after


def _lines(proposed: Sequence[_Proposed], taken: set[str]) -> Iterator[str]:
    """An entry whose key the file has already is commented out, since the user chose that value."""
    for gap, own in group_by_key(proposed).items():
        yield _comment(f"Closes {_about(gap)}")
        for entry in own:
            line = f"- {as_yaml(entry.value)}" if entry.key is None else f"{_key(entry.key)}: {as_yaml(entry.value)}"
            yield line if entry.is_ready and entry.key not in taken else f"# {line}"


def _key(text: str) -> str:
    return text if _PLAIN.match(text) and yaml.safe_load(text) == text else as_yaml(text)


def _about(gap: Gap) -> str:
    facts = gap.code, count_phrase(gap.affected, "node"), place(gap.file, gap.line)
    return f"[{', '.join(filter(None, facts))}] {truncate(gap.message, 200)}"


def _comment(text: str) -> str:
    return "# " + "".join(own if own.isprintable() else " " for own in text)
