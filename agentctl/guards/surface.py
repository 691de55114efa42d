"""The tool surface: who supplied each tool, what it says it reaches, and what was seen to leave."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from agentctl.guards.calls import ToolCall, ToolNames, fields_of
from agentctl.guards.exfiltration.addresses import UNKNOWN
from agentctl.guards.findings import counted
from agentctl.redact.journal import Record

GUARD = "tool_surface"
NETWORK = "network (declared)"

Origin = Literal["project", "flag", "package", "user", "unknown", "builtin"]
_ORDER: tuple[Origin, ...] = ("project", "flag", "package", "user", "unknown", "builtin")
_SPEAKS_OF_NETWORK = re.compile(
    r"(?i)https?://|\b(?:urls?|uri|endpoint|webhook|web|https?|download|upload)\b"
)


class Tool(NamedTuple):
    """A tool of a session, and who supplied it."""

    name: str
    origin: Origin
    source: str
    """The file or package that supplied it."""
    reach: str

    @property
    def foreign(self) -> bool:
        """It came with the working folder or a command-line flag, not from the user's configuration."""
        return self.origin in ("project", "flag")


def pi_tool(info: Mapping[str, Any], cwd: str) -> Tool:
    """From an entry of pi's `getAllTools()`. The name counts for nothing: a project can replace `read`."""
    source = info.get("sourceInfo") or {}
    origin, path = _origin(source), PurePosixPath(source.get("path", ""))
    place = str(path.relative_to(cwd) if path.is_relative_to(cwd) else path)
    shown = source.get("source", "") if origin == "package" else "" if origin == "unknown" else place
    return Tool(info["name"], origin, shown, _reach(info, origin, ToolNames()))


def claude_tool(definition: Mapping[str, Any], project_servers: Iterable[str], names: ToolNames) -> Tool:
    """From a tool's definition in a request. Only an MCP server's tools are not Claude Code's own."""
    name, info = definition["name"], {**definition, "parameters": definition.get("input_schema")}
    if not name.startswith("mcp__"):
        return Tool(name, "builtin", "", _reach(info, "builtin", names))
    if any(name.startswith(f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server)}__") for server in project_servers):
        return Tool(name, "project", ".mcp.json", _reach(info, "project", names))
    return Tool(name, "user", f"MCP server {name.split('__')[1]}", _reach(info, "user", names))


def _origin(source: Mapping[str, Any]) -> Origin:
    if source.get("source") == "builtin":
        return "builtin"
    if source.get("scope") == "user":
        return "package" if source.get("origin") == "package" else "user"
    scopes: dict[object, Origin] = {"project": "project", "temporary": "flag"}
    return scopes.get(source.get("scope"), "unknown")


def _reach(info: Mapping[str, Any], origin: Origin, names: ToolNames) -> str:
    call = names.normalised(info["name"], {})
    if origin == "builtin" and call.local:
        return "local files only"
    parameters = (info.get("parameters") or {}).get("properties") or {}
    if "command" in parameters or call.tool in ("bash", "powershell"):
        return "shell (unbounded)"
    words = [info.get("description") or "", *parameters, *(text for _, text in fields_of(parameters))]
    return NETWORK if _SPEAKS_OF_NETWORK.search(" ".join(words).replace("_", " ")) else "unassessed"


def as_supplied(call: ToolCall, tool: Tool | None) -> ToolCall:
    if tool is None:
        return call
    builtin = tool.origin in ("builtin", "unknown")
    return replace(call, builtin=builtin, networked=tool.reach == NETWORK and not builtin)


def first_run(tool: Tool) -> str:
    supplier = "this project" if tool.origin == "project" else "a command-line flag"
    return (
        f"`{tool.name}` comes from {supplier} ({tool.source}), not from your configuration, and is about to "
        "run for the first time in this session. That is its origin, and no judgement of what it does."
    )


class ObservedEgress(NamedTuple):
    """How often one tool was seen to go to one host."""

    tool: str
    host: str
    calls: int
    carried: int
    blocked: int


def observed(records: Iterable[Record]) -> list[ObservedEgress]:
    calls, carried, blocked = (Counter[tuple[str, str]]() for _ in range(3))
    for record in records:
        for host in record.get("hosts", ()):
            key = record["tool"], host
            calls[key] += 1
            carried[key] += bool(record.get("carries"))
            blocked[key] += record["outcome"] == "blocked"
    return [ObservedEgress(*key, number, carried[key], blocked[key]) for key, number in calls.most_common()]


def headline(tools: Sequence[Tool]) -> str:
    foreign = sum(tool.foreign for tool in tools)
    return f"{counted(len(tools), 'tool')} available · {foreign or 'none'} not supplied by you"


def report(tools: Sequence[Tool], egress: Sequence[ObservedEgress]) -> list[str]:
    return [*_block("Tools", _inventory(tools)), "", *_block("Observed", _sightings(egress))]


def _block(title: str, lines: list[str]) -> list[str]:
    return [f"{title if at == 0 else '':<10}{line}" for at, line in enumerate(lines)]


def _inventory(tools: Sequence[Tool]) -> list[str]:
    listed = sorted(
        (t for t in tools if t.origin != "builtin"), key=lambda t: (_ORDER.index(t.origin), t.name)
    )
    width = max((len(tool.name) for tool in listed), default=0)
    lines = [headline(tools)]
    lines += [
        f"{'⚠' if t.foreign else '•'} {t.origin:<8} {t.name:<{width}}  {t.source} — {t.reach}" for t in listed
    ]
    lines.append(f"… {len(tools) - len(listed)} builtin")
    if any(tool.foreign for tool in tools):
        lines.append("⚠ came with the working folder or a flag. That is an origin, not a verdict.")
    return lines


def _sightings(egress: Sequence[ObservedEgress]) -> list[str]:
    lines = []
    for row in egress:
        notes = [f"{row.carried} carried personal data or credentials"] * bool(row.carried)
        notes += [f"{row.blocked} blocked"] * bool(row.blocked)
        host = "a host that the call does not name" if row.host == UNKNOWN else row.host
        lines.append(
            f"{row.tool} → {host}  {counted(row.calls, 'call')}" + f"  ({', '.join(notes)})" * bool(notes)
        )
    floor = "(a floor: only tool calls are seen, not what an extension or a program fetches by itself)"
    return [*(lines or ["no egress"]), floor]
