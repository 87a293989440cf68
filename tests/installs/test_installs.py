"""The last commit, installed as users install it. These need a package index."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from importlib.metadata import distributions
from pathlib import Path

import httpx
import psutil
import pytest

import lineage_widget as lw
from tests.installs.environments import ROOT, UV, python, run, variables

pytestmark = pytest.mark.slow
NOTICES = "lineage_widget/widget/static/THIRD-PARTY-NOTICES.txt"


def test_the_wheel_holds_the_package_and_nothing_else(wheel, clone):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        notices = archive.read(NOTICES).decode()
    about = {
        f"lineage_widget-{lw.__version__}.dist-info/{name}"
        for name in ("METADATA", "WHEEL", "RECORD", "entry_points.txt")
    }
    tracked = run("git", "ls-files", "-z", "lineage_widget", cwd=clone / "src").strip("\0").split("\0")
    assert names == about | set(tracked)
    assert "lineage_widget/py.typed" in names
    assert [
        name for name in tracked if not re.search(r"\.py$|\.jinja$|/py.typed$|/static/\w+\.js$|/demo_project/", name)
    ] == [NOTICES]
    bundled = json.loads((clone / "js" / "package.json").read_text())["dependencies"]
    assert bundled and [name for name in bundled if name not in notices] == []


@pytest.mark.parametrize(
    ("source", "version", "resolution", "extras"),
    [
        ("wheel", "3.10", "lowest", ""),
        ("git", "3.10", "lowest", "[fast]"),
        ("git", "3.10", "newest", ""),
        ("wheel", "3.10", "newest", "[fast]"),
        ("git", "3.13", "lowest", ""),
        ("wheel", "3.13", "lowest", "[fast]"),
        ("wheel", "3.13", "newest", ""),
        ("git", "3.13", "newest", "[fast]"),
    ],
)
def test_the_main_job(source, version, resolution, extras, wheel, clone, programs, tmp_path):
    folder, work = tmp_path / "environment", tmp_path / "work"
    run(*UV, "venv", "--quiet", "--python", python(version), folder)
    wanted = [f"lineage-widget{extras} @ {wheel.as_uri() if source == 'wheel' else f'git+{clone.as_uri()}'}"]
    wanted += ["--only-binary", "sqlglotc"]
    if resolution == "lowest":
        [about] = distributions(path=[str(wheel)])
        # Left to itself, uv raises a floor for the sake of some newer indirect dependency. PyYAML's has no wheel for 3.13.
        floors = [one if "yaml" in one else one.replace(">=", "==") for one in about.requires if "extra ==" not in one]
        wanted += [*floors, "--resolution", "lowest-direct", "--only-binary", "pyyaml"]
    own = variables(folder / "bin", programs)
    run(*UV, "pip", "install", "--quiet", "--python", folder, *wanted, env=own, cwd=tmp_path)
    work.mkdir()
    job = shutil.copy(Path(__file__).with_name("main_job.py"), work)
    found = json.loads(run(folder / "bin" / "python", job, env=own, cwd=work).splitlines()[-1])
    assert (found["python"], found["compiled"]) == (version, bool(extras))
    assert found["ipywidgets"].startswith("7.7.") == found["sqlglot"].startswith("30.8.") == (resolution == "lowest")


def test_the_lab_command_in_a_fresh_clone(programs, tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    home, log = tmp_path / "jupyter", tmp_path / "log"
    own = variables(programs) | {f"JUPYTER_{name}_DIR": str(home) for name in ("CONFIG", "DATA", "RUNTIME")}
    command = [python("3.13"), "dev.py", "lab", "--no-browser", "--ip=127.0.0.1", "--port=0"]
    with log.open("w") as output:
        process = psutil.Popen(command, cwd=tmp_path / "clone", env=own, stdout=output, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + 600
        while not (found := re.search(r"(http://127\.0\.0\.1:[1-9]\d*)/lab\S*\?token=(\w+)", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.5)
        with httpx.Client(base_url=found[1], params={"token": found[2]}, trust_env=False, timeout=60) as http:
            assert http.get("/api/contents/quickstart.ipynb").json()["type"] == "notebook"
            assert "anywidget" in http.get("/lab", follow_redirects=True).text
    finally:
        started = [*process.children(recursive=True), process] if process.poll() is None else []
        for one in started:
            one.kill()
        psutil.wait_procs(started)


def test_the_test_command_in_a_fresh_clone(tmp_path):
    """Its set-up and every check, with only a few of the tests."""
    run("git", "clone", "--quiet", ROOT, tmp_path)
    own = variables(*(place for place in os.get_exec_path() if not place.startswith(sys.prefix)))
    said = run(python("3.13"), "dev.py", "test", "tests/widget/browser/test_page.py", cwd=tmp_path, env=own)
    assert said.endswith("All checks passed.\n")
    assert run("git", "status", "--porcelain", cwd=tmp_path) == ""


def test_a_missing_python_fails_and_says_what_to_do(monkeypatch):
    monkeypatch.setenv("LINEAGE_WIDGET_PYTHON_399", sys.executable)
    with pytest.raises(pytest.fail.Exception, match=r"uv python install 3\.99"):
        python("3.99")
