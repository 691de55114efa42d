from typing import get_args

import pytest

from agentctl.ledger.schema.fields import Tier
from agentctl.ledger.schema.providers import BUILT_IN, Provider
from agentctl.posture.claims import capability, exempt, exemption_fault, static_posture, tier_fault
from agentctl.posture.tiers import LADDER, Posture, badge, capability_badge, exposure, meets


def at(url, **settings):
    return Provider.model_construct(base_url=url, api="openai-completions", **settings)


def test_the_built_in_providers():
    assert {name: capability(provider) for name, provider in BUILT_IN.items()} == {
        **dict.fromkeys(["tinfoil", "nearai"], "tee-verified"),
        "ollama": "local",
        **dict.fromkeys(["openrouter", "venice", "fireworks", "privateer"], "zdr-policy"),
        **dict.fromkeys(["anthropic", "openai", "google"], "standard"),
    }


@pytest.mark.parametrize(
    ("url", "tier"),
    [
        ("https://inference.tinfoil.sh/v1", "tee-unverified"),
        ("https://INFERENCE.tinfoil.sh.:443/v1", "tee-unverified"),
        ("https://glm-5.completions.near.ai/v1", "tee-unverified"),
        ("http://inference.tinfoil.sh/v1", "standard"),
        ("https://inference.tinfoil.sh.example/v1", "standard"),
        ("https://inference.tinfoil.sh@relay.example/v1", "standard"),
        ("https://relay.example/api.venice.ai", "standard"),
        ("https://xcompletions.near.ai/v1", "standard"),
        ("http://127.8.0.1:8000", "local"),
        ("http://[::1]:8000", "local"),
        ("http://llm.localhost", "local"),
        ("http://localhost.example", "standard"),
        ("http://box.local:11434", "standard"),
        ("http://192.168.1.50:11434", "standard"),
    ],
)
def test_a_claim_follows_from_host_and_scheme(url, tier):
    assert static_posture(at(url)).tier == tier


@pytest.mark.parametrize("url", ["http://localhost:11434/v1", "http://127.0.0.1:9000"])
def test_a_cloud_model_is_not_on_device(url):
    for model in ("gpt-oss:120b-cloud", "glm-4.6:cloud", "GLM:Cloud", "x-cloud:latest"):
        assert capability(at(url), model) == "standard"
    assert capability(at(url), "cloud-ops:7b") == "local"


def test_only_openrouter_earns_enforced_zero_retention():
    openrouter = at("https://openrouter.ai/api/v1", enforce_zdr=True)
    assert capability(openrouter, "a/b") == "zdr-enforced"
    assert capability(openrouter, "a/b:online") == "zdr-policy"
    assert capability(at("https://relay.example", enforce_zdr=True)) == "standard"


def test_an_exemption_needs_the_ledger_and_a_private_tier():
    asked, unasked = at("https://a.example", exempt=True), at("https://a.example")
    assert [tier for tier in LADDER if exempt(asked, Posture(tier, ""))] == ["tee-verified", "local"]
    assert not any(exempt(unasked, Posture(tier, "")) for tier in LADDER)


def test_what_can_never_hold_is_a_fault():
    assert "is neither" in exemption_fault(at("https://api.venice.ai", exempt=True))
    assert exemption_fault(at("https://inference.tinfoil.sh", exempt=True)) is None
    assert exemption_fault(BUILT_IN["venice"]) is None
    assert "enforce_zdr" in tier_fault(BUILT_IN["openrouter"], "a", "zdr-enforced")
    assert "cloud model" in tier_fault(BUILT_IN["ollama"], "a:cloud", "local")
    assert tier_fault(BUILT_IN["tinfoil"], "a", "tee-verified") is None
    assert tier_fault(BUILT_IN["openai"], "a", None) is None


def test_a_least_tier_follows_the_ladder_and_a_downgrade_follows_exposure():
    assert tuple(LADDER) == get_args(Tier)
    assert [tier for tier in LADDER if meets(tier, "local")] == ["tee-verified", "local"]
    assert not meets("local", "tee-verified")
    assert exposure("tee-verified") == exposure("local") < exposure("zdr-enforced")
    assert (
        exposure("zdr-enforced") < exposure("tee-unverified") == exposure("zdr-policy") < exposure("standard")
    )


def test_only_a_live_proof_reads_as_verified():
    assert [tier for tier in (*LADDER, None) if "Verified" in badge(tier)] == ["tee-verified"]
    assert [tier for tier in LADDER if "🛡" in capability_badge(tier)] == ["local"]
    assert not any("Verified" in capability_badge(tier) for tier in LADDER)
