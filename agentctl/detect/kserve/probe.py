"""Whether a KServe v2 detector answers. Light to import, and sends no text."""

import http.client
import os
from collections.abc import Mapping
from contextlib import closing
from urllib.parse import urlsplit

from agentctl.base.network import proxy_for

_NOT_OFFERED = (404, 405, 501)


def authorization(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def probe(
    infer_url: str, *, key: str | None = None, env: Mapping[str, str] = os.environ, timeout: float = 2.0
) -> str | None:
    """Why the detector cannot be used, or `None` if it is ready. It blocks: async callers need a thread."""
    model_url = infer_url.removesuffix("/infer")
    ask = _status_through_proxy if proxy_for(infer_url, env) else _status
    try:
        metadata, ready = (
            ask(url, authorization(key), env, timeout) for url in (model_url, f"{model_url}/ready")
        )
    except TimeoutError:
        return f"no answer in {timeout:g} s"
    except Exception as error:  # sockets, HTTP and each kind of proxy have errors of their own
        return (error.strerror if isinstance(error, OSError) else None) or type(error).__name__
    if {metadata, ready} & {401, 403}:
        return "it refuses the key" if key else "it needs a key in AGENTCTL_PII_API_KEY"
    if metadata == ready == 404 and "/v2/models/" in model_url:
        return "it does not list that model"
    failed = [status for status in (ready, metadata) if status != 200 and status not in _NOT_OFFERED]
    return f"it is not ready (status {failed[0]})" if failed else None


def _status(url: str, headers: dict[str, str], env: Mapping[str, str], timeout: float) -> int:
    parts = urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    with closing(kind(parts.hostname or "", parts.port or kind.default_port, timeout=timeout)) as connection:
        connection.request("GET", parts.path or "/", headers=headers)
        return connection.getresponse().status


def _status_through_proxy(url: str, headers: dict[str, str], env: Mapping[str, str], timeout: float) -> int:
    """By the way that real calls take. Its imports cost more than all the rest of `status`."""
    import asyncio

    from agentctl.base.http import session_for

    async def ask() -> int:
        async with (
            asyncio.timeout(timeout),
            session_for(url, env) as session,
            session.get(url, headers=headers, allow_redirects=False) as response,
        ):
            return response.status

    return asyncio.run(ask())
