"""The endpoints of pi's extension.

The run's token is in every tool's environment, so it only earns a verdict. Dialogs, switches and pages
need a key that the extension makes up and claims before any tool can have run, and keeps in memory.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from agentctl.gateway import server
from agentctl.gateway.refusal import Refusal
from agentctl.guards import surface
from agentctl.guards.calls import USER_SHELL, ToolCall
from agentctl.guards.live import calls, results, switches
from agentctl.guards.results.masking import GUIDELINE, WITHHELD
from agentctl.posture.claims import vendor_of
from agentctl.runtimes.pi.pages import badge, commands
from agentctl.runtimes.pi.pages.request import PiRequest, is_usable
from agentctl.runtimes.pi.screen import Mode, Screen
from agentctl.stack.audience import Person
from agentctl.stack.guard_hooks import GuardHooks


class PiEndpoints:
    def __init__(self, guarding: GuardHooks, gateway: server.Gateway) -> None:
        self._guarding, self._gateway = guarding, gateway
        audience = guarding.setup.audience
        self._person = audience if isinstance(audience, Person) else None
        self._screens: dict[str, Screen] = self._person.screens if self._person else {}
        self._keys: dict[server.Grant, str | None] = {}
        self._painting: set[asyncio.Task[None]] = set()
        endpoints: dict[str, Callable[[server.EndpointCall, PiRequest], Awaitable[Any]]] = {
            "start": self._start,
            "stop": self._stop,
            "branch": self._branch,
            "next": self._next,
            "reply": self._reply,
            "tool_call": self._tool_call,
            "user_bash": self._user_bash,
            "tool_result": self._tool_result,
            "model_select": self._model_select,
            "command": self._command,
        }
        gateway.endpoints |= {
            f"guard/{name}": partial(self._serve, handler) for name, handler in endpoints.items()
        }

    def expect(self, grant: server.Grant) -> dict[str, Any]:
        """Let the pi that gets `grant` claim its key. Returns what the extension must know as it loads."""
        self._keys[grant] = None
        offered = commands.offered(self._guarding.setup.preferences.policy.guards)
        descriptions = {name: command.description for name, command in offered.items()}
        providers = [
            {"name": name, "api": upstream.provider.api, "baseUrl": upstream.provider.base_url}
            for name, upstream in self._gateway.upstreams.named.items()
            if vendor_of(upstream.provider)
            and is_usable(upstream)
            and upstream.provider.api.startswith("openai")
        ]
        return {
            "providers": providers,
            "commands": descriptions,
            "guideline": GUIDELINE,
            "withheld": WITHHELD,
        }

    def forget(self, grant: server.Grant) -> None:
        self._keys.pop(grant, None)
        self._close(grant.session)

    def _holds_key(self, request: server.EndpointCall) -> bool:
        key = self._keys.get(request.grant)
        return key is not None and secrets.compare_digest(key.encode(), str(request.body.get("key")).encode())

    async def _serve(
        self,
        handler: Callable[[server.EndpointCall, PiRequest], Awaitable[Any]],
        request: server.EndpointCall,
    ) -> Any:
        name = request.session.name
        screen = self._screens.get(name) if self._holds_key(request) else None
        visit = PiRequest(
            self._guarding.watch(request.session),
            screen or Screen("none"),
            self._gateway.upstreams,
            request.body,
        )
        value = await handler(request, visit)
        notices, visit.screen.printed = visit.screen.printed, []
        return {"value": value, "notices": notices + (self._person.held(name) if self._person else [])}

    def _close(self, session: str) -> None:
        if screen := self._screens.pop(session, None):
            screen.close()

    async def _start(self, request: server.EndpointCall, visit: PiRequest) -> bool:
        """Whether to poll. An agent's bridge starts each pi itself, and prompts it only after this."""
        body, watch = request.body, visit.watch
        unclaimed = self._keys.get(request.grant, "") is None
        if unclaimed and not (self._person and self._guarding.has_sent):
            self._keys[request.grant] = str(body["key"])
        self._list_tools(request, visit)
        mode: Mode = body["mode"] if body["mode"] in ("tui", "rpc") else "none"
        if not self._holds_key(request):
            if mode == "tui":
                watch.tell("Only the first pi of a `wrap` run has dialogs. Here the guards act unattended.")
            return False
        self._close(request.session.name)
        visit.screen = self._screens[request.session.name] = Screen(mode)
        if body.get("reason") == "reload":
            for note in watch.setup.reload().notes:
                watch.tell(note)
        watch.on_posture = partial(badge.paint, watch, visit.screen)
        await self._branch(request, visit)
        # An attestation takes seconds, and pi would wait for it.
        self._painting.add(task := asyncio.create_task(badge.prove(visit)))
        task.add_done_callback(self._painting.discard)
        return mode != "none"

    async def _stop(self, request: server.EndpointCall, visit: PiRequest) -> None:
        if self._holds_key(request):
            self._close(request.session.name)

    async def _branch(self, request: server.EndpointCall, visit: PiRequest) -> None:
        if self._holds_key(request):
            choice = request.body.get("choice")
            visit.watch.choice = choice if isinstance(choice, bool) else None
            badge.paint_masking(visit.watch, visit.screen)

    async def _next(self, request: server.EndpointCall, visit: PiRequest) -> Any:
        self._require_key(request)
        return None if visit.screen.mode == "none" else await visit.screen.next()

    async def _reply(self, request: server.EndpointCall, visit: PiRequest) -> None:
        self._require_key(request)
        visit.screen.reply(request.body["number"], request.body.get("value"))

    def _require_key(self, request: server.EndpointCall) -> None:
        if not self._holds_key(request):
            raise Refusal(403, "only pi's own interface can see or answer a question")

    def _list_tools(self, request: server.EndpointCall, visit: PiRequest) -> list[surface.Tool]:
        tools = [surface.pi_tool(info, request.body["cwd"]) for info in request.body["tools"]]
        if self._holds_key(request):
            visit.watch.list_tools(tools)
        return tools

    async def _tool_call(self, request: server.EndpointCall, visit: PiRequest) -> str | None:
        """Why the call is blocked, if it is."""
        body, tool = request.body, next(iter(self._list_tools(request, visit)), None)
        return await _refusal(visit, ToolCall(body["tool"], body["input"]), tool)

    async def _user_bash(self, request: server.EndpointCall, visit: PiRequest) -> str | None:
        return await _refusal(visit, ToolCall(USER_SHELL, {"command": request.body["command"]}), None)

    async def _tool_result(self, request: server.EndpointCall, visit: PiRequest) -> Any:
        body = request.body
        replacement = await results.screen(visit.watch, ToolCall(body["tool"], body["input"]), body["result"])
        return replacement and replacement._asdict()

    async def _model_select(self, request: server.EndpointCall, visit: PiRequest) -> bool:
        """Whether the switch stands."""
        body, watch = request.body, visit.watch
        if not self._holds_key(request):
            return True  # the gateway judges the next request
        if body.get("previous"):
            watch.tier = (await visit.verified(body["previous"])).posture.tier
        result = await badge.verified_in_view(visit)
        model = f"{body['model']['provider']}/{body['model']['id']}"
        verdict = await switches.decide(watch, result.posture.tier, model, body["history"].encode())
        return verdict.verdict == "allow"

    async def _command(self, request: server.EndpointCall, visit: PiRequest) -> None:
        self._list_tools(request, visit)
        await commands.offered(visit.watch.settings)[request.body["name"]].run(visit)


async def _refusal(visit: PiRequest, call: ToolCall, tool: surface.Tool | None) -> str | None:
    verdict = await calls.decide(visit.watch, call, Path(visit.body["cwd"]), tool)
    return None if verdict.verdict == "allow" else f"agentctl: {verdict.message}"
