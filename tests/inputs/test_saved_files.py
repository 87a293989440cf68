"""Every format, saved in every way that people save files, gives what its clean form gives."""

import os
import re
import sys
import unicodedata
import zipfile
from contextlib import nullcontext
from functools import cache, partial
from unittest import mock

import pytest

import lineage_widget as lw
from lineage_widget.api.lineage import Lineage
from lineage_widget.inputs.stores import Store
from lineage_widget.reading.discover import from_store
from tests.readers.fuzz.samples import samples, written

FORMATS = [
    "demo", "sql", "dbt", "manifest", "dql", "tables", "unity", "fragment", "sqlflow", "sqlflow-xml", "openlineage",
    "jupyter", "databricks", "pipeline", "dataflow", "bim",
]  # fmt: skip
VIEW = "CREATE VIEW v AS SELECT a FROM t"
decomposed = partial(unicodedata.normalize, "NFD")


def facts(lineage):
    return {
        "nodes": [(one.id, one.kind, one.layer, one.tags, [c.name for c in one.columns]) for one in lineage.nodes()],
        "edges": sorted((one.source, one.target, one.kind) for one in lineage.edges()),
        "columns": sorted((e.source, e.source_column, e.target, e.target_column, e.transform, e.line or 0) for e in lineage.column_edges()),
        "warnings": sorted((one.code, one.line or 0) for one in lineage.warnings()),
    }  # fmt: skip


@cache
def clean(format):
    files, edge = samples()[format]
    lineage = Lineage(from_store(Store({path: text.encode() for path, text in files.items()})))
    assert edge in {(one.source, one.target) for one in lineage.edges()}
    return facts(lineage)


def contents(change):
    return lambda root, files: written(root, {path: change(text) for path, text in files.items()})


def names(change):
    return lambda root, files: written(root, {change(path): text for path, text in files.items()})


def zipped(name_of, *, says_utf8=True):
    def write(root, files):
        root.mkdir()
        unflagged = mock.patch("zipfile.ZipInfo._encodeFilenameFlags", lambda info: (info.filename.encode(), 0))
        with nullcontext() if says_utf8 else unflagged, zipfile.ZipFile(root / "Export.ZIP", "w") as archive:
            for path, text in reversed(files.items()):
                archive.writestr(name_of(path), text, zipfile.ZIP_DEFLATED)
        return root / "Export.ZIP"

    return write


def cluttered(root, files):
    folders = [".git", "node_modules/x", ".ipynb_checkpoints", "any name/lib", "conda/lib", "__MACOSX", ".vs"]
    clutter = {f"{folder}/a.sql": VIEW for folder in folders} | {"any name/pyvenv.cfg": "", "conda/conda-meta/x": ""}
    return written(root, {**files, **clutter, "._a.sql": b"\0\5\26\7"})


def cluttered_zip(root, files):
    folder = cluttered(root.with_name("loose"), files)
    kept = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return zipped(str)(root, kept)


def looped(root, files):
    written(root, files)
    for name, target in {"here": root, "up": root.parent, "self": root / "self"}.items():
        (root / name).symlink_to(target)
    return root


def upper_suffix(path):
    return re.sub(r"(?<=[^/])\.\w+$", lambda suffix: suffix[0].upper(), path)


WAYS = {
    "utf-8 with a BOM": contents(lambda text: text.encode("utf-8-sig")),
    "utf-16 with CRLF": contents(lambda text: text.replace("\n", "\r\n").encode("utf-16")),
    "utf-16 without a BOM": contents(lambda text: text.encode("utf-16-be")),
    "windows-1252": contents(lambda text: text.encode("cp1252")),
    "CR": contents(lambda text: text.replace("\n", "\r")),
    "no-break indents": contents(lambda text: re.sub(r"(?m)^ +", lambda indent: "\xa0" * len(indent[0]), text)),
    "no-break spaces": contents(lambda text: text.replace(" ", "\xa0")),
    "decomposed text": contents(decomposed),
    "decomposed names": names(decomposed),
    "windows-1252 names": names(lambda path: os.fsdecode(path.encode("cp1252")) if sys.platform == "linux" else path),
    "upper-case suffixes": names(upper_suffix),
    "an odd folder": lambda root, files: written(root / decomposed("Copie de v1.2 [é] (1)"), files),
    "a zip from Windows": zipped(lambda path: upper_suffix(path).replace("/", "\\")),
    "a zip from macOS": zipped(decomposed, says_utf8=False),
    "clutter": cluttered,
    "clutter in a zip": cluttered_zip,
    "symlink loops": looped,
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("format", FORMATS)
def test_a_way_of_saving_changes_nothing(format, way, tmp_path):
    given = WAYS[way](tmp_path / "in", samples()[format][0])
    found = repr(facts(lw.load(given, cache=False)))
    assert found.replace(".SQL#", ".sql#") == repr(clean(format))  # A query is named after its file.


@pytest.mark.parametrize("format", ["tables", "dql", "sql"])
def test_the_order_of_named_files_changes_nothing(format, tmp_path):
    files = samples()[format][0]
    paths = [written(tmp_path, files) / path for path in sorted(files) if path != "dql.config.json"]
    assert facts(lw.load(*paths)) == facts(lw.load(*reversed(paths)))


def test_a_path_is_found_however_it_is_spelt(tmp_path, monkeypatch):
    monkeypatch.chdir(written(tmp_path, {decomposed("été/où.sql"): VIEW, "été.yml": "", "set/up.yml": "layers: {gold: t}", ".git/a.sql": "x"}))  # fmt: skip
    for given in ("été\\où.sql", "été/*.SQL", decomposed("*/où.sql"), "*"):
        for _ in ("cold", "warm"):
            lineage = lw.load(given, config="set\\up.yml")
            assert {node.id: node.layer for node in lineage.nodes()}["t"] == "gold"
            assert [one.file.rpartition("/")[2] for one in lineage.sources()] == ["où.sql"]


def test_escaped_accents_are_composed_but_no_escape_takes_one(tmp_path):
    written(tmp_path, {"a-graph.json": r'{"nodes": [{"id": "cafe\u0301", "description": "a\n\u0303"}]}'})
    assert [(node.id, node.description) for node in lw.load(tmp_path).nodes()] == [("café", "a\n\u0303")]


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("a-graph.json", '{"nodes": [1,]}', "comma"),
        ("a-graph.json", '// mine\n{"nodes": []}', "comment"),
        ("a-graph.json", "", "empty"),
        ("a.json", '```\n[\n {"run": {"runId": "1"}}]', "fence"),
        ("lineage.yml", "tags:\n\tpii: a", "tab"),
        ("lineage.yml", 'ignore: {files: "old\\scratch"}', "single quotes"),
        ("lineage.yml", "version: 2\nlater: 1", "Upgrade"),
    ],
)
def test_a_slip_is_named(path, text, said, tmp_path):
    with pytest.raises(lw.LineageError, match=f"{path}.*{said}"):
        lw.load(written(tmp_path, {path: text}))


def test_a_suffix_can_name_the_dialect(tmp_path):
    files = {"a.hql": VIEW, "b.TSQL": VIEW, "c.pgsql": VIEW, "d.pgsql": f"{VIEW} WITH NO SCHEMA BINDING", "e.sql": VIEW}
    dialects = [source.dialect for source in lw.load(written(tmp_path, files)).sources()]
    assert dialects == ["hive", "tsql", "postgres", "redshift", "ansi"]


def test_a_pipeline_is_known_by_its_content_and_what_is_not_read_is_named(tmp_path):
    (pipeline,) = samples()["pipeline"][0].values()
    unread = {"a.dtsx": "<x/>", "b.accdb": b"\0\1"}
    items = ["SparkJobDefinitionV1.json", "a.rdl"]
    unread |= {f"ws/{name}": "{}" for name in items}
    lineage = lw.load(written(tmp_path, {"load.json": pipeline, "tasks.json": '{"tasks": []}', **unread}))
    assert ("shop.s.coût", "shop.s.paid") in {(edge.source, edge.target) for edge in lineage.edges()}
    assert [(one.file, one.code) for one in lineage.warnings()] == [(path, "unsupported-item") for path in unread]


def test_a_no_break_space_in_a_quoted_name_stays():
    lineage = lw.from_sql('CREATE VIEW v AS\xa0SELECT "a\xa0b" FROM t', schema={"t": ["a b", "a\xa0b"]})
    assert [edge.source_column for edge in lineage.column_edges()] == ["a\xa0b"]
