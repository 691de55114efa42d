"""How Claude Code is put behind the gateway, so that no settings file can point it elsewhere."""

import argparse
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agentctl.base.errors import UsageError
from agentctl.base.jsonfile import parse_settings, read_settings
from agentctl.gateway.server import Grant
from agentctl.runtimes.child import Launch
from agentctl.stack.setup import GatewayStack

MANAGED = "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"
PLATFORMS = tuple(
    f"CLAUDE_CODE_USE_{name}" for name in ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS")
)
"""Each of these would make it ignore the base URL."""
ENV = {
    MANAGED: "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
}


_WITHOUT_HOOKS = ("--bare", "--safe-mode")


def launch(
    front: GatewayStack, grant: Grant, folder: str, base_url: str, given: Sequence[str] = ()
) -> Launch:
    """`given` are a person's own arguments, which follow ours. The caller adds the run's token."""
    route = {"ANTHROPIC_BASE_URL": base_url, **dict.fromkeys(PLATFORMS, "0")}
    theirs, rest = _split_settings(given)
    # The preflight would tell Anthropic, round the gateway, each host that the agent fetches from.
    settings = {**theirs, "skipWebFetchPreflight": True, "env": route}
    # Their variables may be secrets, which must not move from a file into the command line.
    env = {**_as_variables(theirs.get("env")), **ENV, **route}
    if front.claude:
        if flag := next((flag for flag in _WITHOUT_HOOKS if flag in rest), None):
            raise UsageError(
                f"{flag} would turn off the hooks that the guards need", next_step="leave it out"
            )
        settings, env = front.claude.added_to(settings), env | front.claude.env(grant)
    # Without its project source Claude Code reads no CLAUDE.md there, unless the folder is also added.
    arguments = ["--add-dir", folder, "--setting-sources", "user", "--settings", json.dumps(settings)]
    return Launch([*arguments, *rest], env)


def _as_variables(env: object) -> dict[str, str]:
    """Without a key of their own, with which a request could go round the gateway."""
    listed = env.items() if isinstance(env, dict) else ()
    return {
        name: str(value) for name, value in listed if not re.match(r"(ANTHROPIC|CLAUDE)_.*(KEY|TOKEN)$", name)
    }


def _split_settings(arguments: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """What `--settings` gives, and the other arguments. A second `--settings` would replace ours."""
    parser = argparse.ArgumentParser(prog="claude", add_help=False, allow_abbrev=False)
    parser.add_argument("--settings", default="{}")
    known, rest = parser.parse_known_args(arguments)
    try:
        inline = known.settings.lstrip().startswith("{")
        return parse_settings(known.settings) if inline else read_settings(Path(known.settings)), rest
    except (OSError, ValueError) as error:
        raise UsageError("Claude Code's --settings cannot be read", cause=str(error)) from None
