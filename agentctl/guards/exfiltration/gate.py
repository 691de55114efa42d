"""The exfiltration gate: a call that leaves the machine may carry nothing sensitive."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from agentctl.guards.calls import USER_SHELL, ToolCall
from agentctl.guards.exfiltration.addresses import UNKNOWN
from agentctl.guards.exfiltration.outflow import outflow_of
from agentctl.guards.exfiltration.routes import EgressRoute
from agentctl.guards.exfiltration.sensitive_data import SensitiveData, sensitive_data_in
from agentctl.guards.exfiltration.shell.tree import Unparsable
from agentctl.guards.verdicts import CallContext, Verdict

GUARD = "exfiltration"


def judge(call: ToolCall, scene: CallContext) -> Verdict:
    policy, entries = scene.settings.exfiltration, scene.settings.egress_allow
    exempt = policy == "off" or _names_tool(entries, _tool(call))
    try:
        outflow = outflow_of(call, scene)
    except Unparsable as fault:
        if exempt:
            return Verdict("allow", "The gate does not judge this tool.")
        reason = f"This command cannot be checked for what it sends: {fault}."
        return _stop(
            scene, Verdict("ask", reason, GUARD, remedy="Correct it, or split it into simpler ones.")
        )
    routes = outflow.routes
    if not routes:
        return Verdict("allow", "Nothing leaves this machine.")
    barred = {route for route in routes if not exempt and not _is_allowed(route, entries)}
    if not barred:
        carried = sensitive_data_in(call, outflow, set(routes), scene)
        reason = "The gate is off." if policy == "off" else "The ledger's egress_allow covers it."
        return Verdict("allow", reason, routes=_masked(routes, carried), carries=bool(carried.described))
    cargo = sensitive_data_in(call, outflow, barred, scene)
    if not cargo.described:
        return Verdict("allow", "It carries no personal data or credential.", routes=routes)
    verdict = _question(call, cargo, _masked([route for route in routes if route in barred], cargo), entries)
    return _stop(scene, replace(verdict, routes=_masked(routes, cargo)))


def _stop(scene: CallContext, question: Verdict) -> Verdict:
    return replace(question, verdict="block") if scene.settings.exfiltration == "block" else question


def _tool(call: ToolCall) -> str:
    return "bash" if call.tool == USER_SHELL else call.tool


def _names_tool(entries: Iterable[str], tool: str) -> bool:
    return any("." not in entry and fnmatchcase(tool.lower(), entry.lower()) for entry in entries)


def _names_host(entries: Iterable[str], host: str) -> bool:
    """`gh*` is for tools: as a host it would match `gh.evil.net`."""
    patterns = (entry.lower() for entry in entries if not entry.endswith("*"))
    return any(fnmatchcase(host.lower().rstrip("."), pattern) for pattern in patterns)


def _is_allowed(route: EgressRoute, entries: Sequence[str]) -> bool:
    return _names_tool(entries, route.via) or all(_names_host(entries, host) for host in route.hosts)


def _masked(routes: Iterable[EgressRoute], cargo: SensitiveData) -> tuple[EgressRoute, ...]:
    """Routes as they may be shown and logged. A host that holds a credential is not named."""
    secrets = [finding.value.lower() for finding in cargo.findings if finding.credential]

    def shown(host: str) -> str:
        return UNKNOWN if any(secret in host.lower() for secret in secrets) else host

    return tuple(replace(route, addresses=tuple(map(shown, route.hosts))) for route in routes)


def _question(
    call: ToolCall, cargo: SensitiveData, routes: Sequence[EgressRoute], entries: Sequence[str]
) -> Verdict:
    places, needed = [], []
    for route in routes:
        hosts = [host for host in route.hosts if not _names_host(entries, host)]
        via = route.via or _tool(call)
        places += [f"wherever {via} sends it" if host == UNKNOWN else host for host in hosts]
        needed += [via] if UNKNOWN in hosts else hosts
    line = json.dumps([*entries, *dict.fromkeys(needed)], ensure_ascii=False)
    return Verdict(
        "ask",
        f"This would carry {cargo.described} off this machine, to {', '.join(dict.fromkeys(places))}.",
        GUARD,
        unattended="block" if cargo.grave else "allow",
        remedy=f"This line under `guards:` in the ledger would allow it: egress_allow: {line}",
        carries=True,
    )
