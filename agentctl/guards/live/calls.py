"""A tool call, from its verdict to an outcome."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from agentctl.guards import surface
from agentctl.guards.calls import ToolCall, fields_of
from agentctl.guards.check import check, read_under
from agentctl.guards.exfiltration import gate
from agentctl.guards.live.session import GuardSession
from agentctl.guards.verdicts import CallContext, Verdict

BLOCK, ONCE, SESSION = "Block", "Allow once", "Allow for session"
RUN, SHOW, ALL_TOOLS = "Run it", "Show me the file", "Allow project tools for this session"
_SHOWN_LINES = 25
_OUTCOMES = {"allow": "allowed", "ask": "asked", "block": "blocked"}


async def decide(
    watch: GuardSession,
    call: ToolCall,
    cwd: Path,
    tool: surface.Tool | None = None,
    *,
    runtime_asks: bool = False,
) -> Verdict:
    """Allow or block. With `runtime_asks` a question is handed back, for the runtime's own dialog."""
    scene = CallContext(
        watch.settings, watch.setup.scanner, watch.session, partial(read_under, cwd), watch.touched
    )
    verdict, by = check(surface.as_supplied(call, tool), scene), "policy"
    if verdict.verdict != "block" and tool and not await _may_run(watch, tool, cwd):
        return Verdict("block", f"The user declined to run `{tool.name}`.", surface.GUARD)
    if verdict.verdict == "ask" and not runtime_asks:
        allowed, by = await _may_leave(watch, call, verdict)
        verdict = replace(verdict, verdict="allow" if allowed else "block")
    _report(watch, call, verdict, by)
    watch.touched.update(_touched(watch, call))
    return verdict


def _touched(watch: GuardSession, call: ToolCall) -> list[str]:
    """The names of files into which this call could put a restored value, and some other words."""
    if call.inert or not any(watch.session.values_in(text) for _, text in fields_of(call.input)):
        return []
    return re.findall(r"[^\s/'\"<>;|&()]+", f"{call.text('path')} {call.text('command')}")


async def _may_leave(watch: GuardSession, call: ToolCall, verdict: Verdict) -> tuple[bool, str]:
    async with watch.asking:
        if watch.answers.egress:
            return True, "earlier answer"
        answer = await watch.ask(f"{call.tool}: {verdict.reason}", (BLOCK, ONCE, SESSION))
        watch.answers.egress = answer == SESSION
    return (verdict.unattended == "allow", "nobody to ask") if answer is None else (answer != BLOCK, "answer")


def _report(watch: GuardSession, call: ToolCall, verdict: Verdict, by: str) -> None:
    hosts = list(dict.fromkeys(host for route in verdict.routes for host in route.hosts))
    outcome = _OUTCOMES[verdict.verdict]
    if verdict.guard or (hosts and watch.settings.tool_surface != "off"):
        guard = verdict.guard or gate.GUARD
        watch.record(
            guard, outcome, tool=call.tool, by=by, reason=verdict.reason, hosts=hosts, carries=verdict.carries
        )
    if by == "nobody to ask" or (by == "policy" and verdict.verdict == "block"):
        watch.tell(f"{call.tool} was {outcome}. {verdict.message}")


async def _may_run(watch: GuardSession, tool: surface.Tool, cwd: Path) -> bool:
    """A refusal is not remembered, so the model's next try is asked about again."""
    if not tool.foreign or watch.settings.tool_surface != "warn":
        return True
    answers, question = watch.answers, surface.first_run(tool)
    async with watch.asking:
        if answers.all_tools or tool.name in answers.tools:
            return True
        answer = await watch.ask(question, (BLOCK, RUN, SHOW, ALL_TOOLS))
        if answer == SHOW:
            answer = (
                await watch.ask(f"{_start_of(tool, cwd)}\n\n{question}", (BLOCK, RUN, ALL_TOOLS)) or BLOCK
            )
        answers.all_tools = answer == ALL_TOOLS
        if answer != BLOCK:
            answers.tools.add(tool.name)
    if answer is None:
        watch.tell(question)
    outcome, by = "blocked" if answer == BLOCK else "allowed", "answer" if answer else "nobody to ask"
    watch.record(surface.GUARD, outcome, tool=tool.name, by=by, reason=f"First run, from {tool.source}.")
    return answer != BLOCK


def _start_of(tool: surface.Tool, cwd: Path) -> str:
    lines = (read_under(cwd, tool.source) or "(this file cannot be read)").splitlines()
    rest = [f"… and {len(lines) - _SHOWN_LINES} more lines"] * (len(lines) > _SHOWN_LINES)
    return "\n".join([f"{tool.source}:", *(line[:200] for line in lines[:_SHOWN_LINES]), *rest])
