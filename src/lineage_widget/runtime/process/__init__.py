"""Start a Python process that runs one function of ours, and exchange messages with it.

`python -c` and `python -m` import from the current folder before their first line, and `site` runs any
`sitecustomize.py` on the path. So the process starts as a script, with neither `site` nor PYTHONPATH.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO

_SCRIPT = Path(__file__).with_name("child.py")


def start(function: Callable[..., None], *arguments: str) -> "subprocess.Popen[bytes]":
    """The process calls `function(requests, answers, *arguments)`, with the other ends of its two pipes."""
    path = [entry for entry in sys.path if isinstance(entry, str)]
    call = [function.__module__, function.__name__, *arguments]
    return subprocess.Popen(
        [sys.executable, "-S", str(_SCRIPT), str(len(path)), *path, *call],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
        start_new_session=True,  # Ctrl+C is for this process, which then stops the other.
    )


def send(stream: IO[bytes], data: bytes) -> None:
    stream.write(len(data).to_bytes(8, "big") + data)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    size = int.from_bytes(stream.read(8), "big")
    data = stream.read(size)
    if not size or len(data) < size:
        raise EOFError
    return data
