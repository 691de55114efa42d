"""NEAR AI: the gateway's enclave, if there is one, and every enclave that it names for the model."""

from hashlib import sha256
from typing import Any

import msgspec
from yarl import URL

from agentctl.posture.attest import intel, nvidia
from agentctl.posture.attest.inquiry import Inquiry
from agentctl.posture.attest.trust import require
from agentctl.posture.claims import NEAR_GATEWAY


class _Platform(msgspec.Struct):
    app_compose: str


class _Info(msgspec.Struct):
    tcb_info: _Platform


class _Enclave(msgspec.Struct):
    intel_quote: str
    signing_address: str
    info: _Info
    tls_cert_fingerprint: str | None = None
    model_name: str = ""
    nvidia_payload: str | None = None

    @property
    def tls_key(self) -> bytes:
        return bytes.fromhex(self.tls_cert_fingerprint or "")


class _GatewayReport(msgspec.Struct):
    gateway_attestation: _Enclave
    model_attestations: list[_Enclave] = []


async def prove(inquiry: Inquiry, base_url: URL, nonce: bytes, model: str, key: str | None) -> None:
    query = {"nonce": nonce.hex(), "signing_algo": "ed25519", "include_tls_fingerprint": "true"}
    url = base_url.with_path("/v1/attestation/report").with_query(query)
    if (base_url.host or "").removesuffix(".") != NEAR_GATEWAY:
        await check_direct(inquiry, await inquiry.ask_provider(url, {}), nonce)
        return
    require(model, "NEAR AI attests one model at a time, and no model was named")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    await check_gateway(
        inquiry, await inquiry.ask_provider(url.extend_query(model=model), headers), nonce, model
    )


async def check_direct(inquiry: Inquiry, report: dict[str, Any], nonce: bytes) -> None:
    enclave = msgspec.convert(report, _Enclave)
    await _check_model(inquiry, enclave, nonce)
    inquiry.bind(enclave.tls_key)


async def check_gateway(inquiry: Inquiry, report: dict[str, Any], nonce: bytes, model: str) -> None:
    parsed = msgspec.convert(report, _GatewayReport)
    await _check_enclave(inquiry, parsed.gateway_attestation, nonce, "the gateway's")
    inquiry.bind(parsed.gateway_attestation.tls_key)
    # The gateway also relays other companies' models, which run in no enclave.
    require(parsed.model_attestations, f"the gateway attests no enclave for {model}")
    for enclave in parsed.model_attestations:
        require(enclave.model_name.lower() == model.lower(), f"{enclave.model_name} is attested, not {model}")
        await _check_model(inquiry, enclave, nonce)


async def _check_model(inquiry: Inquiry, enclave: _Enclave, nonce: bytes) -> None:
    require(enclave.nvidia_payload, "the model's attestation has no evidence from its GPUs")
    await _check_enclave(inquiry, enclave, nonce, "the model's")
    await nvidia.attest(inquiry, enclave.nvidia_payload or "", nonce)


async def _check_enclave(inquiry: Inquiry, enclave: _Enclave, nonce: bytes, whose: str) -> None:
    td = await intel.attest(inquiry, bytes.fromhex(enclave.intel_quote), whose)
    # The report's `request_nonce` is only an echo. This copy is signed.
    require(td.report_data[32:] == nonce, f"{whose} quote is for another nonce")
    address = bytes.fromhex(enclave.signing_address.removeprefix("0x"))
    keys = sha256(address + enclave.tls_key).digest() if enclave.tls_key else address.ljust(32, b"\0")
    require(td.report_data[:32] == keys, f"{whose} quote does not bind the keys in the report")
    compose = sha256(enclave.info.tcb_info.app_compose.encode()).digest()
    measured = td.mr_config_id == (b"\x01" + compose).ljust(48, b"\0")
    require(measured, f"{whose} enclave does not run the compose file in the report")
    inquiry.passed.append(f"{whose} quote binds this nonce, its keys and its compose file ({compose.hex()})")
