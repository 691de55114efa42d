"""Claude Code's hooks. It posts them to the gateway itself, so a call starts no process."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from agentctl.gateway import server
from agentctl.guards import surface
from agentctl.guards.calls import ToolCall
from agentctl.guards.files import read_under
from agentctl.guards.live import calls, results
from agentctl.guards.live.session import GuardSession
from agentctl.guards.results.masking import guideline, map_texts
from agentctl.redact.session_files import session_for_client
from agentctl.runtimes.claude.tools import TOOLS
from agentctl.stack.audience import Person
from agentctl.stack.guard_hooks import GuardHooks

_ENDPOINT = "claude-hook"
_SESSION_HEADER = "x-claude-code-session-id"
_TOKEN_VARIABLE = "AGENTCTL_HOOK_TOKEN"
_SECONDS = 600
"""Longer than a question stays open."""
_WITHOUT_HOOKS = {"CLAUDE_CODE_SIMPLE": "0", "CLAUDE_CODE_SAFE_MODE": "0"}
_NAMING_FIELDS = ("filePath", "mode", "status")


class ClaudeHooks:
    """Answers the hooks that Claude Code posts before and after each tool call."""

    def __init__(self, hooks: GuardHooks, gateway: server.Gateway) -> None:
        self._hooks, self._gateway = hooks, gateway
        audience = hooks.context.audience
        self._person = audience if isinstance(audience, Person) else None
        self._reporting: set[str] = set()
        """Claude Code's ids of the sessions whose hooks have called. One that an SDK embeds has none."""
        self._url = f"{gateway.url}/_agentctl/{_ENDPOINT}"
        self.needs = {"allowedHttpHookUrls": self._url, "httpHookAllowedEnvVars": _TOKEN_VARIABLE}
        """The entry that our hooks need in each of these settings, if it is set."""
        gateway.endpoints[_ENDPOINT] = self._hook
        hooks.hooked_clients.append(lambda headers: headers.get(_SESSION_HEADER) in self._reporting)

    def added_to(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Given by flag, these outrank the user's settings file, which the agent's tools can write."""
        hook = {
            "type": "http",
            "url": self._url,
            "headers": {server.TOKEN_HEADER: f"${_TOKEN_VARIABLE}"},
            "allowedEnvVars": [_TOKEN_VARIABLE],
            "timeout": _SECONDS,
            "onFailure": "block",
        }
        hooks = dict(settings.get("hooks") or {})
        for event in ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"):
            hooks[event] = [*hooks.get(event, ()), {"hooks": [hook]}]
        return {**settings, "disableAllHooks": False, "env": settings["env"] | _WITHOUT_HOOKS, "hooks": hooks}

    @staticmethod
    def env(grant: server.Grant) -> dict[str, str]:
        return {_TOKEN_VARIABLE: grant.token, **_WITHOUT_HOOKS}

    async def _hook(self, request: server.EndpointCall) -> dict[str, Any]:
        event, session = request.body, request.session
        self._reporting.add(event["session_id"])
        if event["hook_event_name"] == "UserPromptSubmit":
            return {}
        if not request.grant.pinned:
            session = self._gateway.sessions.get(session_for_client(event["session_id"]))
        guards, name = self._hooks.of(session), event["hook_event_name"]
        call, output = TOOLS.normalised(event["tool_name"], event["tool_input"]), None
        call = replace(call, id=str(event.get("tool_use_id", "")))
        if name != "PreToolUse":
            calls.note_run(guards, call)
        if name == "PreToolUse":
            output = await self._before(guards, call, event["tool_name"], Path(event["cwd"]))
        elif name == "PostToolUse":
            output = await _after(guards, call, event.get("tool_response"))
        else:
            await results.note_unmaskable(guards, call, event.get("error"))
        reply: dict[str, Any] = {"hookSpecificOutput": {"hookEventName": name, **output}} if output else {}
        if notices := self._person and self._person.held(session.name):
            reply["systemMessage"] = "\n".join(notices)
        return reply

    async def _before(
        self, guards: GuardSession, call: ToolCall, name: str, cwd: Path
    ) -> dict[str, str] | None:
        """It never says "allow", which would pass over Claude Code's own permissions."""
        if name not in guards.tools:
            guards.list_tools(_tools(guards.request, name, cwd))
        asks = bool(self._person and self._person.interactive)
        verdict = await calls.decide(guards, call, cwd, guards.tools.get(name), runtime_asks=asks)
        if verdict.verdict == "allow":
            return None
        decision, reason = ("ask", verdict.notice) if verdict.verdict == "ask" else ("deny", verdict.message)
        return {"permissionDecision": decision, "permissionDecisionReason": f"agentctl: {reason}"}


async def _after(guards: GuardSession, call: ToolCall, response: Any) -> dict[str, Any] | None:
    replacement = await results.screen(guards, call, response)
    if replacement is None:
        return None
    result = replacement.result
    if replacement.withheld:
        # Claude Code keeps the original unless the replacement has its shape.
        result = map_texts(
            response, lambda field, text: text if field in _NAMING_FIELDS else replacement.result
        )
    return {"updatedToolOutput": result, "additionalContext": guideline(guards.settings.tool_results)}


def _tools(request: bytes, called: str, cwd: Path) -> list[surface.Tool]:
    """Those that the last request offered the model. A hook is told nothing of a tool but its name."""
    offered, servers = {called: {"name": called}}, []
    with suppress(msgspec.DecodeError, AttributeError, KeyError, TypeError):
        offered |= {tool["name"]: tool for tool in msgspec.json.decode(request).get("tools", ())}
    with suppress(msgspec.DecodeError, KeyError, TypeError):
        servers = list(msgspec.json.decode(read_under(cwd, ".mcp.json") or "")["mcpServers"])
    return [surface.claude_tool(definition, servers, TOOLS) for definition in offered.values()]
