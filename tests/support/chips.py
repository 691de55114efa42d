"""Stand-ins for AMD, Intel and NVIDIA: roots of our own, evidence under them, and their web services."""

import json
import struct
from functools import cache
from hashlib import sha256
from urllib.parse import quote

import jwt
from aiohttp import web
from cryptography import x509
from cryptography.hazmat import asn1
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from tests.support.internet import LAST_WEEK, NEXT_WEEK, NOW, Party


def _extension(oid, value):
    return x509.UnrecognizedExtension(x509.ObjectIdentifier(oid), value)


@cache
def _rsa_key(_name):
    return rsa.generate_private_key(65537, 2048)


class Amd:
    """One Genoa chip. Change an attribute to change what it reports."""

    CHIP = bytes(range(64))

    def __init__(self, internet):
        self.ark = Party("ARK", key=_rsa_key("ark"), ca=True)
        self.ask = Party("ASK", self.ark, key=_rsa_key("ask"), ca=True)
        self.key = ec.generate_private_key(ec.SECP384R1())
        self.policy, self.vmpl, self.cpu, self.chip = 0x30000, 0, "191101", self.CHIP
        self.snp = self.launch_snp = self.certified_snp = 0x40
        self.crl = self.ark.crl()
        self.roots = {"Genoa": sha256(self.ark.der).hexdigest()}
        internet.pages |= {
            f"kds-proxy.tinfoil.sh/vcek/v1/Genoa/{self.CHIP.hex()}": lambda _: self._vcek(),
            "kdsintf.amd.com/vcek/v1/Genoa/cert_chain": lambda _: self.ask.pem + self.ark.pem,
            "kdsintf.amd.com/vcek/v1/Genoa/crl": lambda _: self.crl,
        }

    def _vcek(self):
        levels = {1: 10, 2: 0, 3: self.certified_snp, 8: 0xE0}
        extensions = [_extension(f"1.3.6.1.4.1.3704.1.3.{n}", asn1.encode_der(v)) for n, v in levels.items()]
        chip = _extension("1.3.6.1.4.1.3704.1.4", self.chip)
        return Party("VCEK", self.ask, key=self.key, extensions=[*extensions, chip]).der

    def report(self, report_data, measurement):
        body = bytearray(0x2A0)
        struct.pack_into("<I4xQ32xII", body, 0, 3, self.policy, self.vmpl, 1)
        struct.pack_into("64s48s", body, 0x50, report_data, measurement)
        struct.pack_into("3s21x64s", body, 0x188, bytes.fromhex(self.cpu), self.CHIP)
        for offset, snp in ((0x180, self.snp), (0x1E0, self.snp), (0x1F0, self.launch_snp)):
            struct.pack_into("BB4xBB", body, offset, 10, 0, snp, 0xE0)
        r, s = decode_dss_signature(self.key.sign(bytes(body), ec.ECDSA(hashes.SHA384())))
        return (bytes(body) + r.to_bytes(72, "little") + s.to_bytes(72, "little")).ljust(1184, b"\0")


def serve_collateral(internet, collateral):
    """Intel's service. `collateral()` gives the fields of dcap-qvl's JSON form."""

    def signed(field, member, header):
        def page(_request):
            held = collateral()
            text = f'{{"{member}":{held[field]},"signature":"{held[field + "_signature"]}"}}'
            return web.Response(text=text, headers={header: quote(held[field + "_issuer_chain"])})

        return page

    def revoked(_request):
        headers = {"SGX-PCK-CRL-Issuer-Chain": quote(collateral()["pck_crl_issuer_chain"])}
        return web.Response(body=bytes.fromhex(collateral()["pck_crl"]), headers=headers)

    tdx = "api.trustedservices.intel.com/tdx/certification/v4"
    internet.pages |= {
        f"{tdx}/tcb": signed("tcb_info", "tcbInfo", "TCB-Info-Issuer-Chain"),
        f"{tdx}/qe/identity": signed("qe_identity", "enclaveIdentity", "SGX-Enclave-Identity-Issuer-Chain"),
        "api.trustedservices.intel.com/sgx/certification/v4/pckcrl": revoked,
        "certificates.trustedservices.intel.com/IntelSGXRootCA.der": lambda _: bytes.fromhex(
            collateral()["root_ca_crl"]
        ),
    }


def _p256(key, data):
    r, s = decode_dss_signature(key.sign(data, ec.ECDSA(hashes.SHA256())))
    return r.to_bytes(32) + s.to_bytes(32)


def _sequence(*members):
    body = b"".join(members)
    size = len(body).to_bytes((len(body).bit_length() + 7) // 8)
    return b"\x30" + (size if len(body) < 128 else bytes([0x80 | len(size)]) + size) + body


def _platform_extension():
    oid, der = "1.2.840.113741.1.13.1", asn1.encode_der

    def entry(arc, value):
        return _sequence(der(x509.ObjectIdentifier(f"{oid}.{arc}")), value)

    tcb = _sequence(*(entry(f"2.{n}", der(0)) for n in range(1, 18)), entry("2.18", der(bytes(16))))
    values = (der(bytes(16)), tcb, der(bytes(2)), der(bytes(6)), b"\x0a\x01\x00")
    return _extension(oid, _sequence(*(entry(arc, value) for arc, value in enumerate(values, 1))))


class Intel:
    """One TDX platform. Change an attribute to change its quotes or Intel's rating of it."""

    VENDOR = bytes.fromhex("939a7233f79c4ca9940a0db3957f0607")

    def __init__(self, internet):
        self.root = Party("Intel SGX Root CA", ca=True)
        self.issuer = Party("Intel SGX PCK Platform CA", self.root, ca=True)
        self.signer = Party("Intel SGX TCB Signing", self.root)
        self.pck = Party("Intel SGX PCK Certificate", self.issuer, extensions=[_platform_extension()])
        self.status, self.debug, self.revoked = "UpToDate", False, False
        serve_collateral(internet, self._collateral)

    def quote(self, report_data, *, config=b"", mrtd=b"", rtmrs=(b"",) * 4):
        header = struct.pack("<HHI4x16s20x", 4, 2, 0x81, self.VENDOR)
        body = struct.pack("<120xQ8x48s48s96x", 1 << 28 | self.debug, mrtd, config)
        signed = header + body + struct.pack("48s48s48s48s64s", *rtmrs, report_data)
        key = ec.generate_private_key(ec.SECP256R1())
        point = key.public_key().public_numbers()
        public, secret = point.x.to_bytes(32) + point.y.to_bytes(32), bytes(32)
        quoter = struct.pack("320x64s", sha256(public + secret).digest())
        chain = self.pck.pem + self.issuer.pem + self.root.pem
        backing = quoter + _p256(self.pck.key, quoter) + struct.pack("<H32sHI", 32, secret, 5, len(chain))
        proof = _p256(key, signed) + public + struct.pack("<HI", 6, len(backing + chain)) + backing + chain
        return signed + struct.pack("<I", len(proof)) + proof

    def _collateral(self):
        issued, expires = (f"{day:%Y-%m-%dT%H:%M:%SZ}" for day in (LAST_WEEK, NEXT_WEEK))
        common = {"issueDate": issued, "nextUpdate": expires, "tcbEvaluationDataNumber": 19}
        zeros = [{"svn": 0}] * 16
        platform = {"sgxtcbcomponents": zeros, "tdxtcbcomponents": zeros, "pcesvn": 0}
        tcb = {"id": "TDX", "version": 3, "fmspc": "00" * 6, "pceId": "0000", "tcbType": 0}
        tcb["tdxModule"] = {"mrsigner": "00" * 48, "attributes": "00" * 8, "attributesMask": "FF" * 8}
        tcb["tcbLevels"] = [{"tcb": platform, "tcbDate": issued, "tcbStatus": self.status}]
        quoter = {"id": "TD_QE", "version": 2, "mrsigner": "00" * 32, "isvprodid": 0}
        quoter |= {"miscselect": "00" * 4, "miscselectMask": "FF" * 4}
        quoter |= {"attributes": "00" * 16, "attributesMask": "FF" * 16}
        quoter["tcbLevels"] = [{"tcb": {"isvsvn": 0}, "tcbDate": issued, "tcbStatus": "UpToDate"}]
        held = {
            "pck_crl_issuer_chain": (self.issuer.pem + self.root.pem).decode(),
            "root_ca_crl": self.root.crl().hex(),
            "pck_crl": self.issuer.crl(*[self.pck] * self.revoked).hex(),
        }
        for field, value in (("tcb_info", tcb), ("qe_identity", quoter)):
            held[field] = json.dumps(common | value)
            held[f"{field}_signature"] = _p256(self.signer.key, held[field].encode()).hex()
            held[f"{field}_issuer_chain"] = (self.signer.pem + self.root.pem).decode()
        return held


class Nvidia:
    """Passes two GPUs for the nonce in the evidence. `overall` and `gpu` override its claims."""

    def __init__(self, internet):
        self.key = ec.generate_private_key(ec.SECP384R1())
        self.overall, self.gpu = {}, {}
        published = jwt.algorithms.ECAlgorithm.to_jwk(self.key.public_key(), as_dict=True) | {"kid": "one"}
        internet.pages["nras.attestation.nvidia.com/.well-known/jwks.json"] = {"keys": [published]}
        internet.pages["nras.attestation.nvidia.com/v3/attest/gpu"] = self._verdict

    async def _verdict(self, request):
        issued = int(NOW.timestamp())
        common = {"eat_nonce": (await request.json())["nonce"], "nbf": issued, "exp": issued + 7200}

        def token(claims):
            return jwt.encode(common | claims, self.key, "ES384", headers={"kid": "one"})

        gpus = {f"GPU-{n}": token({"dbgstat": "disabled", "secboot": True} | self.gpu) for n in range(2)}
        overall = {"x-nvidia-overall-att-result": True, "submods": dict.fromkeys(gpus)}
        return [["JWT", token(overall | self.overall)], gpus]
