import json
import os
import shutil
import subprocess

import pytest

import lineage_widget as lw

STAMP, SECONDS = "2025-03-01T08:00:00.1234567Z", 1740816000
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def put(file, text="x", modified=None):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    if modified:
        os.utime(file, (modified, modified))
    return file


def fragment(file, **stamp):
    nodes = [{"id": "a", "type": "silver"}, {"id": "b", "type": "gold"}]
    return put(file, json.dumps({"metadata": stamp, "nodes": nodes, "edges": [{"from": "a", "to": "b"}]}))


def git(folder, *arguments):
    command = [
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
        *arguments,
    ]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder):
    git(folder, "add", ".")
    git(folder, "commit", "-m", "change")
    return git(folder, "rev-parse", "--short", "HEAD")


def verdicts(wiki, folder):
    return [(file.verdict, file.method, file.changed) for file in lw.load(wiki).status(folder).files]


@pytest.mark.parametrize("stamp", [STAMP, "2025-03-01T10:00:00+02:00", "2025-03-01T08:00:00"])
def test_modification_times_decide_outside_git(stamp, tmp_path):
    file = fragment(tmp_path / "wiki/a-graph.json", generatedAt=stamp)
    put(tmp_path / "dp/old.yaml", modified=SECONDS - 5)
    assert verdicts(file, tmp_path / "dp") == [("FRESH", "mtime", ())]
    put(tmp_path / "dp/sub/new.yaml", modified=SECONDS + 5)
    assert verdicts(file, tmp_path / "dp") == [("STALE", "mtime", ("sub/new.yaml",))]
    assert lw.load(file).trust_chain("b", folder=tmp_path / "dp")[0].weak == ("stale",)


def test_generated_files_inside_the_folder_do_not_count(tmp_path):
    file = fragment(tmp_path / "wiki/own.json", generatedAt=STAMP)
    for name in ("b-graph.json", "viewer.html", "explain_graph.py"):
        put(tmp_path / "wiki" / name)
    put(tmp_path / "site/viewer.html")
    assert verdicts(file, tmp_path) == [("STALE", "mtime", ("site/viewer.html",))]


def test_the_overall_verdict_is_the_worst(tmp_path):
    fragment(tmp_path / "wiki/a-graph.json", generatedAt=STAMP)
    fragment(tmp_path / "wiki/b-graph.json")
    fragment(tmp_path / "wiki/c-graph.json", generatedAt="yesterday")
    status = lw.load(tmp_path / "wiki").status(tmp_path)
    assert (status.verdict, [file.verdict for file in status.files]) == ("UNKNOWN", ["FRESH", "UNKNOWN", "UNKNOWN"])
    put(tmp_path / "new")
    assert lw.load(tmp_path / "wiki").status(tmp_path).verdict == "STALE"
    with pytest.raises(lw.LineageError, match="nowhere"):
        lw.load(tmp_path / "wiki").status(tmp_path / "nowhere")


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init")
    put(tmp_path / "dp/a.yaml")
    return commit(tmp_path)


@needs_git
def test_git_decides_in_a_clean_tree(tmp_path, repository):
    dp = tmp_path / "dp"
    file = fragment(dp / "a-graph.json", generatedAt=STAMP, sourceCommit=repository)
    assert verdicts(file, dp) == [("FRESH", "git", ())]
    put(tmp_path / "elsewhere.txt")
    commit(tmp_path)
    assert verdicts(file, dp) == [("FRESH", "git", ())]
    put(dp / "é.yaml")
    assert verdicts(file, dp) == [("STALE", "mtime", ("a.yaml", "é.yaml"))]
    commit(tmp_path)
    assert verdicts(file, dp) == [("STALE", "git", ("é.yaml",))]


@needs_git
@pytest.mark.parametrize("stated", ["deadbeef", "HEAD", "--output=written"])
def test_only_a_known_commit_id_reaches_git(stated, tmp_path, repository):
    file = fragment(tmp_path / "a-graph.json", generatedAt=STAMP, sourceCommit=stated)
    assert verdicts(file, tmp_path / "dp") == [("STALE", "mtime", ("a.yaml",))]
    assert list(tmp_path.rglob("written*")) == []


@needs_git
def test_git_does_not_vouch_for_a_folder_that_it_ignores(tmp_path, repository):
    put(tmp_path / ".gitignore", "out\n")
    put(tmp_path / "out/a.yaml")
    file = fragment(tmp_path / "a-graph.json", generatedAt=STAMP, sourceCommit=repository)
    assert verdicts(file, tmp_path / "out") == [("STALE", "mtime", ("a.yaml",))]


@needs_git
def test_a_saved_fragment_is_stamped_with_its_inputs_commit(tmp_path, repository):
    lw.load(fragment(tmp_path / "a-graph.json")).save(tmp_path / "b-graph.json")
    (file,) = lw.load(tmp_path / "b-graph.json").status(tmp_path).files
    assert (file.verdict, file.commit, file.producer, file.age) == (
        "FRESH",
        repository,
        "lineage-widget",
        "under a minute",
    )
