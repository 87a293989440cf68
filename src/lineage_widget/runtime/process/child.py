"""The script that `start` runs. Its path holds only the standard library until the import guard is in place."""

import os
import site
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop this process, and a closed pipe is noticed only between two jobs."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    count = int(sys.argv[1])
    path, (module, function, *arguments) = sys.argv[2 : 2 + count], sys.argv[2 + count :]
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr

    # The copy that this script is part of, be it installed or a checkout.
    spec = PathFinder.find_spec("lineage_widget", [os.path.normpath(f"{__file__}/../../../..")])
    assert spec and spec.loader
    sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    import_module("lineage_widget.runtime.import_guard").guard_whole_process()

    site.main()  # Some installs are found only through their .pth files.
    sys.path[:] = path
    with suppress(EOFError, BrokenPipeError):
        getattr(import_module(module), function)(requests, answers, *arguments)


if __name__ == "__main__":
    main()
