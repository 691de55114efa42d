"""Every host here is on loopback, or is named only to a stand-in proxy."""

import asyncio
import socket
import ssl
from base64 import b64encode
from contextlib import asynccontextmanager, suppress

import aiohttp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from agentctl.gateway.forward_proxy import MAX_HEAD, ForwardProxy, ProxyRequest
from tests.support.internet import Internet


async def judge(host, port):
    return "not on the list" if host == "closed.invalid" else None


@asynccontextmanager
async def echoing():
    """A server that reads to the end, and only then sends it all back."""

    async def echo(reader, writer):
        writer.write(await reader.read())
        writer.close()

    async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def exchange(proxy, data):
    reader, writer = await asyncio.open_connection(URL(proxy).host, URL(proxy).port)
    writer.write(data if isinstance(data, bytes) else data.encode())
    writer.write_eof()
    try:
        return await reader.read()
    finally:
        writer.close()


async def test_a_tunnel_carries_every_byte_and_survives_a_half_close():
    payload = bytes(range(256)) * 20_000
    async with echoing() as far, ForwardProxy(judge, {}).serving() as proxy:
        reply = await exchange(proxy, f"CONNECT {far} HTTP/1.1\r\n\r\n".encode() + payload)
    assert reply == b"HTTP/1.1 200 Connection established\r\n\r\n" + payload


async def test_a_plain_request_goes_on_alone_and_without_our_password():
    login = b64encode(b"agentctl:pw").decode()
    async with echoing() as far, ForwardProxy(judge, {}, password="pw").serving() as proxy:
        start = f"POST http://{far}/a%2Fb?c=%20 HTTP/1.1\r\nConnection: keep-alive\r\nX-Own: 1\r\n"
        assert (await exchange(proxy, f"{start}\r\n")).startswith(b"HTTP/1.1 407")
        reply = await exchange(proxy, f"{start}Proxy-Authorization: Basic {login}\r\n\r\nbody")
    assert reply == b"POST /a%2Fb?c=%20 HTTP/1.1\r\nX-Own: 1\r\nConnection: close\r\n\r\nbody"


@pytest.mark.parametrize(
    "start", ["CONNECT closed.invalid:443", "CONNECT CLOSED.invalid.:8443", "GET http://a@closed.invalid/"]
)
async def test_a_refusal_gives_its_reason_to_the_client_and_the_callback(start):
    told = []
    async with ForwardProxy(judge, {}, lambda *refusal: told.append(refusal)).serving() as proxy:
        reply = await exchange(proxy, f"{start} HTTP/1.1\r\n\r\n")
    assert reply.startswith(b"HTTP/1.1 403 agentctl: not on the list\r\n")
    assert told == [("closed.invalid", "not on the list")]


@pytest.mark.parametrize("scheme", ["http", "socks5h"])
async def test_it_chains_to_the_users_proxy(tmp_path, scheme):
    async with Internet(tmp_path).running() as internet:
        internet.pages["open.invalid/"] = b"page"
        env = {"HTTPS_PROXY": internet.env["HTTPS_PROXY"].replace("http", scheme)}
        trust = ssl.create_default_context(cafile=internet.authority_file)
        async with ForwardProxy(judge, env).serving() as proxy, aiohttp.ClientSession(proxy=proxy) as session:
            assert await (await session.get("https://open.invalid/", ssl=trust)).read() == b"page"


async def test_the_users_proxy_gets_its_own_login():
    async with (
        echoing() as parent,
        ForwardProxy(judge, {"https_proxy": f"me:p%40@{parent}"}).serving() as proxy,
    ):
        reply = await exchange(proxy, "CONNECT open.invalid:443 HTTP/1.1\r\n\r\n")
    assert reply == b"CONNECT open.invalid:443 HTTP/1.1\r\nProxy-Authorization: Basic bWU6cEA=\r\n\r\n"


async def test_it_serves_a_socket_that_it_is_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind("proxy")
    async with ForwardProxy(judge, {}).serving(listener):
        reader, writer = await asyncio.open_unix_connection("proxy")
        writer.write(b"CONNECT closed.invalid:443 HTTP/1.1\r\n\r\n")
        assert b"403" in await reader.readline()
        writer.close()


async def test_bad_requests_and_dead_hosts_get_an_error():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = f"CONNECT 127.0.0.1:{unused.getsockname()[1]} HTTP/1.1\r\n\r\n"
        async with ForwardProxy(judge, {}).serving() as proxy:
            heads = [dead, "GET / HTTP/1.1\r\n\r\n", "\x16\x03", "x" * 2 * MAX_HEAD]
            assert [(await exchange(proxy, head))[9:12] for head in heads] == [b"502", b"400", b"400", b"400"]


@given(st.sampled_from(["CONNECT ", "GET http://"]), st.text("aB.:@[]/\\%#?1 \r\n", max_size=12), st.binary())
def test_a_parsed_head_names_the_same_host_to_the_next_hop(start, target, junk):
    with suppress(ValueError):
        ProxyRequest.parse(junk)
    try:
        request = ProxyRequest.parse(f"{start}{target} HTTP/1.1\r\n\r\n".encode())
    except ValueError:
        return
    again = ProxyRequest.parse(request.head_for(URL("http://parent.invalid")))
    assert (again.host, again.port) == (request.host, request.port)
