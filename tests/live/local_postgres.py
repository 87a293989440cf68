"""A PostgreSQL server of the tests' own, on loopback, that logs every statement."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "tr0ub4dor-horse"


def _programs():
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[::-1]]
    initdb = next(filter(None, found), None)
    assert initdb, "PostgreSQL is not installed. `python3 dev.py test-slow` installs it."
    return Path(initdb).resolve().parent


@contextmanager
def running_postgres():
    """Its port and its log. The superuser is `owner`."""
    programs = _programs()
    # It refuses to run as root, and another user cannot enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as name, socket.socket() as probe:
        folder = Path(name)
        (folder / "password").write_text(PASSWORD)
        for path in (folder, folder / "password") if user else ():
            shutil.chown(path, user)
        setup = ["-D", "data", "-U", "owner", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [programs / "initdb", *setup, "--no-locale"], cwd=folder, user=user, check=True, capture_output=True
        )
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F", "-c", "log_statement=all"]
        with (folder / "log").open("w") as log:
            server = subprocess.Popen([programs / "postgres", *options], cwd=folder, user=user, stderr=log)
        try:
            while "ready to accept connections" not in (said := (folder / "log").read_text()):
                assert server.poll() is None, said
                time.sleep(0.05)
            yield port, folder / "log"
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()
