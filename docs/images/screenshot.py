"""Take the README's picture in a real JupyterLab. From the repository's root: `python -m docs.images.screenshot`."""

import tempfile
from pathlib import Path

from tests.widget.browser.driver import chromium, jupyter_server, open_notebook, run_cell

CELL = 'import lineage_widget as lw\n\nlw.demo().show("fct_sales.amount_eur")'

with tempfile.TemporaryDirectory() as folder, jupyter_server(Path(folder)) as server, chromium() as browser:
    page = open_notebook(browser, server, "picture", [CELL], width=1900, device_scale_factor=1.5)
    output = run_cell(page, 0)
    output.locator(".row.selected").wait_for()
    output.locator(".lineage-widget").screenshot(path=Path(__file__).with_name("widget.png"))
