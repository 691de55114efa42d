"""Intel's word for a TDX quote. dcap-qvl checks the chain, the revocation lists and their dates."""

import asyncio
from urllib.parse import unquote

import dcap_qvl
import msgspec

from agentctl.posture.attest.inquiry import Inquiry, Reply
from agentctl.posture.attest.trust import Trust, Unproved, require

_SERVICE = "https://api.trustedservices.intel.com"
_ROOT_CRL = "https://certificates.trustedservices.intel.com/IntelSGXRootCA.der"


async def attest(inquiry: Inquiry, quote: bytes, whose: str) -> dcap_qvl.TdReport10:
    collateral = await _collateral(inquiry, quote)
    report = await asyncio.to_thread(verify, quote, collateral, inquiry.trust, whose)
    inquiry.passed.append(f"Intel signed {whose} TDX quote; debug is off, firmware is current")
    return report


def verify(
    quote: bytes, collateral: dcap_qvl.QuoteCollateralV3, trust: Trust, whose: str
) -> dcap_qvl.TdReport10:
    now = int(trust.clock().timestamp())
    try:
        report = dcap_qvl.parse_quote(quote).report
        if isinstance(report, dcap_qvl.SgxEnclaveReport):
            raise Unproved(f"{whose} quote is not from TDX")
        require(not report.td_attributes[0] & 1, f"{whose} quote allows debugging, so its host can read it")
        if trust.intel_root:
            verdict = dcap_qvl.verify_with_root_ca(quote, collateral, trust.intel_root, now)
        else:
            verdict = dcap_qvl.verify(quote, collateral, now)
    except ValueError as error:
        raise Unproved(f"{whose} TDX quote does not verify: {error}") from None
    require(verdict.status == "UpToDate", f"Intel rates {whose} firmware {verdict.status}, not UpToDate")
    return report


async def _collateral(inquiry: Inquiry, quote: bytes) -> dcap_qvl.QuoteCollateralV3:
    # dcap-qvl can fetch these too, but not through the ledger's proxy.
    parsed = dcap_qvl.parse_quote(quote)
    tcb = await inquiry.fetch(f"{_SERVICE}/tdx/certification/v4/tcb?fmspc={parsed.fmspc()}")
    quoter = await inquiry.fetch(f"{_SERVICE}/tdx/certification/v4/qe/identity")
    revoked = await inquiry.fetch(f"{_SERVICE}/sgx/certification/v4/pckcrl?ca={parsed.ca()}&encoding=der")
    root_revoked = await inquiry.fetch(_ROOT_CRL)
    return dcap_qvl.QuoteCollateralV3(
        unquote(revoked.headers["SGX-PCK-CRL-Issuer-Chain"]),
        root_revoked.body,
        revoked.body,
        *_signed(tcb, "TCB-Info-Issuer-Chain", "tcbInfo"),
        *_signed(quoter, "SGX-Enclave-Identity-Issuer-Chain", "enclaveIdentity"),
    )


def _signed(reply: Reply, header: str, member: str) -> tuple[str, str, bytes]:
    """Issuers, text and signature. The signature covers the member's bytes exactly as they were sent."""
    members = msgspec.json.decode(reply.body, type=dict[str, msgspec.Raw])
    signature = bytes.fromhex(msgspec.json.decode(members["signature"], type=str))
    return unquote(reply.headers[header]), bytes(members[member]).decode(), signature
