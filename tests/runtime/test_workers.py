"""Workers give what one process gives, and are gone afterwards whatever happens."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

import lineage_widget as lw
from lineage_widget.link import schedule, unit_binder
from lineage_widget.reading import parallel as reading
from lineage_widget.runtime import process, workers
from tests.runtime.test_cache import everything

COUNT = 30


@pytest.fixture
def folder(tmp_path):
    for number in range(COUNT):
        (tmp_path / f"t{number}.sql").write_text(f"CREATE TABLE t{number + 1} AS SELECT a + 1 AS a FROM t{number}")
    return tmp_path


@pytest.fixture
def own_reads(monkeypatch):
    """Start a worker at once. This process reads its first file only when the worker is at work, or has gone."""
    monkeypatch.setattr(reading, "_PLAINLY_MANY", 1)
    monkeypatch.setattr(workers, "spare_cores", lambda: 1)
    started, paths = [], []
    start, read = workers.WorkQueue.start, reading.read
    monkeypatch.setattr(workers.WorkQueue, "start", lambda self: started.append(self) or start(self))

    def late_read(files, job):
        if not paths:
            wait_for_a_worker(started[-1])
        paths.append(job.path)
        return read(files, job)

    monkeypatch.setattr(reading, "read", late_read)
    return paths


@pytest.fixture
def sabotage(monkeypatch, tmp_path_factory):
    """Have each worker run some code first."""

    def prepare(code):
        script = tmp_path_factory.mktemp("worker") / "script.py"
        script.write_text(
            f"import sys; sys.path[:] = {sys.path!r}\n{code}\n"
            "import lineage_widget.runtime.workers as w; w.serve(sys.stdin.buffer, sys.stdout.buffer, *sys.argv[-2:])"
        )
        monkeypatch.setattr(process, "_SCRIPT", script)

    return prepare


def wait_for_a_worker(queue):
    while queue._finished.empty() and any(thread.is_alive() for _, thread in queue._running):
        time.sleep(0.01)


def running_workers():
    children = (child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in children if "lineage_widget.runtime.workers" in " ".join(child.cmdline())]


def test_workers_give_the_same_graph(folder, request):
    alone = everything(lw.load(folder, cache=False))
    own_reads = request.getfixturevalue("own_reads")
    assert everything(lw.load(folder, cache=False)) == alone
    assert len(own_reads) < COUNT
    assert not running_workers()


@pytest.mark.parametrize("dies", [False, True])
def test_binding_in_workers_gives_the_same_graph(tmp_path, monkeypatch, sabotage, dies):
    for number in range(COUNT):
        (tmp_path / f"a{number}.sql").write_text(f"CREATE TABLE a{number} AS SELECT x + y AS c{number}, k FROM s, u")
        (tmp_path / f"b{number}.sql").write_text(f"CREATE VIEW b{number} AS SELECT * FROM a{number} JOIN m USING (k)")
    (tmp_path / "m.sql").write_text("CREATE TABLE m AS SELECT k FROM a0; INSERT INTO n SELECT * FROM m, n")
    alone = everything(lw.load(tmp_path, cache=False))
    monkeypatch.setattr(schedule, "MANY_WRITES", 1)
    monkeypatch.setattr(schedule, "_MANY_READY", 5)
    monkeypatch.setattr(workers, "spare_cores", lambda: 2)
    if dies:
        sabotage("import lineage_widget.link.unit_binder as b; b.UnitBinder = None")
    own, start, bind, turn = set(), workers.WorkQueue.start, unit_binder.UnitBinder.bind, sys.getswitchinterval()
    monkeypatch.setattr(
        workers.WorkQueue, "start", lambda self: self._running or start(self) or wait_for_a_worker(self)
    )
    monkeypatch.setattr(
        unit_binder.UnitBinder, "bind", lambda self, at, ends: own.add(ends.target) or bind(self, at, ends)
    )
    assert everything(lw.load(tmp_path, cache=False)) == alone
    assert (len(own) == 2 * COUNT + 2) == dies
    assert (running_workers(), sys.getswitchinterval()) == ([], turn)


@pytest.mark.parametrize("fault", ["no processes", "dies at the start", "dies at work"])
def test_without_working_workers_it_reads_alone(folder, own_reads, monkeypatch, sabotage, fault):
    if fault == "no processes":
        monkeypatch.setattr(sys, "executable", str(folder / "no-python"))
    else:
        sabotage("raise SystemExit" if "start" in fault else "import lineage_widget.reading.cached as r; r.read = None")
    assert len(lw.load(folder, cache=False).upstream(f"t{COUNT}.a")) == COUNT
    assert len(own_reads) == COUNT


def test_interrupting_leaves_no_worker(folder, own_reads, monkeypatch):
    seen = []

    def interrupt(files, job):
        seen.extend(running_workers())
        raise KeyboardInterrupt

    monkeypatch.setattr(reading, "read", interrupt)
    with pytest.raises(KeyboardInterrupt):
        lw.load(folder, cache=False)
    assert seen
    assert not running_workers()


def test_a_busy_worker_ends_when_its_parent_is_killed(tmp_path):
    (tmp_path / "busy.py").write_text(
        "import time\ndef work(requests, answers):\n    answers.write(b'!'); answers.flush(); time.sleep(600)\n"
    )
    (tmp_path / "parent.py").write_text(
        "import busy; from lineage_widget.runtime import process\n"
        "child = process.start(busy.work); child.stdout.read(1); print(child.pid, flush=True); input()\n"
    )
    command = [sys.executable, tmp_path / "parent.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    with suppress(psutil.NoSuchProcess):
        for _ in range(600):
            if worker.status() == psutil.STATUS_ZOMBIE:  # It has ended, and nothing has collected it yet.
                return
            time.sleep(0.1)
        worker.kill()
        pytest.fail("The worker outlived its parent.")


def test_a_script_without_a_guard_runs_once_and_is_silent_when_piped(folder):
    script = folder / "script.py"
    script.write_text(
        "import multiprocessing, lineage_widget as lw\n"
        "from lineage_widget.reading import parallel as reading; from lineage_widget.runtime import progress\n"
        "multiprocessing.set_start_method('spawn')\n"
        "reading._PLAINLY_MANY = progress._QUIET_SECONDS = 0\n"
        f"print(len(lw.load({str(folder / '*.sql')!r}, cache=False).edges()))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{COUNT}\n", "")


def test_the_progress_bar_is_drawn_and_taken_away(folder, capsys):
    lw.load(folder, cache=False, progress=True)
    first, *_, last, after = capsys.readouterr().err.lstrip("\r").split("\r")
    assert first.startswith("Reading files [")
    assert first.endswith(f"of {COUNT}")
    assert (last.strip(), after) == ("", "")
