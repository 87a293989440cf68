"""A long load in a real JupyterLab."""

from playwright.sync_api import expect

from tests.widget.browser.driver import open_notebook, run_cell

#: The second file is held up until the test has seen the bar.
CELL = """
import pathlib, time
import lineage_widget as lw
from lineage_widget.reading import parallel as reading
folder = pathlib.Path("many")
folder.mkdir()
for number in range(3):
    (folder / f"t{number}.sql").write_text(f"CREATE TABLE t{number + 1} AS SELECT a FROM t{number}")
def slowly(files, job, read=reading.read):
    time.sleep(1.1 if job.path == "t0.sql" else 0)
    while job.path == "t1.sql" and not pathlib.Path("seen").exists():
        time.sleep(0.05)
    return read(files, job)
reading.read = slowly
print(len(lw.load(folder, cache=False).edges()), "edges")
"""


def test_the_bar_shows_while_files_are_read_and_leaves_no_trace(browser, lab):
    page = open_notebook(browser, lab, "progress", [CELL], width=900, height=800)
    output = run_cell(page, 0)
    expect(output.locator("label")).to_have_text("Reading files 1 of 3", timeout=30_000)
    expect(output.locator("progress")).to_be_visible()
    (lab.root / "seen").touch()
    expect(output).to_contain_text("3 edges", timeout=30_000)
    expect(page.locator(".jp-OutputArea progress")).to_have_count(0)
    page.close()
