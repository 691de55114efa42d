"""How Claude Code is put behind the gateway, so that no settings file can point it elsewhere."""

import json

from agentctl.bridge.runtimes.child import Launch

ENV = {
    "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
}


def launch(folder: str) -> Launch:
    """The caller adds the gateway's address and the token."""
    # The preflight would tell Anthropic, round the gateway, each host that the agent fetches from.
    settings = {"skipWebFetchPreflight": True}
    # Without its project source Claude Code reads no CLAUDE.md there, unless the folder is also added.
    arguments = ["--add-dir", folder, "--setting-sources", "user", "--settings", json.dumps(settings)]
    return Launch(arguments, dict(ENV))
