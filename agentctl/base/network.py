"""Which addresses are this machine, and which proxy reaches the others."""

import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    """Strictly this machine: a LAN address or a `.local` name is another one."""
    host = host.lower().rstrip(".").strip("[]")
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _exempts(entry: str, host: str, port: int | None) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    name = entry.lstrip("*.").removesuffix(f":{port}")
    return entry == "*" or host == name or host.endswith(f".{name}")


def proxy_for(url: str, env: Mapping[str, str]) -> str | None:
    """The proxy that `env` names for `url`. Loopback is always reached directly."""

    def setting(name: str) -> str:
        return env.get(name.lower()) or env.get(name) or ""

    parts = urlsplit(url)
    host = parts.hostname or ""
    exempt = setting("NO_PROXY").lower().replace(",", " ").split()
    if is_loopback(host) or any(_exempts(entry, host, parts.port) for entry in exempt):
        return None
    proxy = setting(f"{parts.scheme.upper()}_PROXY") or setting("ALL_PROXY") or setting("HTTP_PROXY")
    return proxy if "://" in proxy else f"http://{proxy}" if proxy else None
