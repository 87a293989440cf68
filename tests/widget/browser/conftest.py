import pytest

import lineage_widget as lw
from tests.widget.browser.driver import Wired, chromium, jupyter_server


@pytest.fixture(scope="module")
def browser():
    """Playwright holds this thread's event loop, which other tests need."""
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def demo():
    return lw.demo()


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    with jupyter_server(tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture
def show(browser):
    """Put a widget on a blank page. An error in the page fails the test."""
    pages, errors = [], []

    def wired(widget, width=1400, dark=False):
        page = browser.new_page(viewport={"width": width, "height": 700}, color_scheme="dark" if dark else "light")
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        pages.append(page)
        return Wired(page, widget)

    yield wired
    for page in pages:
        page.close()
    assert errors == []
