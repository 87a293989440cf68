"""What the browser benchmarks share: a clock that stops when a frame is on screen, and their table of figures."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import lineage_widget as lw
from tests.widget.browser.driver import chromium

# `onScreen(selector)` gives the time at which the first frame with such an element was presented, so drawing it counts.
# Chromium reports that only for text outside a shadow root, so the same frame gets a full stop in its corner.
CLOCK = """
window.inWidget = (selector) =>
  [...document.querySelectorAll(".lineage-widget")].at(-1)?.shadowRoot.querySelector(selector);
window.noteInput = (event) => (window.lastInput = performance.timeOrigin + event.timeStamp);
window.onScreen = async (selector) => {
  for (const type of ["mouseup", "keydown"]) addEventListener(type, noteInput, true);
  do await new Promise(requestAnimationFrame);
  while (!inWidget(selector) && !document.querySelector(selector));
  const mark = document.body.appendChild(document.createElement("div"));
  mark.setAttribute("elementtiming", "mark");
  mark.style.cssText = "position:fixed;top:0;left:0;z-index:1000000";
  mark.textContent = ".";
  const entry = await new Promise((done) => {
    new PerformanceObserver((list) => done(list.getEntries()[0])).observe({ type: "element" });
  });
  mark.remove();
  return performance.timeOrigin + entry.renderTime;
};
"""
_SETTLE_MS = 1500


class Figure(NamedTuple):
    name: str
    value: float
    baseline: float
    at_most: float = float("inf")
    at_least: float = 0


Part = Callable[[Any, lw.Lineage], Iterable[Figure]]


def window(browser: Any) -> Any:
    """A new window, once Chromium has stopped working on it: a notebook is open long before its cell runs."""
    page = browser.new_page(viewport={"width": 1400, "height": 800})
    page.add_init_script(CLOCK)
    page.goto("about:blank")
    page.wait_for_timeout(_SETTLE_MS)
    return page


def timed(action: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return action(), (time.perf_counter() - started) * 1000


def subjects(lineage: lw.Lineage) -> tuple[str, str]:
    """Of a sample of the tables with many columns, the one with most upstream and downstream, and its last column."""
    tables = [node for node in lineage.nodes() if len(node.columns) >= 6]
    table = max(tables[:: max(1, len(tables) // 100)], key=lambda node: len(lineage.trace(node.id)))
    return table.id, f"{table.id}.{table.columns[-1].name}"


def main(description: str | None, parts: Mapping[str, Part]) -> None:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("parts", nargs="*", metavar="part", help=f"{', '.join(parts)} (default: all)")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    lineage, missed = lw.load(given.folder), False
    print(f"{lineage!r:60}{'figure':>10}{'baseline':>10}  target")
    with chromium() as browser:
        for part in given.parts or parts:
            for name, value, baseline, most, least in parts[part](browser, lineage):
                target = f"{least:g} or more" if least else "" if most == float("inf") else f"{most:g} or less"
                met = least <= value <= most
                missed |= not met
                digits = 2 if "(MB)" in name else 0
                print(f"{name:60}{value:10.{digits}f}{baseline:10.{digits}f}  {target}{'' if met else '  MISSED'}")
    sys.exit(missed)
