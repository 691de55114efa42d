import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from agentctl.ledger.schema.providers import BUILT_IN, Provider
from tests.support.enclaves import NEAR_REPORT, Near

GATEWAY = BUILT_IN["nearai"]
DIRECT = Provider(base_url="https://model-1.completions.near.ai/v1", api="openai-completions")


@pytest.fixture(params=[GATEWAY, DIRECT], ids=["gateway", "direct"])
def channel(request, near, open_channel):
    return open_channel(request.param, near.trust, "made-up")


async def test_a_sound_enclave_is_verified(internet, channel):
    found = await channel.posture(Near.MODEL)
    assert found.tier == "tee-verified", found.reason
    assert found.tls_key == internet.key_hash.hex()
    assert any("NVIDIA passed 2 GPUs" in check for check in found.checks)


async def test_only_the_gateway_is_sent_the_key(internet, channel):
    await channel.posture(Near.MODEL)
    keyed = [
        request for request in internet.requests if request.headers.get("Authorization") == "Bearer made-up"
    ]
    assert keyed == internet.seen(NEAR_REPORT)
    assert len(keyed) == (channel.provider is GATEWAY)


@pytest.mark.parametrize(
    ("part", "name", "value", "reason"),
    [
        (None, "nonce", b"n" * 32, "quote is for another nonce"),
        (None, "tls_key", b"x" * 32, "live TLS key"),
        (None, "model_fields", {"tls_cert_fingerprint": "00" * 32}, "does not bind the keys"),
        (None, "model_fields", {"tls_cert_fingerprint": None}, "does not bind the keys"),
        (None, "model_fields", {"info": {"tcb_info": {"app_compose": "other"}}}, "compose file"),
        (None, "model_fields", {"nvidia_payload": None}, "no evidence from its GPUs"),
        (None, "model_fields", {"intel_quote": "00"}, "cannot be read"),
        ("intel", "status", "SWHardeningNeeded", "firmware SWHardeningNeeded"),
        ("intel", "debug", True, "allows debugging"),
        ("nvidia", "overall", {"x-nvidia-overall-att-result": False}, "did not pass the GPUs"),
        ("nvidia", "overall", {"eat_nonce": "00" * 32}, "verdict is for another nonce"),
        ("nvidia", "overall", {"exp": 1}, "verdict is not valid at"),
        ("nvidia", "overall", {"submods": {"GPU-0": 0, "GPU-1": 0, "GPU-2": 0}}, "every GPU"),
        ("nvidia", "gpu", {"dbgstat": "enabled"}, "GPU allows debugging"),
        ("nvidia", "gpu", {"secboot": False}, "secure boot"),
        ("nvidia", "key", ec.generate_private_key(ec.SECP384R1()), "NVIDIA did not sign"),
    ],
)
async def test_each_fault_is_named(near, channel, part, name, value, reason):
    setattr(getattr(near, part) if part else near, name, value)
    found = await channel.posture(Near.MODEL)
    assert found.tier == "tee-unverified"
    assert reason in found.reason


async def test_the_gateway_is_judged_model_by_model(near, open_channel):
    channel = open_channel(GATEWAY, near.trust)
    assert (await channel.posture(Near.MODEL)).tier == "tee-verified"
    assert "attests no enclave for other/a&b" in (await channel.posture("other/a&b")).reason
    assert "no model was named" in (await channel.posture("")).reason


async def test_another_models_attestation_is_refused(near, open_channel):
    near.model_fields = {"model_name": "acme/Model-2"}
    found = await open_channel(GATEWAY, near.trust).posture(Near.MODEL)
    assert "acme/Model-2 is attested, not acme/Model-1" in found.reason
