import pytest
from rig.phone import Phone


@pytest.fixture
def phone():
    with Phone() as service:
        yield service
