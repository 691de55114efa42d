"""Evidence that AMD, Intel, NVIDIA and Sigstore really signed, each at its own date."""

import gzip
import json
from base64 import b64decode, b64encode
from datetime import UTC, datetime, timedelta

import dcap_qvl
import pytest
from cryptography import x509

from agentctl.posture.attest import amd, intel, nearai, nvidia, release, tinfoil
from agentctl.posture.attest.inquiry import Inquiry
from agentctl.posture.attest.snp_report import Report
from agentctl.posture.attest.trust import AMD_ROOTS, Trust, Unproved
from agentctl.posture.connection import key_hash
from tests.support.chips import serve_collateral
from tests.support.enclaves import serve_release
from tests.support.internet import DER
from tests.support.places import shared

pytestmark = pytest.mark.filterwarnings("ignore:Parsed a serial number")

FEBRUARY, JUNE = datetime(2026, 2, 1, tzinfo=UTC), datetime(2026, 6, 10, 2, tzinfo=UTC)
NONCE = bytes.fromhex("c8f32651d8b42f2e06411a1cde89fc2311dae0490c0a61483a757517a31030b2")
TAG = "v0.0.38"


def read(name):
    data = shared(f"attestation/{name}").read_bytes()
    return gzip.decompress(data) if name.endswith(".gz") else data


def load(name):
    return json.loads(read(name))


def unpacked(document):
    return gzip.decompress(b64decode(document["body"]))


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]


def key_of(pem):
    return key_hash(x509.load_pem_x509_certificate(pem.encode()).public_bytes(DER))


def inquiry_at(internet, now, tls_key):
    """As it stands once the provider has answered. No stand-in could present a recorded key."""
    return Inquiry(None, internet.env, Trust(clock=lambda: now), tls_key=tls_key)


@pytest.fixture(params=["genoa", "turin"])
def snp(request):
    """A report, its chain and its date."""
    issuers = read(f"amd/{request.param}.pem")
    if request.param == "turin":
        chain = amd.load_chain(read("tinfoil/turin-vcek.der"), issuers)
        return read("tinfoil/turin-report.bin"), chain, datetime(2026, 9, 1, tzinfo=UTC)
    bundle = load("tinfoil/bundle.json")
    return (
        unpacked(bundle["enclaveAttestationReport"]),
        amd.load_chain(b64decode(bundle["vcek"]), issuers),
        FEBRUARY,
    )


def test_an_snp_report_verifies_until_any_signed_byte_changes(snp):
    raw, chain, now = snp
    amd.verify(Report(raw), chain, AMD_ROOTS, now)
    for at in range(0x330):
        with pytest.raises(Unproved, match="did not sign this report"):
            amd.verify(Report(flipped(raw, at)), chain, AMD_ROOTS, now)


def test_an_snp_report_fails_later_or_under_other_keys(snp):
    raw, chain, now = snp
    milan = amd.load_chain(read("amd/milan-vcek.der"), read("amd/milan.pem"))
    with pytest.raises(Unproved, match="VCEK certificate is not valid"):
        amd.verify(Report(raw), chain, AMD_ROOTS, now.replace(year=2034))
    with pytest.raises(Unproved, match="did not sign this report"):
        amd.verify(Report(raw), milan, AMD_ROOTS, now)
    with pytest.raises(Unproved, match="AMD did not issue"):
        amd.verify(Report(raw), milan._replace(vcek=chain.vcek), AMD_ROOTS, now)


def test_a_genuine_report_that_allows_debugging_is_refused():
    chain = amd.load_chain(read("amd/milan-vcek.der"), read("amd/milan.pem"))
    with pytest.raises(Unproved, match="allows debugging"):
        amd.verify(Report(read("amd/milan-report.bin")), chain, AMD_ROOTS, FEBRUARY)


@pytest.fixture(params=["sample", "tinfoil", "nearai"])
def tdx(request):
    """A quote, and a function that verifies a quote with its collateral, some days after its date."""
    name, now = "nearai/model-collateral.json", JUNE
    if request.param == "sample":
        quote, name, now = read("tdx/quote.bin"), "tdx/collateral.json", datetime(2025, 7, 1, tzinfo=UTC)
    elif request.param == "tinfoil":
        quote = unpacked(load("tinfoil/tdx-document.json"))
    else:
        quote = bytes.fromhex(load("nearai/report.json.gz")["model_attestations"][0]["intel_quote"])
    collateral = dcap_qvl.QuoteCollateralV3.from_json(read(name).decode())
    return quote, lambda raw, days=0: intel.verify(
        raw, collateral, Trust(clock=lambda: now + timedelta(days)), "the"
    )


def test_a_tdx_quote_verifies_until_any_signed_byte_changes(tdx):
    quote, verify = tdx
    assert verify(quote).report_data == quote[568:632]
    for at in range(632):
        with pytest.raises(Unproved):
            verify(flipped(quote, at))


def test_a_tdx_quote_fails_once_its_collateral_expires(tdx):
    quote, verify = tdx
    with pytest.raises(Unproved, match=r"(?i)expired"):
        verify(quote, days=45)


def test_a_cached_sigstore_root_with_another_authority_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    signed = json.dumps(load("tinfoil/bundle.json")["sigstoreBundle"]).encode()
    release.signed_statement(signed, tinfoil.ROUTER, TAG)
    (cached,) = tmp_path.rglob("trusted_root.json")
    root = json.loads(cached.read_text())
    root["certificateAuthorities"] += root["timestampAuthorities"]
    cached.write_text(json.dumps(root))
    with pytest.raises(Unproved, match="unknown authority"):
        release.signed_statement(signed, tinfoil.ROUTER, TAG)


def test_sigstore_accepts_the_release_only_as_it_was_signed():
    bundle = load("tinfoil/bundle.json")["sigstoreBundle"]
    signed = json.dumps(bundle).encode()
    assert "snp_measurement" in release.signed_statement(signed, tinfoil.ROUTER, TAG)["predicate"]
    envelope = bundle["dsseEnvelope"]
    envelope["payload"] = b64encode(flipped(b64decode(envelope["payload"]), 400)).decode()
    changed = json.dumps(bundle).encode()
    for case in (
        (changed, tinfoil.ROUTER, TAG),
        (signed, "other/router", TAG),
        (signed, tinfoil.ROUTER, "v1"),
    ):
        with pytest.raises(Unproved, match="did not sign release"):
            release.signed_statement(*case)


@pytest.fixture
def bundle(internet, monkeypatch):
    bundle = load("tinfoil/bundle.json")
    chip = Report(unpacked(bundle["enclaveAttestationReport"])).chip_id("Genoa").hex()
    internet.pages[f"kds-proxy.tinfoil.sh/vcek/v1/Genoa/{chip}"] = b64decode(bundle["vcek"])
    internet.pages["kdsintf.amd.com/vcek/v1/Genoa/cert_chain"] = read("amd/genoa.pem")
    serve_release(internet, tinfoil.ROUTER, TAG, bundle["digest"], bundle["sigstoreBundle"])
    # No revocation list was recorded, and only AMD can sign one. Generated chains test that step.
    internet.pages["kdsintf.amd.com/vcek/v1/Genoa/crl"] = b""
    monkeypatch.setattr(amd, "check_revocation", lambda *_: None)
    return bundle


async def test_tinfoil_verifies_whole(internet, bundle):
    inquiry = inquiry_at(internet, FEBRUARY, key_of(bundle["enclaveCert"]))
    await tinfoil.check(inquiry, bundle["enclaveAttestationReport"], NONCE)
    assert f"runs release {TAG}" in inquiry.passed[-1]
    assert dict(internet.requests[0].query) == {
        "blSPL": "10",
        "teeSPL": "0",
        "snpSPL": "23",
        "ucodeSPL": "84",
    }


async def test_tinfoil_fails_with_another_key_or_once_its_firmware_is_stale(internet, bundle):
    document = bundle["enclaveAttestationReport"]
    with pytest.raises(Unproved, match="live TLS key"):
        await tinfoil.check(inquiry_at(internet, FEBRUARY, internet.key_hash.hex()), document, NONCE)
    with pytest.raises(Unproved, match="firmware is out of date"):
        await tinfoil.check(inquiry_at(internet, JUNE, key_of(bundle["enclaveCert"])), document, NONCE)


async def test_tinfoils_tdx_document_binds_its_key(internet):
    serve_collateral(internet, lambda: load("nearai/model-collateral.json"))
    document = load("tinfoil/tdx-document.json")
    inquiry = inquiry_at(internet, JUNE, unpacked(document)[568:600].hex())
    with pytest.raises(Unproved, match="hardware-measurements/releases/latest"):  # not recorded
        await tinfoil.check(inquiry, document, NONCE)
    assert "is the attested one (a23b0e77" in inquiry.passed[-1]
    with pytest.raises(Unproved, match="live TLS key"):
        await tinfoil.check(inquiry_at(internet, JUNE, internet.key_hash.hex()), document, NONCE)


@pytest.fixture
def model(internet):
    serve_collateral(internet, lambda: load("nearai/model-collateral.json"))
    internet.pages["nras.attestation.nvidia.com/v3/attest/gpu"] = read("nearai/nras-response.json")
    internet.pages["nras.attestation.nvidia.com/.well-known/jwks.json"] = read("nearai/nras-jwks.json")
    return load("nearai/report.json.gz")["model_attestations"][0]


async def test_nears_model_verifies_whole(internet, model):
    inquiry = inquiry_at(internet, JUNE, model["tls_cert_fingerprint"])
    await nearai.check_direct(inquiry, model, NONCE)
    assert any("NVIDIA passed 8 GPUs" in check for check in inquiry.passed)


@pytest.mark.parametrize(
    ("nonce", "tls_key", "later", "reason"),
    [
        (flipped(NONCE, 0), None, timedelta(), "another nonce"),
        (NONCE, "00" * 32, timedelta(), "live TLS key"),
        (NONCE, None, timedelta(hours=1), "NVIDIA's verdict is not valid"),
        (NONCE, None, timedelta(days=45), "TDX quote does not verify"),
    ],
    ids=["nonce", "key", "hour", "month"],
)
async def test_nears_model_fails(internet, model, nonce, tls_key, later, reason):
    inquiry = inquiry_at(internet, JUNE + later, tls_key or model["tls_cert_fingerprint"])
    with pytest.raises(Unproved, match=reason):
        await nearai.check_direct(inquiry, model, nonce)


async def test_nears_gateway_is_genuine_but_its_firmware_is_stale(internet):
    serve_collateral(internet, lambda: load("nearai/gateway-collateral.json"))
    report = load("nearai/report.json.gz")
    assert key_of(report["tls_certificate"]) == report["gateway_attestation"]["tls_cert_fingerprint"]
    inquiry = inquiry_at(internet, JUNE, key_of(report["tls_certificate"]))
    with pytest.raises(Unproved, match="Intel rates the gateway's firmware OutOfDate"):
        await nearai.check_gateway(inquiry, report, NONCE, "Qwen/Qwen3.5-122B-A10B")


def test_nvidias_verdict_fails_with_a_changed_token_or_another_nonce():
    answer, keys = read("nearai/nras-response.json"), read("nearai/nras-jwks.json")
    assert nvidia.verify(answer, keys, NONCE, JUNE) == 8
    with pytest.raises(Unproved, match="another nonce"):
        nvidia.verify(answer, keys, flipped(NONCE, 0), JUNE)
    for at in (400, 4000):  # the overall token, then a GPU's
        with pytest.raises(Unproved, match="did not sign"):
            nvidia.verify(flipped(answer, at), keys, NONCE, JUNE)
