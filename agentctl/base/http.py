"""The one way in which an outgoing HTTP session is opened, and a body is read within a limit."""

from collections.abc import Mapping
from typing import Any

import aiohttp

from agentctl.base.network import proxy_for


def session_for(url: str, env: Mapping[str, str], **options: Any) -> aiohttp.ClientSession:
    """A session for `url`'s host, through the HTTP or SOCKS5 proxy that `env` names for it."""
    proxy = proxy_for(url, env)
    options.setdefault("cookie_jar", aiohttp.DummyCookieJar())
    if proxy and proxy.startswith("socks"):
        from aiohttp_socks import ProxyConnector

        connector = ProxyConnector.from_url(proxy.replace("socks5h:", "socks5:", 1), rdns=True, limit=0)
        return aiohttp.ClientSession(connector=connector, **options)
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), proxy=proxy, **options)


async def read_capped(stream: aiohttp.StreamReader, limit: int) -> bytes | None:
    """None as soon as the decoded bytes pass `limit`."""
    chunks, size = [], 0
    async for chunk in stream.iter_any():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limit:
            return None
    return b"".join(chunks)
