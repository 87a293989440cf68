"""No process of ours runs a file from the current or the loaded folder."""

import os
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

#: `org` is what the standard library imports to find out whether it runs in Jython.
NAMES = {"org", "sitecustomize", "usercustomize", *sys.stdlib_module_names, *packages_distributions()}
WITH_WORKERS = """
import lineage_widget as lw
from lineage_widget.reading import parallel as reading
from lineage_widget.runtime import workers
reading._PLAINLY_MANY, workers.spare_cores = 1, lambda: 1
start, answers = workers.WorkQueue.start, []

def started(queue):
    start(queue)
    answers.append(queue._finished.get(timeout=60))
    queue._finished.put(answers[-1])

workers.WorkQueue.start = started
lineage = lw.load(".", cache=False)
assert answers and len(lineage.upstream("t20.a")) == 20
for name in ("a.html", "a.svg", "a.xml", "a.md"):
    lineage.save("../" + name)
lineage.show("t1")
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    for name in filter(str.isidentifier, NAMES - {"lineage_widget", "__main__"}):
        (folder / f"{name}.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'a').write(__name__ + ' ')")
    for number in range(20):
        (folder / f"t{number}.sql").write_text(f"CREATE TABLE t{number + 1} AS SELECT a + 1 AS a FROM t{number}")
    (folder / "lineage.yml").write_text("ignore: {files: ['*.py']}")
    return folder


def ran(folder, *command, **variables):
    """The folder's modules that a command runs."""
    own = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run(command, cwd=folder, env=own, capture_output=True, text=True, timeout=120)
    mark = folder.parent / "ran"
    assert mark.exists() or done.returncode == 0, done.stderr
    return mark.read_text().split() if mark.exists() else []


@pytest.mark.parametrize("entry", ["", "{folder}"], ids=["as a kernel has it", "as a script has it"])
def test_a_kernel_and_its_workers(folder, entry):
    script = folder.parent / "job.py"
    script.write_text(f"import sys; sys.path.insert(0, {entry.format(folder=folder)!r})\n{WITH_WORKERS}")
    assert ran(folder, sys.executable, script) == []


def test_the_servers_isolated_process(folder):
    script = folder.parent / "job.py"
    script.write_text(
        "import anyio, sys, anyio._backends._asyncio\n"
        "from lineage_widget.server.isolation import Isolation\n"
        "from lineage_widget.server.posted import Text, from_sql\n"
        "sys.path.insert(0, '')\n"
        "assert anyio.run(Isolation().run, 'sql', from_sql, [Text('<sql>', 'CREATE TABLE b AS SELECT x FROM a')])"
    )
    assert ran(folder, sys.executable, script) == []


def test_the_command_with_the_current_folder_on_its_path(folder):
    for file in folder.glob("*.py"):  # Python itself imports some of the others, before any line of ours.
        if file.stem not in ("org", "click", "yaml", "sqlglot", "sqlite3", "json", "csv", "msgspec"):
            file.unlink()
    command = Path(sys.executable).with_name("lineage-widget")
    assert ran(folder, command, "upstream", "t20.a", "-i", ".", PYTHONPATH=".") == []


def test_the_users_own_imports_go_on_working(folder):
    (folder / "mine.py").write_text("import org")
    script = folder.parent / "job.py"
    script.write_text("import sys; sys.path.insert(0, '')\nimport lineage_widget as lw\nlw.load('.')\nimport mine")
    assert ran(folder, sys.executable, script) == ["org"]


def test_freshness_runs_no_program_that_the_repository_names(tmp_path):
    import lineage_widget as lw

    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *arguments], cwd=folder, check=True)

    (folder := tmp_path / "project").mkdir()
    (folder / "a.sql").write_text("CREATE TABLE b AS SELECT x FROM a")
    (folder / ".gitattributes").write_text("*.sql filter=own")
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "a"]):
        git(*arguments)
    lw.load(folder).save(tmp_path / "a-graph.json")
    for key in ("filter.own.clean", "core.fsmonitor"):
        git("config", key, f"touch {tmp_path / 'ran'}; cat")
    os.utime(folder / "a.sql", (1, 1))
    assert lw.load(tmp_path / "a-graph.json").status(folder).verdict == "FRESH"
    assert not (tmp_path / "ran").exists()
