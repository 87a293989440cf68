"""Each case in `cases/` is a folder of files, with all that it must give.

`=== name` opens a case, `--- path` a file, and `--- expect` its facts, one a line:

    a -> b                  an edge that carries data      a ~ b                 a relationship
    a.x => b.y derived      a column edge                  a contains b          a job and what it runs
    b rows a.x              a column that decides rows     warns code file:line  a warning

Edges and warnings are listed in full. So are a case's column edges, and its row columns, if it lists any.
`--- item Type Name [logical id]` is short for that item's `.platform`, and `--- params` holds JSON.
"""

import json
import re
from pathlib import Path

import pytest

import lineage_widget as lw


def cases():
    for file in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        for name, body in pairs("===", file.read_text(encoding="utf-8")):
            yield pytest.param(dict(pairs("---", body)), id=f"{file.stem}: {name}")


def pairs(mark, text):
    pieces = re.split(rf"^{mark} (.*)\n", text, flags=re.MULTILINE)[1:]
    return zip(pieces[::2], pieces[1::2], strict=True)


def write(root, sections, encode=str.encode):
    for path, text in sections.items():
        if path.startswith("item "):
            kind, name, *guid = path.split()[1:]
            path = f"{name}.{kind}/.platform"
            text = json.dumps({"metadata": {"type": kind, "displayName": name}, "config": {"logicalId": "".join(guid)}})
        if path not in ("expect", "params"):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(encode(text))
    return lw.load(root, params=json.loads(sections.get("params", "{}")), cache=False)


def facts(lineage):
    graph = lineage._graph
    for edge in lineage.edges():
        sign = "~" if graph.is_relationship(edge) else "contains" if edge.kind == "contains" else "->"
        yield f"{edge.source} {sign} {edge.target}"
    for edge in lineage.column_edges():
        yield f"{edge.source}.{edge.source_column} => {edge.target}.{edge.target_column} {edge.transform}"
    for step in lineage.steps():
        yield from (f"{target} rows {column}" for target in step.writes for column in step.filter_columns)
    for warning in lineage.warnings():
        yield f"warns {warning.code} {warning.file.rpartition('/')[2]}:{warning.line}"


@pytest.mark.parametrize("sections", list(cases()))
def test_case(sections, tmp_path):
    expected = {line for line in sections["expect"].splitlines() if line}
    unlisted = [sign for sign in (" => ", " rows ") if not any(sign in line for line in expected)]
    lineage = write(tmp_path / "plain", sections)
    found = set(facts(lineage))
    assert {fact for fact in found if not any(sign in fact for sign in unlisted)} == expected

    graph = lineage._graph
    assert "hunter2" not in repr((list(graph.nodes.values()), graph.edges, graph.bound_steps, graph.warnings))
    as_windows_saves = write(
        tmp_path / "windows", sections, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert set(facts(as_windows_saves)) == found
