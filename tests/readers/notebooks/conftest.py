import pytest

import lineage_widget as lw


@pytest.fixture
def load(tmp_path):
    """Write files, given by path and content, and load the folder that holds them."""

    def write_and_load(files, **options):
        for path, content in ({"main.py": files} if isinstance(files, str) else files).items():
            file = tmp_path / "in" / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return lw.load(tmp_path / "in", cache=False, **options)

    return write_and_load
