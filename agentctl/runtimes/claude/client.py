"""How Claude Code is started, so that no settings file can point it away from the gateway."""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentctl.base.errors import UsageError
from agentctl.base.jsonfile import parse_settings, read_settings
from agentctl.runtimes.claude import transcripts
from agentctl.runtimes.claude.tools import TOOLS
from agentctl.runtimes.interface import AgentRun, Launch, Runtime, WrapRun

if TYPE_CHECKING:
    from agentctl.gateway.server import Grant
    from agentctl.runtimes.child import Child
    from agentctl.stack.setup import GatewayStack

_MANAGED = "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"
_LOGIN = "CLAUDE_CODE_OAUTH_TOKEN"
_PLATFORMS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS")
_ENV = {
    _MANAGED: "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
}
_WITHOUT_HOOKS = ("--bare", "--safe-mode")


class ClaudeCode(Runtime):
    """Anthropic's Claude Code."""

    name = "claude"
    tools = TOOLS
    batch_words = ("-p", "--print")
    other_routes = tuple(f"CLAUDE_CODE_USE_{name}" for name in _PLATFORMS)
    package = "@anthropic-ai/claude-code"
    settings_folder = transcripts.SETTINGS
    instructions = "CLAUDE.md"
    transcripts = transcripts.TRANSCRIPTS

    def __init__(self, stack: GatewayStack) -> None:
        from agentctl.runtimes.claude.hooks import ClaudeHooks

        super().__init__(stack)
        self._hooks = stack.guards and ClaudeHooks(stack.guards, stack.gateway)

    def prepare(self, run: WrapRun) -> dict[str, str]:
        self.gateway.sessions.parent_of = partial(transcripts.parent_of, run.env, ())
        return _ENV

    def wrap(self, run: WrapRun, given: Launch) -> Launch:
        from agentctl.gateway.server import TOKEN_HEADER

        self.gateway.sessions.parent_of = partial(transcripts.parent_of, given.env, given.arguments)
        upstream, token = run.upstreams["anthropic"], run.grant.token
        launch = self._routed(given, run.grant, upstream.name)
        # Claude Code asks its user to approve each new value of ANTHROPIC_API_KEY.
        env = {name: value for name, value in launch.env.items() if name != "ANTHROPIC_API_KEY"}
        if upstream.key or not upstream.takes_login:
            env[
                _LOGIN if upstream.key and upstream.key == run.env.get(_LOGIN) else "ANTHROPIC_AUTH_TOKEN"
            ] = token
        else:  # It sends and refreshes a stored login itself, but ignores that under a managing host.
            del env[_MANAGED]
            env["ANTHROPIC_CUSTOM_HEADERS"] = f"{TOKEN_HEADER}: {token}"
        return launch._replace(env=env)

    async def start(self, run: AgentRun) -> Child:
        """Nobody is there to answer its permission prompts. The sandbox and the guards set the bounds."""
        import asyncio

        from agentctl.runtimes.claude.driver import ClaudeChild

        spec, session, servers = run.spec, run.grant.session, run.files / "mcp.json"
        arguments = [
            *("--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--include-partial-messages", "--permission-mode", "bypassPermissions", "--model", spec.model),
            "--resume" if transcripts.transcript(run.home, session) else "--session-id",
            transcripts.session_id(session),
            *(["--mcp-config", str(servers)] if servers.exists() else []),
        ]
        env = {**run.env, "ANTHROPIC_API_KEY": run.grant.token, "IS_SANDBOX": "1"}
        if "claude" not in spec.model:  # such a provider lacks the models that side tasks would ask for
            env |= {f"ANTHROPIC_DEFAULT_{size}_MODEL": spec.model for size in ("HAIKU", "SONNET", "OPUS")}
        launch = self._routed(Launch(arguments, env, Path(spec.workdir)), run.grant, spec.provider)
        await (child := ClaudeChild(run.emit)).start(self.name, launch, asyncio.Event())
        return child

    def _routed(self, given: Launch, grant: Grant, provider: str) -> Launch:
        route = {
            "ANTHROPIC_BASE_URL": self.gateway.base_url(provider),
            **dict.fromkeys(self.other_routes, "0"),
        }
        theirs, rest = _split_settings(given.arguments, given.cwd)
        # The preflight would tell Anthropic, round the gateway, each host that the agent fetches from.
        settings = {**theirs, "skipWebFetchPreflight": True, "env": route}
        # Their variables may be secrets, which must not move from a file into the command line.
        env = {**given.env, **_as_variables(theirs.get("env")), **_ENV, **route}
        if self._hooks:
            if flag := next((flag for flag in _WITHOUT_HOOKS if flag in rest), None):
                raise UsageError(
                    f"{flag} would turn off the hooks that the guards need", next_step="leave it out"
                )
            settings, env = self._hooks.added_to(settings), env | self._hooks.env(grant)
        # Without its project source Claude Code reads no CLAUDE.md there, unless the folder is also added.
        sources = ["--add-dir", str(given.cwd), "--setting-sources", "user"]
        return Launch([*sources, "--settings", json.dumps(settings), *rest], env, given.cwd)


def _as_variables(env: object) -> dict[str, str]:
    """Without a key of their own, with which a request could go round the gateway."""
    listed = env.items() if isinstance(env, dict) else ()
    return {
        name: str(value) for name, value in listed if not re.match(r"(ANTHROPIC|CLAUDE)_.*(KEY|TOKEN)$", name)
    }


def _split_settings(arguments: Sequence[str], cwd: Path) -> tuple[dict[str, Any], list[str]]:
    """What `--settings` gives, and the other arguments. A second `--settings` would replace ours."""
    parser = argparse.ArgumentParser(prog="claude", add_help=False, allow_abbrev=False)
    parser.add_argument("--settings", default="{}")
    known, rest = parser.parse_known_args(arguments)
    try:
        inline = known.settings.lstrip().startswith("{")
        return parse_settings(known.settings) if inline else read_settings(cwd / known.settings), rest
    except (OSError, ValueError) as error:
        raise UsageError("Claude Code's --settings cannot be read", cause=str(error)) from None
