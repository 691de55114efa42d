"""AMD's word for a SEV-SNP report: pinned root (ARK) → signing key (ASK) → chip key (VCEK) → report."""

import asyncio
import warnings
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat import asn1
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

from agentctl.posture.attest.inquiry import Inquiry
from agentctl.posture.attest.snp_report import Report
from agentctl.posture.attest.trust import Unproved, require

_KEY_SERVICE = "https://kdsintf.amd.com/vcek/v1"
# AMD throttles requests for a chip's key. A mirror needs no trust, since the key must chain to the pin.
_KEY_MIRROR = "https://kds-proxy.tinfoil.sh/vcek/v1"
_CHIP_OID = "1.3.6.1.4.1.3704.1.4"
_LEVEL_OID = "1.3.6.1.4.1.3704.1.3."
_LEVEL_ARCS = {"bl": "1", "tee": "2", "snp": "3", "ucode": "8", "fmc": "9"}

# Every VCEK has the serial number 0.
warnings.filterwarnings("ignore", "Parsed a serial number which wasn't positive", module=__name__)


class Chain(NamedTuple):
    """AMD's certificates for one chip."""

    vcek: x509.Certificate
    ask: x509.Certificate
    ark: x509.Certificate


def load_chain(vcek_der: bytes, ask_and_ark_pem: bytes) -> Chain:
    ask, ark = x509.load_pem_x509_certificates(ask_and_ark_pem)
    return Chain(x509.load_der_x509_certificate(vcek_der), ask, ark)


async def attest(inquiry: Inquiry, raw: bytes) -> Report:
    report = Report(raw)
    product = report.product
    levels = "&".join(f"{name}SPL={level}" for name, level in report.levels(product).items())
    vcek = await inquiry.fetch(f"{_KEY_MIRROR}/{product}/{report.chip_id(product).hex()}?{levels}")
    issuers = await inquiry.fetch(f"{_KEY_SERVICE}/{product}/cert_chain")
    chain, now = load_chain(vcek.body, issuers.body), inquiry.trust.clock()
    await asyncio.to_thread(verify, report, chain, inquiry.trust.amd_roots, now)
    revoked = await inquiry.fetch(f"{_KEY_SERVICE}/{product}/crl")
    await asyncio.to_thread(check_revocation, chain, revoked.body, now)
    inquiry.passed.append(f"AMD signed the SEV-SNP report ({product}); debug is off, firmware is current")
    return report


def verify(report: Report, chain: Chain, roots: Mapping[str, str], now: datetime) -> None:
    product = _product_of(chain.ark, roots)
    _check_chain(chain, now)
    _check_signature(report, chain.vcek)
    _check_chip(report, chain.vcek, product)
    report.check_policy()
    require(report.product == product, f"the report's CPU is not a {product}, as its root says")
    report.check_firmware(product, now.date())


def check_revocation(chain: Chain, crl_der: bytes, now: datetime) -> None:
    crl, key = x509.load_der_x509_crl(crl_der), chain.ark.public_key()
    signed = isinstance(key, rsa.RSAPublicKey) and crl.is_signature_valid(key)
    require(signed, "AMD's root did not sign the revocation list")
    require(crl.next_update_utc and now <= crl.next_update_utc, "AMD's revocation list has expired")
    entry = crl.get_revoked_certificate_by_serial_number(chain.ask.serial_number)
    require(entry is None, "AMD has revoked the key that certifies this chip")


def _product_of(ark: x509.Certificate, roots: Mapping[str, str]) -> str:
    fingerprint = ark.fingerprint(hashes.SHA256()).hex()
    for product, pin in roots.items():
        if pin == fingerprint:
            return product
    raise Unproved("the certificate chain does not end in a pinned AMD root")


def _check_chain(chain: Chain, now: datetime) -> None:
    try:
        chain.ask.verify_directly_issued_by(chain.ark)
        chain.vcek.verify_directly_issued_by(chain.ask)
    except (InvalidSignature, ValueError):
        raise Unproved("AMD did not issue the chip's certificate") from None
    for name, certificate in zip(Chain._fields, chain, strict=True):
        valid = certificate.not_valid_before_utc <= now <= certificate.not_valid_after_utc
        require(valid, f"AMD's {name.upper()} certificate is not valid on {now:%Y-%m-%d}")


def _check_signature(report: Report, vcek: x509.Certificate) -> None:
    key = vcek.public_key()
    if not isinstance(key, ec.EllipticCurvePublicKey):
        raise Unproved("the chip's certificate holds no ECDSA key")
    try:
        key.verify(encode_dss_signature(*report.signature), report.signed, ec.ECDSA(hashes.SHA384()))
    except InvalidSignature:
        raise Unproved("the chip did not sign this report") from None


def _check_chip(report: Report, vcek: x509.Certificate, product: str) -> None:
    """Old firmware could write any level into a report, but AMD certifies its key for the true one."""
    certified = {extension.oid.dotted_string: extension.value.public_bytes() for extension in vcek.extensions}
    claimed = {
        _LEVEL_OID + _LEVEL_ARCS[name]: asn1.encode_der(n) for name, n in report.levels(product).items()
    }
    claimed[_CHIP_OID] = report.chip_id(product)
    require(claimed.items() <= certified.items(), "AMD certified the key for another chip or other firmware")
