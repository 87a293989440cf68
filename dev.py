#!/usr/bin/env python3
"""Set up what a task needs, from the virtual environment on, and run it. Needs only Python 3.10 or later.

python3 dev.py lab          open JupyterLab on the quickstart; further arguments go to JupyterLab
python3 dev.py test         run every test and check
python3 dev.py test-slow    run the checks that take long: Firefox, other hosts, Spark, PostgreSQL, and installs
"""

from __future__ import annotations  # An older Python must get as far as the message.

import hashlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
#: For each program: the commands that provide it, and its packages for each package manager.
PROGRAMS = {
    "Node.js 18 or later, with npm": (
        ["npm"],
        {"apt-get": "nodejs npm", "dnf": "nodejs npm", "pacman": "nodejs npm", "apk": "nodejs npm", "brew": "node"},
    ),
    "Chromium": (
        ["chromium", "chromium-browser", "google-chrome"],
        {"apt-get": "chromium", "dnf": "chromium", "pacman": "chromium", "apk": "chromium", "brew": "--cask chromium"},
    ),
    "Firefox": (
        ["firefox-esr", "firefox"],
        {"apt-get": "firefox-esr", "dnf": "firefox", "pacman": "firefox", "apk": "firefox", "brew": "--cask firefox"},
    ),
    "Java 17 or later": (
        ["java"],
        {"apt-get": "default-jre-headless", "dnf": "java-17-openjdk", "pacman": "jre17-openjdk", "brew": "openjdk@17"},
    ),
    "PostgreSQL": (
        ["initdb", "pg_createcluster"],  # Debian keeps initdb off the PATH.
        {"apt-get": "postgresql", "dnf": "postgresql-server", "pacman": "postgresql", "brew": "postgresql"},
    ),
}
INSTALL = {"apt-get": "install -y", "dnf": "install -y", "pacman": "-S --noconfirm", "apk": "add", "brew": "install"}


def run(*command: str | Path, folder: Path = ROOT) -> bool:
    path = f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"
    program = shutil.which(str(command[0]), path=path) or str(command[0])
    # The tests start many processes, each of which would otherwise compile every library again.
    environment = {**os.environ, "PATH": path, "PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.run([program, *command[1:]], cwd=folder, env=environment).returncode == 0


def once(stamp: Path, inputs: list[Path], *command: str | Path, folder: Path = ROOT) -> None:
    """Run an install command, unless it has already run on the same inputs."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        if not run(*command, folder=folder):
            sys.exit(f"Set-up failed: {' '.join(map(str, command))}")
        stamp.write_text(digest)


def python_packages(extras: str) -> None:
    if not shutil.which("pip", path=BIN) and not run(sys.executable, "-m", "venv", VENV):
        sys.exit("Install Python's venv module (python3-venv on Debian and Ubuntu), then run this again.")
    if not shutil.which("uv", path=BIN) and not run(BIN / "python", "-m", "pip", "install", "-q", "uv"):
        sys.exit("Set-up failed: pip could not install uv.")
    # Where the newest sqlglotc has no wheel, building it takes minutes and a C compiler.
    install = ("uv", "pip", "install", "-q", "--python", BIN / "python", "--only-binary=sqlglotc", "-e", f".[{extras}]")
    once(VENV / f"installed-{extras}", [ROOT / "pyproject.toml"], *install)


def system_program(name: str) -> None:
    commands, packages = PROGRAMS[name]
    if any(map(shutil.which, commands)):
        return
    manager = next((manager for manager in packages if shutil.which(manager)), None)
    if manager is None:
        sys.exit(f"Install {name} and put it on PATH, then run this again.")
    install = [manager, *INSTALL[manager].split(), *packages[manager].split()]
    prefix = [] if manager == "brew" or os.geteuid() == 0 else ["sudo", "-n"]
    may = not prefix or (shutil.which("sudo") and not subprocess.run([*prefix, "true"], capture_output=True).returncode)
    if may and (manager != "apt-get" or run(*prefix, "apt-get", "update", "-qq")):
        run(*prefix, *install)
    if not any(map(shutil.which, commands)):
        sys.exit(f"Install {name} ({' '.join(prefix[:1] + install)}), then run this again.")


def checked(checks: dict[str, tuple[str, ...]]) -> int:
    """Run them all, so that one failure hides no other."""
    failed = []
    for name, command in checks.items():
        print(f"\n== {name}", flush=True)
        start = time.monotonic()
        if not run(*command, folder=ROOT / "js" if command[0] == "npm" else ROOT):
            failed.append(name)
        print(f"({time.monotonic() - start:.0f} s)", flush=True)
    print(f"\nFailed: {', '.join(failed)}" if failed else "\nAll checks passed.")
    return bool(failed)


def lab(arguments: list[str]) -> int:
    python_packages("lab")
    # JupyterLab refuses root, which is the only user of many containers.
    as_root = ["--allow-root"] if os.name != "nt" and os.geteuid() == 0 and "--allow-root" not in arguments else []
    try:
        return not run("jupyter", "lab", "examples/quickstart.ipynb", *as_root, *arguments)
    except KeyboardInterrupt:
        return 0


def test(arguments: list[str]) -> int:
    system_program("Node.js 18 or later, with npm")
    system_program("Chromium")
    node = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout.strip()
    if int(node.lstrip("v").partition(".")[0]) < 18:
        print(f"This is Node.js {node}. If a JS check fails, install Node.js 18 or later.")
    python_packages("dev")
    js = ROOT / "js"
    once(js / "node_modules" / ".installed", sorted(js.glob("package*.json")), "npm", "ci", "--silent", folder=js)
    return checked(
        {
            "ruff": ("ruff", "check", "."),
            "formatting": ("ruff", "format", "--check", "."),
            "mypy": ("mypy",),
            "import-linter": ("lint-imports",),
            "tsc": ("npm", "run", "--silent", "typecheck"),
            "JS linter": ("npm", "run", "--silent", "lint"),
            "JS tests": ("npm", "run", "--silent", "test"),
            "committed bundle": ("npm", "run", "--silent", "check-bundle"),
            "pytest, with browser tests": ("pytest", "-q", "-n", "2", "--dist", "loadfile", *arguments),
        }
    )


def test_slow(arguments: list[str]) -> int:
    system_program("Chromium")
    system_program("Firefox")
    system_program("Java 17 or later")
    system_program("PostgreSQL")
    python_packages("dev,slow")
    return checked({"slow tests": ("pytest", "-q", "-m", "slow", *arguments)})


TASKS = {"lab": lab, "test": test, "test-slow": test_slow}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("This needs Python 3.10 or later.")
    sys.exit(TASKS[sys.argv[1]](sys.argv[2:]))
