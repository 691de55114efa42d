"""Every client that agentctl knows."""

from agentctl.guards.calls import ToolNames
from agentctl.runtimes.claude.client import ClaudeCode
from agentctl.runtimes.codex import Codex
from agentctl.runtimes.gemini import GeminiCli
from agentctl.runtimes.interface import Client, Runtime
from agentctl.runtimes.opencode.client import Opencode
from agentctl.runtimes.pi.client import Pi

_ALL: tuple[type[Client], ...] = (
    Pi,
    ClaudeCode,
    Codex,
    GeminiCli,
    Opencode,
)
CLIENTS = {client.name: client for client in _ALL}
RUNTIMES = {name: client for name, client in CLIENTS.items() if issubclass(client, Runtime)}

normalised = ToolNames.joined(client.tools for client in _ALL).normalised
"""A tool call in pi's names and fields, whichever client's it comes in."""
