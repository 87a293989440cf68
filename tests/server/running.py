"""Servers of our own on loopback: in a thread of this process, or as the real command."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx

import lineage_widget as lw
from lineage_widget.server.guards import Access
from lineage_widget.server.live import Live
from lineage_widget.server.running import address, http_server, listening
from lineage_widget.server.service import Service

SQL = """CREATE TABLE orders (id INT, cents INT, status TEXT);
CREATE VIEW paid AS SELECT id, cents / 100 AS amount FROM orders WHERE status = 'paid';
CREATE VIEW revenue AS SELECT sum(amount) AS total, 'eur' AS currency FROM paid;
"""
COMMAND = [sys.executable, "-m", "lineage_widget"]


@contextmanager
def serving(folder, token=None, rate=0, port=0, **more):
    """Gives an HTTP client for the server."""
    access = Access(token=token)
    server = http_server(Service(Live(lambda: lw.load(folder, cache=False), [str(folder)]), rate, **more), access)
    with listening(access, port) as listener:
        url = address(listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def command_serving(*arguments):
    """Gives the address that the command prints."""
    with subprocess.Popen(
        [*COMMAND, "serve", "--port", "0", "--no-browser", *arguments], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
        finally:
            process.terminate()
