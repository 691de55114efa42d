import asyncio
import gzip
from base64 import b64encode
from dataclasses import replace
from datetime import timedelta
from operator import attrgetter

import pytest
from aiohttp import web

from agentctl.ledger.schema.providers import BUILT_IN
from agentctl.posture.attest import inquiry, prove
from agentctl.posture.attest.trust import Trust
from tests.support.enclaves import PREDICATE, TINFOIL_REPORT, Tinfoil
from tests.support.internet import NOW, Party


@pytest.fixture
def posture(tinfoil, open_channel):
    return lambda trust=tinfoil.trust: open_channel(BUILT_IN["tinfoil"], trust, "made-up").posture("llama")


async def refusal(posture):
    found = await posture
    assert (found.tier, found.tls_key) == ("tee-unverified", None)
    return found.reason


@pytest.mark.parametrize("tdx", [False, True])
@pytest.mark.parametrize("version", [2, 3])
async def test_a_sound_enclave_is_verified(internet, tinfoil, posture, version, tdx):
    tinfoil.version, tinfoil.tdx = version, tdx
    found = await posture()
    assert found.tier == "tee-verified", found.reason
    assert found.tls_key == internet.key_hash.hex()
    assert found.report["format"].startswith(PREDICATE)
    assert "v1.2.3" in found.checks[-1]
    assert not any("Authorization" in request.headers for request in internet.requests)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"nonce": b"n" * 32}, "does not bind this nonce"),
        ({"tls_key": b"k" * 32}, "live TLS key"),
        ({"tls_key": b"k" * 32, "version": 2}, "live TLS key"),
        ({"tls_key": b"k" * 32, "tdx": True}, "live TLS key"),
        ({"measurement": b"x" * 48}, "does not run release v1.2.3"),
        ({"amd.policy": 0xB0000}, "allows debugging"),
        ({"amd.policy": 0x70000}, "migration agent"),
        ({"amd.vmpl": 2}, "VMPL"),
        ({"amd.snp": 0x10, "amd.certified_snp": 0x10}, "firmware is out of date"),
        ({"amd.launch_snp": 0x10}, "firmware is out of date"),
        ({"amd.certified_snp": 0x10}, "another chip or other firmware"),
        ({"amd.chip": bytes(64)}, "another chip or other firmware"),
        ({"amd.cpu": "19110f"}, "no firmware for this Genoa CPU"),
        ({"amd.cpu": "000000"}, "no AMD CPU"),
        ({"amd.ask": Party("ASK", ca=True)}, "AMD did not issue"),
        ({"tdx": True, "intel.debug": True}, "allows debugging"),
        ({"tdx": True, "intel.status": "OutOfDate"}, "firmware OutOfDate"),
        ({"tdx": True, "intel.revoked": True}, "Revoked"),
        ({"tdx": True, "mrtd": b"x" * 48}, "lacks this platform"),
        ({"tdx": True, "rtmrs": (b"x" * 48, b"1" * 48, b"2" * 48, b"")}, "lacks this platform"),
        ({"tdx": True, "rtmrs": (b"0" * 48, b"1" * 48, b"x" * 48, b"")}, "does not run release"),
        ({"tdx": True, "rtmrs": (b"0" * 48, b"1" * 48, b"2" * 48, b"x")}, "RTMR3"),
    ],
)
async def test_each_fault_is_named(tinfoil, posture, changes, reason):
    for path, value in changes.items():
        owner, _, name = path.rpartition(".")
        setattr(attrgetter(owner)(tinfoil) if owner else tinfoil, name, value)
    assert reason in await refusal(posture())


async def test_only_the_vendors_roots_count_by_default(tinfoil, posture):
    assert "pinned AMD root" in await refusal(posture(Trust()))
    tinfoil.tdx = True
    assert "TDX quote does not verify" in await refusal(posture(Trust()))


async def test_a_later_clock_is_refused(tinfoil, posture):
    later = replace(tinfoil.trust, clock=lambda: NOW + timedelta(days=8))
    assert "certificate is not valid on" in await refusal(posture(later))


async def test_amds_revocation_list_must_be_its_own_current_and_clear(tinfoil, posture):
    amd = tinfoil.amd
    amd.crl = amd.ark.crl(amd.ask)
    assert "has revoked" in await refusal(posture())
    amd.crl = amd.ark.crl(until=NOW - timedelta(days=1))
    assert "has expired" in await refusal(posture())
    amd.crl = amd.ask.crl()
    assert "did not sign the revocation list" in await refusal(posture())


async def test_the_statement_must_be_about_the_latest_release(tinfoil, posture):
    tinfoil.release["predicateType"] = "other"
    assert "unknown format" in await refusal(posture())
    tinfoil.release["subject"][0]["digest"]["sha256"] = "0" * 64
    assert "not about release v1.2.3" in await refusal(posture())


async def test_an_unsigned_release_is_refused(internet, open_channel):
    channel = open_channel(BUILT_IN["tinfoil"], Tinfoil(internet).trust)
    assert "did not sign release v1.2.3" in await refusal(channel.posture("llama"))


async def test_every_service_is_needed(internet, posture):
    await posture()
    for address in {request.host + request.path for request in internet.requests}:
        page = internet.pages.pop(address)
        assert "answered HTTP 404" in await refusal(posture())
        internet.pages[address] = page


def _snp(body):
    return {"format": PREDICATE + "sev-snp-guest/v2", "body": b64encode(body).decode()}


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ({"format": PREDICATE + "dummy/v2", "body": ""}, "not one that hardware signs"),
        ({"format": "\x1b[2J\n" + "x" * 5000, "body": ""}, "the format"),
        (_snp(gzip.compress(bytes(1 << 20))), "has 1184 bytes"),
        (_snp(b"not gzip"), "cannot be read"),
        (b"<html>", "cannot be read"),
        ([], "cannot be read"),
        (b'{"a":' + b"[" * 50_000, "cannot be read"),
        (bytes(100_001), "sent more than"),
        (lambda _: web.Response(status=302, headers={"Location": "/elsewhere"}), "HTTP 302"),
        (lambda _: web.Response(status=401), "valid API key"),
    ],
    ids=range(10),
)
async def test_a_bad_document_gives_a_short_plain_reason(internet, posture, monkeypatch, page, reason):
    monkeypatch.setattr(inquiry, "MAX_BYTES", 100_000)
    internet.pages[TINFOIL_REPORT] = page
    found = await refusal(posture())
    assert reason in found
    assert found.isprintable() and len(found) <= 300


async def test_a_silent_provider_meets_the_deadline(internet, posture, monkeypatch):
    monkeypatch.setattr(prove, "DEADLINE_SECONDS", 0.1)
    internet.pages[TINFOIL_REPORT] = lambda _: asyncio.sleep(60)
    assert "took more than" in await refusal(posture())


async def test_a_dead_proxy_is_reported_without_its_password(internet, posture):
    internet.env["HTTPS_PROXY"] = "http://me:fern-4410@127.0.0.1:9"
    reason = await refusal(posture())
    assert "cannot reach inference.tinfoil.sh" in reason and "fern" not in reason


async def test_an_untrusted_certificate_is_named(internet, posture):
    internet.authority = Party("someone else", ca=True)
    assert "certificate of inference.tinfoil.sh is not trusted" in await refusal(posture())
