"""Stand-ins for Tinfoil and NEAR AI that attest the TLS key of `tests.support.internet`."""

import gzip
import json
from base64 import b64encode
from hashlib import sha256

from agentctl.posture.attest.trust import Trust
from tests.support.chips import Amd, Intel, Nvidia

PREDICATE = "https://tinfoil.sh/predicate/"
ROUTER, PLATFORMS = "tinfoilsh/confidential-model-router", "tinfoilsh/hardware-measurements"
TINFOIL_REPORT = "inference.tinfoil.sh/.well-known/tinfoil-attestation"
NEAR_REPORT = "cloud-api.near.ai/v1/attestation/report"


def serve_release(internet, repository, tag, digest, bundle):
    mirror = "github-proxy.tinfoil.sh"
    internet.pages |= {
        f"{mirror}/repos/{repository}/releases/latest": {"tag_name": tag},
        f"{mirror}/{repository}/releases/download/{tag}/tinfoil.hash": f"{digest}\n".encode(),
        f"{mirror}/repos/{repository}/attestations/sha256:{digest}": {"attestations": [{"bundle": bundle}]},
    }


def _text(data):
    return b64encode(data).decode()


class Tinfoil:
    """Its releases are bare statements: only Sigstore can sign one, and the recordings test that step."""

    def __init__(self, internet):
        self.amd, self.intel = Amd(internet), Intel(internet)
        self.trust = Trust(self.amd.roots, self.intel.root.der)
        self.version, self.tdx = 3, False
        self.nonce = self.tls_key = None
        self.measurement, self.mrtd = b"m" * 48, b"t" * 48
        self.rtmrs = (b"0" * 48, b"1" * 48, b"2" * 48, bytes(48))
        self._internet = internet
        registers = {"rtmr1": self.rtmrs[1].hex(), "rtmr2": self.rtmrs[2].hex()}
        code = {"snp_measurement": self.measurement.hex(), "tdx_measurement": registers}
        self.release = self._publish(ROUTER, "snp-tdx-multiplatform/v1", code)
        platform = {"mrtd": self.mrtd.hex(), "rtmr0": self.rtmrs[0].hex()}
        self._publish(PLATFORMS, "hardware-measurements/v1", {"small": platform})
        internet.pages[TINFOIL_REPORT] = self._document

    def _publish(self, repository, kind, predicate):
        digest = sha256(repository.encode()).hexdigest()
        statement = {"subject": [{"digest": {"sha256": digest}}], "predicateType": PREDICATE + kind}
        statement["predicate"] = predicate
        serve_release(self._internet, repository, "v1.2.3", digest, statement)
        return statement

    def _evidence(self, report_data):
        if self.tdx:
            return self.intel.quote(report_data, mrtd=self.mrtd, rtmrs=self.rtmrs)
        return self.amd.report(report_data, self.measurement)

    def _document(self, request):
        tls_key = self.tls_key or self._internet.key_hash
        if self.version == 2:
            kind = "tdx-guest/v2" if self.tdx else "sev-snp-guest/v2"
            return {"format": PREDICATE + kind, "body": _text(gzip.compress(self._evidence(tls_key)))}
        keys = json.dumps(
            {"items": [{"id": "hpke", "data": "00" * 32}, {"id": "tls", "data": tls_key.hex()}]}
        )
        nonce = self.nonce or bytes.fromhex(request.query["nonce"])
        sections = sha256(keys.encode()).digest() + sha256(b"{}").digest()
        evidence = self._evidence(sha256(b"https://tinfoil.sh/report-data/v1" + nonce + sections).digest())
        kind = f"https://tinfoil.sh/format/{'tdx-quote' if self.tdx else 'sev-snp-report'}/v1"
        return {
            "format": PREDICATE + "attestation/v3",
            "cpu_evidence": {"format": kind, "report_base64": _text(evidence)},
            "crypto_material": _text(keys.encode()),
            "device_evidence": _text(b"{}"),
        }


class Near:
    """The gateway, with one enclave for `MODEL`, and that model's direct host."""

    MODEL = "acme/Model-1"

    def __init__(self, internet):
        self.intel, self.nvidia = Intel(internet), Nvidia(internet)
        self.trust = Trust(intel_root=self.intel.root.der)
        self.nonce = self.tls_key = None
        self.model_fields = {}
        """Changes to the model's attestation, made after its quote."""
        self._internet = internet
        internet.pages[NEAR_REPORT] = self._gateway
        internet.pages["model-1.completions.near.ai/v1/attestation/report"] = self._model

    def _enclave(self, request, tls_key=None):
        tls_key = tls_key or self.tls_key or self._internet.key_hash
        address, compose = b"a" * 32, "services: {}"
        report_data = sha256(address + tls_key).digest() + (
            self.nonce or bytes.fromhex(request.query["nonce"])
        )
        quote = self.intel.quote(report_data, config=b"\x01" + sha256(compose.encode()).digest())
        return {
            "intel_quote": quote.hex(),
            "signing_address": address.hex(),
            "request_nonce": request.query["nonce"],
            "tls_cert_fingerprint": tls_key.hex(),
            "info": {"tcb_info": {"app_compose": compose}},
        }

    def _model(self, request, tls_key=None):
        gpus = json.dumps({"nonce": request.query["nonce"], "arch": "HOPPER", "evidence_list": []})
        own = {"model_name": self.MODEL, "nvidia_payload": gpus}
        return self._enclave(request, tls_key) | own | self.model_fields

    def _gateway(self, request):
        models = [self._model(request, b"k" * 32)] if request.query["model"] == self.MODEL else []
        return {"gateway_attestation": self._enclave(request), "model_attestations": models}
