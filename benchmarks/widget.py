"""Hold the live widget to its targets in headless Chromium, on a large warehouse.

    python -m benchmarks.widget FOLDER [paint] [select] [pan] [lab]

FOLDER is anything that `lw.load` reads; the targets are for about 4,000 models. Times end when the frame with the
result is presented. In `lab` the widget is in JupyterLab. In the other parts it is on a blank page, wired straight to
this process. The baseline is the same action on the demo, or for panning an idle page, in the same run.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import lineage_widget as lw
from benchmarks.screen import CLOCK, Figure, main, subjects, timed, window
from lineage_widget.widget.widget import LineageWidget
from tests.widget.browser.driver import Wired, jupyter_server, open_notebook, run_cell

RUNS = 3
ROOT = "const root = document.querySelector('.lineage-widget').shadowRoot;"
PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
WATCH = "(selector) => { window.shown = onScreen(selector); }"
SINCE_INPUT = "async () => (await shown) - lastInput"

# One move of the mouse for each frame, for two seconds.
PAN = f"""async (moving) => {{ {ROOT}
  const send = (to, type, x, y) =>
    to.dispatchEvent(new MouseEvent(type, {{ bubbles: true, composed: true, view: window, clientX: x, clientY: y }}));
  if (moving) send(root.querySelector('.viewport'), 'mousedown', 600, 500);
  const started = performance.now();
  let frames = 0;
  for (; performance.now() - started < 2000; frames++) {{
    if (moving) send(window, 'mousemove', 600 + 150 * Math.sin(frames / 15), 500 - moving * frames);
    await new Promise(requestAnimationFrame);
  }}
  const rate = (frames * 1000) / (performance.now() - started);
  if (moving) send(window, 'mouseup', 0, 0);
  {PAINTED}
  return rate;
}}"""


def megabytes(widget: LineageWidget) -> float:
    return len(json.dumps(widget.get_state())) / 1e6


def first_paint(browser: Any, lineage: lw.Lineage, focus: str | None) -> tuple[float, float]:
    """Python's time to make and encode the state, and the page's from getting it. Then the size of the state."""
    page = window(browser)
    widget, made = timed(lambda: lineage.show(focus, mode="widget"))
    size, encoded = timed(lambda: megabytes(widget))
    Wired(page, widget, on_arrival="window.arrived = Date.now(); window.shown = onScreen('.card')")
    drawn = page.evaluate("async () => (await shown) - arrived")
    page.close()
    return made + encoded + drawn, size


def paint(browser: Any, lineage: lw.Lineage) -> Iterator[Figure]:
    graphs = lw.demo(), lineage
    base, cold = (first_paint(browser, it, None)[0] for it in graphs)
    yield Figure("first paint, the first show() of a graph (ms)", cold, base, 1000)
    for name, column in (("everything", False), ("a column", True)):
        focuses = [subjects(it)[1] if column else None for it in graphs]
        runs = [[first_paint(browser, *it) for it in zip(graphs, focuses, strict=True)] for _ in range(RUNS)]
        base, large = ([median(it) for it in zip(*own, strict=True)] for own in zip(*runs, strict=True))
        yield Figure(f"first paint, {name} (ms)", large[0], base[0], 1000)
        yield Figure(f"synced state, {name} (MB)", large[1], base[1], 2)


def clicks(browser: Any, lineage: lw.Lineage) -> tuple[list[float], float]:
    """Click nine columns of an open card with the mouse. The first click also warms up the code that it runs."""
    shown = Wired(window(browser), lineage.show(subjects(lineage)[0], mode="widget"))
    page, times = shown.page, []
    rows = page.locator(".card.selected .row").evaluate_all("(rows) => rows.slice(1, 6).map((it) => it.dataset.part)")
    for name in (rows * 2)[:9]:
        for more in page.locator(".card.selected .action", has_text="more").all():
            more.dispatch_event("click")
        row = f".card.selected [data-part={json.dumps(name)}]"
        page.locator(row).hover()
        page.wait_for_timeout(600)
        page.evaluate(WATCH, f"{row}.selected")
        page.mouse.down()
        page.mouse.up()
        times.append(page.evaluate(SINCE_INPUT))
    page.close()
    return times, megabytes(shown.widget)


def select(browser: Any, lineage: lw.Lineage) -> Iterator[Figure]:
    (base, base_size), (large, size) = (clicks(browser, it) for it in (lw.demo(), lineage))
    yield Figure("select a column, median (ms)", median(large), median(base), 100)
    yield Figure("select a column, slowest of nine (ms)", max(large), max(base))
    yield Figure("synced state afterwards (MB)", size, base_size, 2)


def pan(browser: Any, lineage: lw.Lineage) -> Iterator[Figure]:
    """One part is open at a time, so a thousand tables are made one domain."""
    tables = [node.id for node in lineage.nodes() if node.layer == "silver"][:1100]
    one = lineage.edit(nodes={node: {"domain": "panned"} for node in tables})
    wired = Wired(window(browser), one.show(mode="widget"))
    page = wired.page
    page.locator(".card .head", has_text="panned").click()
    page.get_by_role("button", name="Show all").click()
    page.locator(".waiting").wait_for(state="detached")
    wired.settle()
    yield Figure("cards to pan", len(tables), 0, at_least=1000)
    idle = page.evaluate(PAN, 0)
    yield Figure("pan, readable (frames/s)", median(page.evaluate(PAN, 20) for _ in range(3)), idle, at_least=30)
    page.get_by_role("button", name="Fit", exact=True).click()
    yield Figure("pan, zoomed out (frames/s)", page.evaluate(PAN, 1), idle, at_least=30)
    page.close()


def lab(browser: Any, lineage: lw.Lineage) -> Iterator[Figure]:
    """From Ctrl+Enter in a cell, so with the kernel's messages and JupyterLab's own work."""
    cells = [
        f"import lineage_widget as lw\nlarge, demo = lw.load({str(Path(sys.argv[1]).resolve())!r}), lw.demo()\n'ready'",
        "[demo, demo, large, demo, large, demo, large, demo, large][(run := globals().get('run', -1) + 1)].show()",
    ]
    with tempfile.TemporaryDirectory() as folder, jupyter_server(Path(folder)) as server:
        page, times = open_notebook(browser, server, "paint", cells), []
        page.evaluate(f"() => {{ {CLOCK} }}")
        run_cell(page, 0).get_by_text("'ready'").wait_for()
        for _ in range(9):
            page.wait_for_timeout(1500)
            page.evaluate("inWidget('.app')?.classList.add('old')")
            page.evaluate(WATCH, ".app:not(.old) .card")
            run_cell(page, 1)
            times.append(page.evaluate(SINCE_INPUT))
        page.close()
    yield Figure("JupyterLab, the first widget of a kernel, the demo (ms)", times[0], times[1])
    yield Figure("JupyterLab, the first show() of a graph (ms)", times[2], times[1], 1000)
    yield Figure("JupyterLab, first paint of everything (ms)", median(times[4::2]), median(times[3::2]), 1000)


if __name__ == "__main__":
    main(__doc__, {"paint": paint, "select": select, "pan": pan, "lab": lab})
