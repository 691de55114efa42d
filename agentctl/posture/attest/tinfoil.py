"""Tinfoil's router enclave: its hardware, its TLS key and its code. The router attests the models'."""

import zlib
from hashlib import sha256
from typing import Any

import msgspec
from dcap_qvl import TdReport10
from yarl import URL

from agentctl.posture.attest import amd, intel, release
from agentctl.posture.attest.inquiry import Inquiry
from agentctl.posture.attest.trust import Unproved, require

ROUTER = "tinfoilsh/confidential-model-router"
PLATFORMS = "tinfoilsh/hardware-measurements"
_PREDICATE = "https://tinfoil.sh/predicate/"
_IS_TDX = {
    _PREDICATE + "sev-snp-guest/v2": False,
    _PREDICATE + "tdx-guest/v2": True,
    "https://tinfoil.sh/format/sev-snp-report/v1": False,
    "https://tinfoil.sh/format/tdx-quote/v1": True,
}
_MAX_QUOTE_BYTES = 64 << 10


class _Version2(msgspec.Struct):
    format: str
    body: bytes


class _Cpu(msgspec.Struct):
    format: str
    report_base64: bytes


class _Version3(msgspec.Struct):
    cpu_evidence: _Cpu
    crypto_material: bytes
    device_evidence: bytes


async def prove(inquiry: Inquiry, base_url: URL, nonce: bytes) -> None:
    url = base_url.with_path("/.well-known/tinfoil-attestation").with_query(nonce=nonce.hex())
    await check(inquiry, await inquiry.ask_provider(url, {}), nonce)


async def check(inquiry: Inquiry, report: dict[str, Any], nonce: bytes) -> None:
    document = _parse(report)
    is_tdx, quote = _evidence(document)
    if is_tdx:
        td = await intel.attest(inquiry, quote, "the router's")
        inquiry.bind(_attested_key(document, td.report_data, nonce))
        await _check_platform(inquiry, td)
        measured: tuple[str, Any] = "tdx_measurement", {"rtmr1": td.rt_mr1.hex(), "rtmr2": td.rt_mr2.hex()}
    else:
        snp = await amd.attest(inquiry, quote)
        inquiry.bind(_attested_key(document, snp.report_data, nonce))
        measured = "snp_measurement", snp.measurement.hex()
    tag, signed = await release.latest(inquiry, ROUTER, _PREDICATE + "snp-tdx-multiplatform/v1")
    require(measured in signed.items(), f"the enclave does not run release {tag} of {ROUTER}")
    inquiry.passed.append(f"the enclave runs release {tag} of {ROUTER}, as signed through Sigstore")


def _parse(report: dict[str, Any]) -> _Version2 | _Version3:
    if report.get("format") == _PREDICATE + "attestation/v3":
        return msgspec.convert(report, _Version3)
    return msgspec.convert(report, _Version2)


def _evidence(document: _Version2 | _Version3) -> tuple[bool, bytes]:
    """Whether the evidence is from TDX, and its bytes."""
    kind = document.format if isinstance(document, _Version2) else document.cpu_evidence.format
    require(kind in _IS_TDX, f"the format {kind} is not one that hardware signs")
    if isinstance(document, _Version3):
        return _IS_TDX[kind], document.cpu_evidence.report_base64
    return _IS_TDX[kind], zlib.decompressobj(wbits=31).decompress(document.body, _MAX_QUOTE_BYTES)


def _attested_key(document: _Version2 | _Version3, report_data: bytes, nonce: bytes) -> bytes:
    # Version 2 takes no nonce. A replay is of no use without the enclave's private key.
    if isinstance(document, _Version2):
        return report_data[:32]
    sections = sha256(document.crypto_material).digest() + sha256(document.device_evidence).digest()
    expected = sha256(b"https://tinfoil.sh/report-data/v1" + nonce + sections).digest() + bytes(32)
    require(report_data == expected, "the signed report does not bind this nonce and these keys")
    for item in msgspec.json.decode(document.crypto_material)["items"]:
        if item["id"] == "tls":
            return bytes.fromhex(item["data"])
    raise Unproved("the enclave attests no TLS key")


async def _check_platform(inquiry: Inquiry, td: TdReport10) -> None:
    """TDX measures the virtual firmware apart from the release, and leaves one register to the guest."""
    require(not any(td.rt_mr3), "the enclave has loaded something beyond its release (RTMR3 is not zero)")
    tag, platforms = await release.latest(inquiry, PLATFORMS, _PREDICATE + "hardware-measurements/v1")
    known = {(platform["mrtd"], platform["rtmr0"]) for platform in platforms.values()}
    require((td.mr_td.hex(), td.rt_mr0.hex()) in known, f"release {tag} of {PLATFORMS} lacks this platform")
    inquiry.passed.append(f"the virtual firmware is in release {tag} of {PLATFORMS}")
