import pytest
from rig.hub import Hub

from homesvc.hub.members import add_member
from homesvc.hub.site import Site, open_hub


@pytest.fixture(scope="session")
def idle_hub(tmp_path_factory):
    """A hub that builds no models. Each test has a study of its own in it."""
    with Hub(tmp_path_factory.mktemp("hub") / "hub", workers=0, quota_gb=0.003) as hub:
        yield hub


@pytest.fixture
def inside(idle_hub):
    with open_hub(Site(folder=idle_hub.data)) as hub:
        yield hub


@pytest.fixture
def token(inside, tmp_path):
    study = f"s{abs(hash(tmp_path))}"
    return lambda role, name, own=study: add_member(inside, role, f"{study}-{name}", own)
