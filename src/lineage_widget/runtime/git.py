"""Ask git about a folder, without running anything that the folder brings along.

A repository's own settings can name programs: filters, hooks, a file monitor, a transport for missing objects. So
files are compared under an empty configuration, which gets only the settings that say how to read them.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

_SECONDS = 60
_PASSED_ON = r"^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|longpaths|excludesfile)$"
_SHA256 = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"


def head_commit(folder: Path) -> str | None:
    """The short id of the commit that is checked out around a folder, if any."""
    return (_run_git(folder, "rev-parse", "--short", "--verify", "HEAD") or "").strip() or None


def changed_files(folder: Path, *commits: str) -> list[str] | None:
    """The files that differ between two commits, or between one and the folder. None where git cannot tell.

    Git would look inside a submodule under that one's own settings, so it is only asked for the submodule's commit.
    """
    options = ("--name-only", "--relative", "--no-renames", "--no-ext-diff", "--ignore-submodules=dirty")
    return _list_files(folder, "diff", *options, *commits)


def uncommitted_files(folder: Path) -> list[str] | None:
    """The changed and new files, and the submodules that have any. None for a folder that git does not track."""
    tracked = _list_files(folder, "ls-files", "--stage")
    if not tracked:
        return None
    changed, new = changed_files(folder, "HEAD"), _list_files(folder, "ls-files", "--others", "--exclude-standard")
    if changed is None or new is None:
        return None
    submodules = [line.partition("\t")[2] for line in tracked if line.startswith("160000 ")]
    present = [name for name in submodules if (folder / name / ".git").exists() and not (folder / name).is_symlink()]
    return [*changed, *new, *(name for name in present if name != "./" and uncommitted_files(folder / name))]


def _list_files(folder: Path, command: str, *arguments: str) -> list[str] | None:
    asked = ("--absolute-git-dir", "--show-toplevel", "--git-common-dir", "--verify", "HEAD")
    places = (_run_git(folder, "rev-parse", *asked) or "").splitlines()
    if len(places) != 4:
        return None
    own, top, common, head = places
    settings = (_run_git(folder, "config", "-z", "--get-regexp", _PASSED_ON) or "").split("\0")
    with tempfile.TemporaryDirectory() as empty:
        Path(empty, "refs").mkdir()
        Path(empty, "config").write_text(_SHA256 if len(head) == 64 else "")
        if (excluded := folder / common / "info" / "exclude").is_file():
            Path(empty, "info").mkdir()
            shutil.copyfile(excluded, Path(empty, "info", "exclude"))
        # The user's own settings may turn these two on, and both would then run the repository's files.
        settings += ["core.fsmonitor\n", f"core.hooksPath\n{empty}"]
        output = _run_git(
            folder,
            *(word for setting in filter(None, settings) for word in ("-c", setting.replace("\n", "=", 1))),
            *(command, "-z", *(head if word == "HEAD" else word for word in arguments), "--", "."),
            GIT_DIR=own,
            GIT_WORK_TREE=top,
            GIT_COMMON_DIR=empty,
            GIT_OBJECT_DIRECTORY=str((folder / common / "objects").resolve()),
        )
    return None if output is None else list(filter(None, output.split("\0")))


def _run_git(folder: Path, *arguments: str, **variables: str) -> str | None:
    """What git prints, or None where it fails or is not installed."""
    # Windows looks for a bare name in the current folder, and any system does if the PATH has a relative entry.
    places = [Path(place) for place in os.get_exec_path() if Path(place).is_absolute()]
    outside = [place for place in places if not place.resolve().is_relative_to(folder.resolve())]
    programs = (shutil.which(str(place / ("git.exe" if os.name == "nt" else "git"))) for place in outside)
    if not (program := next(filter(None, programs), None)):
        return None
    variables |= {"PATH": os.pathsep.join(map(str, outside)), "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
    try:
        done = subprocess.run(
            [program, *arguments],
            cwd=folder,
            env=os.environ | variables,
            capture_output=True,
            stdin=subprocess.DEVNULL,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace") if done.returncode == 0 else None
