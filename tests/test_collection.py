"""The test command finds every file that holds tests."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
TEST = re.compile(r"^(?:(?:async )?def test_|class Test)", re.MULTILINE)


def test_every_test_file_is_collected():
    files = {
        file.relative_to(ROOT).as_posix()
        for file in (ROOT / "tests").rglob("*.py")
        if file.name.startswith("test_") or TEST.search(file.read_text(encoding="utf-8", errors="replace"))
    }
    # An empty -m takes in the slow tests, and -rs names a module that skips itself for want of a library.
    command = [sys.executable, "-m", "pytest", "--collect-only", "-qq", "-rs", "-m", "", "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    collected = re.findall(r"^(?:SKIPPED \[\d+\] )?(tests/.+?\.py):", done.stdout.replace("\\", "/"), re.MULTILINE)
    assert files == set(collected)
