import pytest

from tests.support.provider import StandIn
from tests.support.scratch import Scratch


@pytest.fixture
def provider(netns):
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def scratch(netns, tmp_path):
    with Scratch(tmp_path) as root:
        yield root
