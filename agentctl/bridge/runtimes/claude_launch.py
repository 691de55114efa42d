"""How Claude Code is put behind the gateway, so that no settings file can point it elsewhere."""

import json

from agentctl.bridge.runtimes.child import Launch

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


def launch(folder: str, base_url: str) -> Launch:
    """The caller adds the run's token."""
    route = {"ANTHROPIC_BASE_URL": base_url, **dict.fromkeys(PLATFORMS, "0")}
    # The preflight would tell Anthropic, round the gateway, each host that the agent fetches from.
    settings = {"skipWebFetchPreflight": True, "env": route}
    # Without its project source Claude Code reads no CLAUDE.md there, unless the folder is also added.
    arguments = ["--add-dir", folder, "--setting-sources", "user", "--settings", json.dumps(settings)]
    return Launch(arguments, ENV | route)
