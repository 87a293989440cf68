import pytest

from tests.installs.environments import ROOT, UV, run, without_node


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    return without_node(tmp_path_factory.mktemp("programs"))


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--quiet", ROOT, folder)
    return folder


@pytest.fixture(scope="session")
def wheel(clone, tmp_path_factory):
    """Built from the source distribution, which is so tested too."""
    folder = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "--quiet", "--out-dir", folder, clone)
    [file] = folder.glob("*.whl")
    return file
