import pytest

import lineage_widget as lw
from tests.widget.browser.driver import Wired, chromium, firefox, jupyter_server


def pytest_generate_tests(metafunc):
    """What the default tests do in Chromium, the slow ones do in Firefox."""
    if "browser" in metafunc.fixturenames and not metafunc.definition.get_closest_marker("slow"):
        both = [pytest.param(chromium, id="chromium"), pytest.param(firefox, id="firefox", marks=pytest.mark.slow)]
        metafunc.parametrize("browser", both, indirect=True, scope="module")


@pytest.fixture(scope="module")
def browser(request):
    """Playwright holds this thread's event loop, which other tests need."""
    with getattr(request, "param", chromium)() as launched:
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
