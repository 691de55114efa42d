"""Fixtures for tests that run real clients.

No command here reaches an address: `./curl` is a script that only notes how it was called.
"""

import json

import pytest

from agentctl.ledger.applied import Policy
from tests.support.blind_detector import BlindDetector
from tests.support.provider import StandIn
from tests.support.scratch import Scratch

CURL = '#!/bin/sh\necho "$*" >> called\necho fetched\n'
ENV_FILE = "PORT=1\nDB_PASS=plum-Otter-71\n"


def furnish(work):
    (work / "curl").write_text(CURL)
    (work / "curl").chmod(0o755)
    (work / "called").write_text("")
    (work / ".env").write_text(ENV_FILE)


@pytest.fixture
def provider(netns):
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def scratch(netns, tmp_path):
    with Scratch(tmp_path) as root:
        yield root


@pytest.fixture
def detector(netns):
    with BlindDetector() as service:
        yield service


@pytest.fixture
def laptop(detector, scratch, provider):
    """For `wrap`, with a ledger applied. pi has the models `here/m` and `here/m-cloud`."""
    furnish(scratch.work)
    models = [{"id": "m"}, {"id": "m-cloud"}]
    here = {"baseUrl": provider.url, "api": "anthropic-messages", "apiKey": "made-up", "models": models}
    (scratch.home / ".pi/agent").mkdir(parents=True)
    (scratch.home / ".pi/agent/models.json").write_text(json.dumps({"providers": {"here": here}}))
    scratch.env |= {
        "ANTHROPIC_BASE_URL": provider.url,
        "PI_OFFLINE": "1",
        "IS_SANDBOX": "1",
        "LANG": "C.UTF-8",
    }

    def apply(**guards):
        scratch.paths.etc.mkdir(parents=True, exist_ok=True)
        policy = Policy.model_validate({"pii_filter": {"base_url": detector.url}, "guards": guards})
        scratch.paths.applied_policy.write_text(policy.model_dump_json())

    scratch.apply = apply
    apply()
    return scratch
