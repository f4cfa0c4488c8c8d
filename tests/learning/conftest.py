import shutil

import pytest
from rig import use
from rig.box import homesvc, objects


@pytest.fixture
def small_home(tmp_path_factory, first_enrolled_home, tmp_path):
    return shutil.copytree(use.small_home(tmp_path_factory, first_enrolled_home), tmp_path / "home")


@pytest.fixture(scope="session")
def first_adapted(tmp_path_factory, first_enrolled_home):
    """A home before and after its first `adapt`, and the change that was reported."""
    before = use.small_home(tmp_path_factory, first_enrolled_home)
    after = shutil.copytree(before, tmp_path_factory.mktemp("adapted") / "home")
    use.live_in(after)
    result = homesvc("--home", after, "adapt", "--json")
    assert result.returncode == 0, result.stderr
    (change,) = objects(result.stdout)
    return before, after, change


@pytest.fixture
def adapted_home(first_adapted, tmp_path):
    return shutil.copytree(first_adapted[1], tmp_path / "adapted")
