import gc
import json

import pytest

import lineage_widget as lw
from tests.readers.dql.shop import SHOP


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    """No test reads or fills the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LINEAGE_WIDGET_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="module")
def _short_collections():
    """Each collection would otherwise go through every library and test that this process has met."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def folder(tmp_path):
    """Write files, given by path and as bytes, text or JSON, and return the folder that holds them."""

    def write(files, name="in"):
        for path, content in files.items():
            file = tmp_path / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            content = content if isinstance(content, bytes | str) else json.dumps(content, indent=1)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def shop_folder(folder):
    return folder(SHOP)


@pytest.fixture
def shop(shop_folder):
    return lw.load(shop_folder)
