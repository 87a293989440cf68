"""Lay out a small project, and gather everything that loading and saving it leaves on disk."""

import lineage_widget as lw
from lineage_widget.diagram.wire import CodeAsked
from lineage_widget.reading.excerpts import excerpt

SUFFIXES = ("html", "json", "md", "csv", "mmd", "svg", "xml", "jsonl")


def laid_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def loaded(tmp_path, monkeypatch, files, **options):
    monkeypatch.setenv("LINEAGE_WIDGET_CACHE", str(tmp_path / "kept"))
    return lw.load(laid_out(tmp_path / "in", files), **options)


def shown_code(lineage):
    """All that the Code tab shows, at any hop."""
    places = {CodeAsked(node, it.file, None, it.cell) for it in lineage.steps() for node in it.writes if it.file}
    places |= {CodeAsked(it.target, it.file, None, it.cell) for it in lineage.column_edges() if it.file}
    lines = (line for place in places for line in excerpt(lineage._graph, lineage._inputs.originals, place).lines)
    return "\n".join("".join(text for _, text in line) for line in lines)


def left_on_disk(tmp_path, lineage, *, with_code=True):
    """The cache, every export and the code of every hop, in lower case."""
    kept = tmp_path / "kept"
    kept.mkdir(exist_ok=True)
    (kept / "code").write_text(shown_code(lineage) if with_code else "", encoding="utf-8")
    for suffix in SUFFIXES:
        lineage.save(kept / f"out.{suffix}")
    return b"".join(path.read_bytes() for path in kept.rglob("*") if path.is_file()).lower().decode("latin-1")


def table_edges(lineage):
    return {(edge.source, edge.target) for edge in lineage.edges() if edge.kind != "contains"}


def column_edges(lineage):
    return {(f"{e.source}.{e.source_column}", f"{e.target}.{e.target_column}") for e in lineage.column_edges()}
