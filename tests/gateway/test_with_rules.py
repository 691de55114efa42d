"""The real rules behind the gateway, beside `pii-filter scan`."""

import json

import pytest

from agentctl.detect.pipeline import Pipeline
from agentctl.ledger.applied import Policy
from tests.gateway.sdks import SDKS
from tests.support.scratch import Scratch

TEXT = """\
Dear Mira Tolland, see https://mira:pw81x@tolland-post.ch/a, ok? Tolland has +41 79 555 01 42.
password=plum-Otter-71, tried plum-Otter-71 twice; token = lexer.next()"""
SEEN = """\
Dear [PII_PRIVATE_PERSON_1], see [PII_SECRET_1], ok? [PII_PRIVATE_PERSON_2] has [PII_PRIVATE_PHONE_1].
password=[PII_SECRET_2], tried [PII_SECRET_2] twice; token = lexer.next()"""


@pytest.fixture
def detector():
    return Pipeline(Policy(), None)


async def test_the_provider_sees_placeholders_and_the_echo_is_exact(run, provider, api, stream):
    answer = await SDKS[api](run.url, run.token, stream).ask(TEXT)
    assert provider.seen[0].last_text == SEEN
    assert TEXT in answer.text


def test_scan_masks_alike(tmp_path):
    with Scratch(tmp_path) as scratch:
        report = scratch.run("pii-filter", "scan", "--no-model", "--json", stdin=TEXT).stdout
    assert json.loads(report)["redacted"] == SEEN
