"""Virtual environments outside the checkout, made by uv."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--no-config"]
_NODE = ("node", "nodejs", "npm", "npx", "corepack", "yarn", "pnpm")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{' '.join(map(str, command))}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def python(version):
    """That Python's program. Without one the test fails, since a skip would pass for a check."""
    variable = f"LINEAGE_WIDGET_PYTHON_{version.replace('.', '')}"
    for candidate in [os.environ[variable]] if variable in os.environ else _candidates(version):
        asked = [candidate, "-c", "import sys; print(*sys.version_info[:2], sep='.')"]
        if shutil.which(candidate) and subprocess.run(asked, capture_output=True, text=True).stdout.strip() == version:
            return candidate
    pytest.fail(f"No Python {version}. Run `.venv/bin/uv python install {version}`, or set {variable} to its program.")


def _candidates(version):
    yield subprocess.run([*UV, "python", "find", "--system", version], capture_output=True, text=True).stdout.strip()
    versions = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    yield from map(str, sorted(versions.glob(f"{version}.*/bin/python")))


def without_node(folder):
    """A folder with a link to each program on the PATH, but for Node's and those of our own environment."""
    for place in os.get_exec_path():
        for program in Path(place).glob("*") if not place.startswith(sys.prefix) else ():
            if program.name not in _NODE and not os.path.lexists(folder / program.name):
                (folder / program.name).symlink_to(program.absolute())
    return folder


def variables(*path):
    """For a process that knows nothing of the Python that runs the tests."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VIRTUAL_ENV"))}
    return kept | {"PATH": os.pathsep.join(map(str, path))}
