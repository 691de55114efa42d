"""One request's way to its provider and back."""

from collections.abc import Mapping
from dataclasses import dataclass

import aiohttp
import msgspec
from aiohttp import web
from yarl import URL

from agentctl.gateway.hooks import GatewayHooks
from agentctl.gateway.keepalive import keeping_alive
from agentctl.gateway.redactor import Redactor
from agentctl.gateway.refusal import Refusal
from agentctl.gateway.reply import StreamRestorer, headers_of, read_reply, relay_stream, restore_whole
from agentctl.gateway.request import Request
from agentctl.gateway.restoring.restorer import ReplyRestorer
from agentctl.gateway.upstream import Route
from agentctl.ledger.schema.fields import Tier
from agentctl.posture.channel import ChannelChanged
from agentctl.posture.claims import capability, exempt
from agentctl.posture.tiers import Posture, meets
from agentctl.redact.inbound import Restoration, RestoredCall
from agentctl.redact.session import SHORTEST_KEY, Session


@dataclass
class Exchange:
    client: web.BaseRequest
    route: Route
    query: Mapping[str, str]
    login: Mapping[str, str]
    session: Session
    redactor: Redactor | None
    """None with the filter off."""
    hooks: GatewayHooks
    min_tier: Tier | None

    async def run(self, raw: bytes | None) -> web.StreamResponse:
        """`raw` is None for a listing."""
        try:
            try:
                return await self._attempt(raw)
            except ChannelChanged:  # the proof lapsed, so what may be sent is decided afresh
                return await self._attempt(raw)
        except ChannelChanged as error:
            raise Refusal(503, error.message) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            name = self.route.upstream.name
            raise Refusal(502, f"provider {name} could not be reached ({type(error).__name__})") from None

    async def _attempt(self, raw: bytes | None) -> web.StreamResponse:
        upstream, codec, path = self.route
        url, query = self.route.url(self.query)
        headers = upstream.headers(codec, self.client.headers, self.login)
        request = None if raw is None else Request.parse(codec, path, codec.opened(raw))
        posture = await upstream.channel.posture(request.model if request else "")
        data = restorer = None
        if request:
            with keeping_alive(self.client):
                data, restorer = await self._outgoing(request, posture)
            headers["content-type"] = "application/json"
        sending = upstream.channel.request(
            self.client.method, URL(url).with_query(query), headers=headers, data=data, posture=posture
        )
        async with sending as reply:
            return await self._answer(reply, restorer, streamed=bool(request and request.body.get("stream")))

    async def _outgoing(self, request: Request, posture: Posture) -> tuple[bytes, ReplyRestorer | None]:
        upstream = self.route.upstream
        if not meets(posture.tier, self.min_tier):
            could_be_met = meets(capability(upstream.provider, request.model), self.min_tier)
            raise Refusal(
                503 if could_be_met else 403,
                f"this agent needs tier {self.min_tier}, and {upstream.name} is {posture.tier}: "
                f"{posture.reason}; nothing was sent",
            )
        await self.hooks.admit(self.session, upstream.name, posture, request)
        restorer = None
        filtered = self.hooks.filters(self.session) and not exempt(upstream.provider, posture)
        # Stored tool results hold placeholders, even in a request that is not filtered.
        if request.codec.converses and ((self.redactor and filtered) or self.session.map.stored):
            restorer = self._restorer(request)
        if self.redactor and filtered:
            body = await self.redactor.redact(request, self.session, upstream.provider.base_url)
        else:
            body = request.with_messages(request.messages)
            self.session.note_unfiltered()
        upstream.channel.prepare(body)
        return msgspec.json.encode(request.codec.sealed(request.path, body)), restorer

    def _restorer(self, request: Request) -> ReplyRestorer:
        return request.codec.restorer(
            Restoration(self.session, len(request.messages)),
            request.codec.wants_json(request.body),
            self._check_call,
        )

    async def _check_call(self, call: RestoredCall) -> str | None:
        if self.hooks.client_checks_calls(self.client.headers):
            return None
        return await self.hooks.check_call(self.session, call)

    async def _answer(
        self, reply: aiohttp.ClientResponse, restorer: ReplyRestorer | None, streamed: bool
    ) -> web.StreamResponse:
        upstream = self.route.upstream
        if 300 <= reply.status < 400:
            # A client would follow it with the real values.
            raise Refusal(502, f"provider {upstream.name} answered with a redirect; correct its base URL")
        # Some servers do not label their streams, and some answer whole though asked for one.
        if reply.ok and (
            reply.content_type == "text/event-stream" or (streamed and "json" not in reply.content_type)
        ):
            return await relay_stream(self.client, reply, StreamRestorer(restorer) if restorer else None)
        body = await read_reply(reply)
        if explanation := upstream.channel.explain(reply.status, body):
            raise Refusal(reply.status, explanation)
        if reply.ok and restorer:
            body = await restore_whole(restorer, body)
        elif (
            upstream.key and len(upstream.key) >= SHORTEST_KEY
        ):  # some servers quote the key that they refuse
            body = body.replace(upstream.key.encode(), b"[the provider's key]")
        return web.Response(status=reply.status, headers=headers_of(reply), body=body)
