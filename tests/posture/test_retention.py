import pytest

from agentctl.ledger.schema.providers import BUILT_IN
from agentctl.posture.channel import Channel

PIN = {"zdr": True, "data_collection": "deny"}
NO_ROUTE = b'{"error":{"code":404,"message":"No endpoints found matching your data policy"}}'


def channel(name, **settings):
    return Channel(BUILT_IN[name].model_copy(update=settings), None, {})


def prepared(channel, **body):
    channel.prepare(body)
    return body


@pytest.mark.parametrize(
    ("body", "routing"),
    [
        ({}, PIN),
        ({"provider": None}, PIN),
        ({"provider": "text"}, PIN),
        ({"provider": {"order": ["a"], "zdr": False, "data_collection": "allow"}}, {"order": ["a"], **PIN}),
    ],
)
def test_enforcement_overrides_only_retention(body, routing):
    assert prepared(channel("openrouter", enforce_zdr=True), **body) == {"provider": routing}


def test_fireworks_responses_are_not_stored():
    assert prepared(channel("fireworks", api="openai-responses"), store=True) == {"store": False}


@pytest.mark.parametrize("name", BUILT_IN)
def test_other_bodies_are_left_alone(name):
    assert prepared(channel(name), store=True) == {"store": True}


def test_only_a_zero_retention_refusal_is_explained():
    enforced = channel("openrouter", enforce_zdr=True)
    assert "enforce_zdr" in enforced.explain(404, NO_ROUTE)
    assert "enforce_zdr" in enforced.explain(404, b"No allowed providers are available")
    assert enforced.explain(404, b"no such model") is None
    assert enforced.explain(200, NO_ROUTE) is None
    assert channel("openrouter").explain(404, NO_ROUTE) is None
