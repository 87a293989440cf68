"""Drive the widget in a browser: in a real Jupyter server, or on a blank page wired straight to a `LineageWidget`."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

# anywidget's model, reduced to what the front end uses. `window.busy` holds messages back as a busy kernel does.
MODEL = """async ([code, json, onArrival]) => {
  eval(onArrival);
  const state = JSON.parse(json), listeners = new Map();
  let unsent = {};
  const apply = (changes) => {
    Object.assign(state, changes);
    for (const name of Object.keys(changes)) for (const listener of listeners.get(`change:${name}`) ?? []) listener();
  };
  window.fromKernel = (json) => apply(JSON.parse(json));
  window.flush = async () => {
    const changes = unsent;
    unsent = {};
    window.fromKernel(await window.toKernel(changes));
  };
  const model = {
    get: (name) => state[name],
    set(name, value) {
      if (JSON.stringify(value) === JSON.stringify(state[name])) return;
      unsent[name] = value;
      apply({ [name]: value });
    },
    send: async (message) => {
      for (const reply of await window.toKernelAsMessage(message))
        for (const listener of listeners.get("msg:custom") ?? []) listener(reply);
    },
    save_changes: () => window.busy || window.flush(),
    on: (event, listener) => listeners.set(event, [...(listeners.get(event) ?? []), listener]),
    off: (event, listener) => listeners.set(event, listeners.get(event).filter((it) => it !== listener)),
  };
  const module = await import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
  window.unmount = module.default.render({ model, el: document.body });
  const root = document.querySelector(".lineage-widget").shadowRoot;
  while (!root.querySelector(".world, .broken")) await new Promise(requestAnimationFrame);
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}"""

SAVED_BYTES = """async (entry) => {
  const blob = await new Promise((done) => {
    const made = new Map(), { createObjectURL } = URL;
    URL.createObjectURL = (blob) => { const address = createObjectURL(blob); made.set(address, blob); return address; };
    HTMLAnchorElement.prototype.click = function () { done(made.get(this.href)); };
    entry.click();
  });
  return [...new Uint8Array(await blob.arrayBuffer())];
}"""


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        raise RuntimeError("The browser tests need `chromium` on the PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def firefox():
    """The system's own build, driven through WebDriver BiDi. It can look up no name, so it reaches only loopback."""
    path = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)
    if path is None:
        raise RuntimeError("The slow browser tests need `firefox` on the PATH.")
    with sync_playwright() as playwright:
        quiet = {"network.dns.disabled": True, "network.proxy.type": 0}
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=path, firefox_user_prefs=quiet)
        yield browser
        browser.close()


class Wired:
    """A widget on a blank page. This process plays the kernel."""

    def __init__(self, page, widget, on_arrival=""):
        self.page, self.widget, self._outbox = page, widget, {}
        widget._send = lambda message, buffers=None: self._outbox.update(
            message["state"] if message["method"] == "update" else {}
        )
        page.expose_function("toKernel", self._receive)
        page.expose_function("toKernelAsMessage", self._answer)
        page.set_content('<!doctype html><body style="margin: 0">')
        state = widget.get_state()
        page.evaluate(MODEL, [state.pop("_esm"), json.dumps(state), on_arrival])

    def _receive(self, changes):
        self.widget.set_state(changes)
        return self._take()

    def _answer(self, content):
        replies = []
        self.widget.send = replies.append
        self.widget._handle_custom_msg(content, [])
        del self.widget.send
        return json.loads(json.dumps(replies))

    def _take(self):
        sent, self._outbox = self._outbox, {}
        return json.dumps(sent)

    def set(self, **traits):
        """Assign traits in Python, and deliver what the widget sends."""
        for name, value in traits.items():
            setattr(self.widget, name, value)
        self.page.evaluate("(json) => window.fromKernel(json)", self._take())
        self.settle()

    def settle(self):
        for _ in range(2):
            self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 10)))")


def skip_in_firefox(page, lacking):
    if page.context.browser.browser_type.name == "firefox":
        pytest.skip(f"Playwright gives Firefox no {lacking}.")


def card(scope, node):
    return scope.locator(f"[data-card={json.dumps(node)}]")


def part(scope, node, name=""):
    """A card's header, or its `column NAME`, `action 0`, `show upstream` and so on."""
    return card(scope, node).locator(f"[data-part={json.dumps(name)}]")


def exported(page, label, scope=None):
    (scope or page).get_by_role("button", name="Export").click()
    entry = (scope or page).get_by_role("button", name=label, exact=True)
    if page.context.browser.browser_type.name == "firefox":  # There Playwright hears of no download.
        return bytes(entry.evaluate(SAVED_BYTES))
    with page.expect_download() as download:
        entry.click()
    return download.value.path().read_bytes()


class Server(NamedTuple):
    url: str
    token: str
    root: Path


@contextmanager
def jupyter_server(folder, module="jupyterlab", python=sys.executable):
    """A server on loopback that reads no configuration of this machine. Notebooks go in its `root`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    root, token, log = folder / "notebooks", secrets.token_hex(16), folder / "server.log"
    root.mkdir()
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    command = [
        *(python, "-m", module, "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
        *(f"--ServerApp.root_dir={root}", f"--IdentityProvider.token={token}", "--ServerApp.port_retries=0"),
        *("--LabApp.news_url=", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with log.open("w") as output:
        environment = os.environ | {name: str(folder / name.lower()) for name in homes}
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 90
        while "is running at" not in log.read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Jupyter did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield Server(f"http://127.0.0.1:{port}", token, root)
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()


def open_notebook(browser, server, name, cells, width=1400, height=1000, **page_options):
    """A page with a new notebook of these code cells, once its kernel is ready."""
    notebook = {
        "cells": [
            {
                "cell_type": "code",
                "id": f"c{at}",
                "metadata": {},
                "source": code,
                "outputs": [],
                "execution_count": None,
            }
            for at, code in enumerate(cells)
        ],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    (server.root / f"{name}.ipynb").write_text(json.dumps(notebook))
    page = browser.new_page(viewport={"width": width, "height": height}, **page_options)
    page.set_default_timeout(60_000)
    page.goto(f"{server.url}/lab/workspaces/{name}/tree/{name}.ipynb?token={server.token}")
    # The toolbar's indicator says idle before there is a kernel, when a cell would not run.
    page.locator("#jp-main-statusbar").get_by_text("(ipykernel) | Idle").wait_for()
    return page


def run_cell(page, index):
    """Run a cell from the keyboard, and give its output area."""
    cell = page.locator(f".jp-Notebook .jp-CodeCell[data-windowed-list-index='{index}']")
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    return cell.locator(".jp-OutputArea")


def drawn(output):
    """Wait for the live widget in a cell's output. If the cell failed, say how."""
    errors = output.locator("[data-mime-type='application/vnd.jupyter.stderr']", has_text="Traceback")
    output.locator(".world").or_(errors).first.wait_for()
    assert not errors.count(), errors.inner_text()
