"""Lay out a small project, and gather everything that loading and saving it leaves on disk."""

import lineage_widget as lw

SUFFIXES = ("html", "json", "md", "csv", "mmd", "svg", "xml", "jsonl")


def laid_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def loaded(tmp_path, monkeypatch, files, **options):
    monkeypatch.setenv("LINEAGE_WIDGET_CACHE", str(tmp_path / "kept"))
    return lw.load(laid_out(tmp_path / "in", files), **options)


def left_on_disk(tmp_path, lineage):
    """The cache and every export, in lower case."""
    kept = tmp_path / "kept"
    kept.mkdir(exist_ok=True)
    for suffix in SUFFIXES:
        lineage.save(kept / f"out.{suffix}")
    return b"".join(path.read_bytes() for path in kept.rglob("*") if path.is_file()).lower().decode("latin-1")


def table_edges(lineage):
    return {(edge.source, edge.target) for edge in lineage.edges() if edge.kind != "contains"}


def column_edges(lineage):
    return {(f"{e.source}.{e.source_column}", f"{e.target}.{e.target_column}") for e in lineage.column_edges()}
