"""Hidden folders and what git ignores hold stale copies, which add no edges."""

import json
import os
import random
import shutil
import subprocess

import pytest

import lineage_widget as lw
from lineage_widget.inputs.file import InputFile, Settings
from lineage_widget.inputs.stores import Folder
from lineage_widget.reading.selection import SelectedFiles

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is the referee")


def git(root, *arguments):
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
    return subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True, text=True).stdout


def scripts(*paths):
    return {path: f"CREATE TABLE t{number} AS SELECT x FROM s" for number, path in enumerate(paths)}


def read(*inputs):
    return sorted(source.file for source in lw.load(*inputs).sources() if source.format != "unreadable")


def edges(lineage):
    return sorted((edge.source, edge.target) for edge in lineage.edges())


def zipped(root):
    return shutil.make_archive(str(root.parent / "z"), "zip", root)


TREE = {
    ".gitignore": "# Output\nbuild/\n*.gen.sql\n!keep.gen.sql\n/top.sql\nout/*\n!out/in.sql\n",
    "a/.gitignore": "!*.gen.sql\nown.sql\r\n",
    **scripts("top.sql", "x.gen.sql", "own.sql", "keep.gen.sql", ".dot.sql", "out/in.sql", "out/no.sql"),
    **scripts("a/top.sql", "a/x.gen.sql", "a/own.sql", "a/build/keep.gen.sql", "a/.old/x.sql", ".Trash/x.sql"),
}
WANTED = [".dot.sql", "a/top.sql", "a/x.gen.sql", "keep.gen.sql", "out/in.sql", "own.sql"]


@pytest.mark.parametrize("given", [lambda root: root, zipped, lambda root: root / "**/*.sql", lambda root: root / "*"])
def test_hidden_and_ignored_files_are_skipped(folder, given):
    assert read(given(folder(TREE))) == WANTED


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (".Trash", ["x.sql"]),
        ("a/build", ["keep.gen.sql"]),
        ("out", ["in.sql", "no.sql"]),
        ("x.gen.sql", ["x.gen.sql"]),
        ("x.*.sql", ["x.gen.sql"]),
        ("*/build/*.sql", ["a/build/keep.gen.sql"]),
        ("**/.old/*.sql", ["a/.old/x.sql"]),
    ],
)
def test_what_is_named_is_read(folder, name, expected):
    root = folder(TREE | {".git/HEAD": ""})
    assert read(root / name) == expected


def test_rules_from_above_count_within_one_repository(folder):
    root = folder({".gitignore": "/a/b/old/\ntmp.sql", **scripts("a/b/x.sql", "a/b/tmp.sql", "a/b/old/x.sql")})
    everything = ["old/x.sql", "tmp.sql", "x.sql"]
    assert read(root / "a/b") == everything
    (root / ".git").mkdir()
    assert read(root / "a/b") == ["x.sql"]
    (root / "a/.git").mkdir()
    assert (read(root / "a/b"), len(read(root))) == (everything, 3)


@needs_git
def test_git_agrees_on_random_rules(folder):
    chance = random.Random(0)
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/c d/", "a/b/a/"]
    paths = [prefix + name for prefix in folders for name in ("a.sql", "b.sql", "#c.sql")]
    parts = ["a", "b", "*", "**", "*.sql", "a.sql", "[ab].sql", "?", "c\\ d", "\\#c.sql", "a*", "[!a]*"]
    root = folder(dict.fromkeys(paths, ""))
    git(root, "init", "-q")

    def line():
        middle = "/".join(chance.choices(parts, k=chance.choice([1, 1, 2, 3])))
        return chance.choice(["", "", "!"]) + chance.choice(["", "", "/"]) + middle + chance.choice(["", "", "/", " "])

    for _ in range(150):
        rules = {f"{prefix}.gitignore": "\n".join(line() for _ in range(3)) for prefix in ("", "a/", "a/b/")}
        folder(rules)
        expected = git(root, "ls-files", "-oz", "--exclude-standard", "*.sql").split("\0")[:-1]
        assert [path for path in SelectedFiles(Folder(root)).paths if path.endswith(".sql")] == sorted(expected), rules


@needs_git
@pytest.mark.parametrize("way", ["index 2", "index 3", "index 4", "split", "sha256", "worktree", "zip", "git archive"])
def test_what_git_tracks_is_read_though_a_rule_fits(folder, tmp_path, way):
    tracked = [f"lib/{'long' * 40}.sql", "lib/é.sql", "x.sql"]
    root = folder({".gitignore": "*.sql\nlib/", **scripts(*tracked, "draft.sql", "lib/draft.sql")})
    git(root, "init", "-q", *["--object-format=sha256"] * (way == "sha256"))
    git(root, "add", "-f", ".gitignore", *tracked)
    git(root, "commit", "-qm", "Start")
    given = root
    if way == "index 3":
        git(root, "update-index", "--skip-worktree", tracked[0])
    elif way in ("index 4", "split"):
        git(root, "update-index", "--split-index" if way == "split" else "--index-version=4")
    elif way == "worktree":
        git(root, "worktree", "add", "-q", given := tmp_path / "tree")
    elif way == "git archive":
        git(root, "archive", "-o", given := tmp_path / "a.zip", "HEAD")
    elif way == "zip":
        given = zipped(root)
    assert (read(given), list(lw.load(given).warnings())) == (tracked, [])
    assert read(root / "lib") == sorted(path[4:] for path in [*tracked[:2], "lib/draft.sql"])


@pytest.mark.parametrize("more", [{}, {".git/index": "DIRC\0\0\0\2\0\0\0\7cut short"}])
def test_without_an_index_a_pattern_that_leaves_out_lineage_is_reported(folder, more):
    files = {".gitignore": "*.json\nbuild/\n*.ddl\nout/*\n*.hql", "secrets.json": "{}"}
    lineage = lw.load(folder(files | more | scripts("a.sql", "b.ddl", "c.hql", "build/a.sql", "out/a.sql")))
    found = [(warning.code, warning.file, warning.line) for warning in lineage.warnings()]
    assert found == [("ignored-file", ".gitignore", 3), ("ignored-file", ".gitignore", 5)]
    assert "b.ddl" in lineage.warnings()[0].message


def test_the_error_for_no_lineage_says_what_was_skipped(folder):
    root = folder({".gitignore": "\nbuild/", **scripts("build/a.sql", ".old/deep/a.sql")})
    for given in (root, zipped(root)):
        with pytest.raises(
            lw.LineageError, match=r"(?s)build/a.sql, by `build/` in .gitignore, line 2.*folder \.old/$"
        ):
            lw.load(given)


def test_broken_rules_ignore_nothing(folder):
    lineage = lw.load(folder({".gitignore": "!\n[z-a]\nx\\\n/\n[", "a/.gitignore": b"\0\1\2", **scripts("a/x.sql")}))
    assert edges(lineage) == [("s", "t0")]
    assert [(warning.code, warning.file) for warning in lineage.warnings()] == [("unreadable-file", "a/.gitignore")]


def test_a_changed_rule_shows_in_a_warm_load(folder):
    root = folder(scripts("a.sql", "b/a.sql"))
    for rule, expected in (("", ["a.sql", "b/a.sql"]), ("b/", ["a.sql"]), ("", ["a.sql", "b/a.sql"])):
        folder({".gitignore": rule})
        assert read(root) == expected


def test_a_link_into_an_ignored_folder_is_followed(folder):
    root = folder({".gitignore": "build/", **scripts("build/sql/a.sql", "build/b.sql")})
    (root / "current").symlink_to("build/sql")
    assert read(root) == ["current/a.sql"]


def test_a_skipped_folders_config_is_not_read(folder):
    files = {".gitignore": "build/\nlineage.yml", "build/data.csv": "a\n1", **scripts("a/x.sql")}
    files |= {".old/lineage.yml": "[", "build/lineage.yml": "[", "a/lineage.yml": "tags: {own: s}"}
    assert lw.load(folder(files)).info("s").tags == ("own",)


@pytest.mark.parametrize("given", [lambda root: root, zipped])
@pytest.mark.parametrize(
    ("target", "packages"), [("target", "dbt_packages"), ("build/dbt", "vendor"), (".out/target", ".packages")]
)
def test_what_dbt_generates_is_read(folder, given, target, packages):
    model = {"resource_type": "model", "name": "m", "package_name": "p", "schema": "gold"}
    metadata = {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "project_name": "p"}
    lineage = lw.load(given(folder({
        ".gitignore": "target/\ndbt_packages/\nbuild/\nvendor/\n*.json",
        "p/dbt_project.yml": f"name: p\ntarget-path: {target}\npackages-install-path: {packages}",
        "p/models/m.sql": "SELECT x FROM {{ ref('base') }}",
        f"p/{target}/manifest.json": json.dumps({"metadata": metadata, "nodes": {"model.p.m": model}}),
        f"p/{packages}/q/dbt_project.yml": "name: q",
        f"p/{packages}/q/models/base.sql": "SELECT x FROM raw",
        **scripts("java/target/a.sql", "p/build/a.sql", "p/.out/a.sql"),
    })))  # fmt: skip
    assert edges(lineage) == [("base", "gold.m"), ("raw", "base")]


def test_ignored_data_files_keep_their_headers_and_nothing_else(folder):
    root = folder({
        ".gitignore": "*.csv\nbuild/\ndata/", ".git/HEAD": "",
        "p/dbt_project.yml": "name: p", "p/seeds/rates.csv": "day,rate\n1,2",
        "p/models/m.sql": "SELECT * FROM {{ ref('rates') }}",
        "build/p/dbt_project.yml": "name: p", "build/p/seeds/rates.csv": "stale\n1",
        "data/mapping.csv": "Source Table,Target Table\na,b", "data/big.parquet": "PAR1",
    })  # fmt: skip
    lineage = lw.load(root)
    assert (edges(lineage), [column.name for column in lineage.info("m").columns]) == (
        [("rates", "m")],
        ["day", "rate"],
    )
    assert InputFile("", SelectedFiles(Folder(root)), Settings()).matching("data/*") == [
        "data/big.parquet",
        "data/mapping.csv",
    ]


def test_code_finds_its_ignored_settings_but_no_stale_module(folder):
    job = """import json
from pkg.names import SOURCE
spark.table(SOURCE).write.saveAsTable(json.load(open("local.json"))["target"])
"""
    lineage = lw.load(folder({
        ".gitignore": "build/\nlocal.json", "job.py": job, "local.json": '{"target": "gold.t"}',
        "src/pkg/names.py": "SOURCE = 'fresh'", "build/pkg/names.py": "SOURCE = 'stale'",
    }))  # fmt: skip
    assert (edges(lineage), list(lineage.warnings())) == ([("fresh", "gold.t")], [])


def test_an_ignored_platform_file_still_names_its_item(folder):
    platform = json.dumps({"metadata": {"type": "Warehouse", "displayName": "Sales"}})
    files = {".gitignore": ".*", "w/.platform": platform, "w/t.sql": "CREATE TABLE dbo.t (x INT)"}
    root = folder(files | {".old/w/.platform": platform, ".old/w/u.sql": "CREATE TABLE dbo.u (x INT)"})
    assert [node.id for node in lw.load(root).nodes()] == ["sales.dbo.t"]


def test_the_items_that_fabric_exports_inside_another_are_not_hidden(tmp_path):
    file = tmp_path / "Logs.Eventhouse" / ".children" / "Taxi.KQLDatabase" / "DatabaseSchema.kql"
    file.parent.mkdir(parents=True)
    file.write_text(".create-merge table trips (id:int)")
    assert [node.id for node in lw.load(tmp_path).nodes()] == ["taxi.trips"]
