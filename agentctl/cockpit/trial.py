"""Try a text. One `pii-filter scan` stays warm for a while, so the model is loaded once."""

import asyncio
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from typing import Any

import msgspec
import yaml
from pydantic import ValidationError

from agentctl.base import envfile
from agentctl.base.errors import AgentctlError
from agentctl.cockpit.programs import SECONDS, Programs, end, failure
from agentctl.host.layout import applied_agents
from agentctl.ledger.applied import load_policy
from agentctl.ledger.schema.pii_filter import DETECTOR_KEY, PiiFilter

IDLE_SECONDS = 300
_FOR_THE_DETECTOR = (DETECTOR_KEY, "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


def allowing(value: str, layer: str, rule: str) -> str | None:
    """The ledger lines that would leave `value` visible. None for a custom entity, which always wins."""
    if layer == "entity":
        return None
    setting: dict[str, object] = {
        "exceptions": [{"rule": "model" if layer in ("model", "known") else rule, "value": value}]
    }
    if "*" not in value:  # which `allow` would take for a glob
        with suppress(ValidationError):
            setting = {"allow": list(PiiFilter(allow=(value,)).allow)}
    return yaml.safe_dump({"pii_filter": setting}, allow_unicode=True, sort_keys=False, width=sys.maxsize)


def _finding(text: str, span: dict[str, Any]) -> dict[str, Any]:
    value = text[span["start"] : span["end"]]
    allow = allowing(value, span["layer"], span["rule"]) if "placeholder" in span else None
    return span | {"value": value, "allow": allow}


class Trials:
    def __init__(self, programs: Programs) -> None:
        self._programs, self._paths = programs, programs.paths
        self._turn = asyncio.Lock()
        self._child: Process | None = None
        self._inputs: object = None
        self._idle: asyncio.TimerHandle | None = None

    async def run(self, text: str) -> dict[str, Any]:
        """The findings in order, hidden and allowed. Offsets are code points."""
        mode = load_policy(self._paths).pii_filter.mode
        if mode == "off":
            return {"mode": mode, "findings": []}
        async with self._turn:
            try:
                found = await asyncio.wait_for(self._scan(text), SECONDS)
            except BaseException as error:
                await self.close()  # or the next text would get this one's answer
                if isinstance(error, TimeoutError):
                    raise AgentctlError(f"the detector gave no answer in {SECONDS} s") from None
                raise
        spans = sorted(found["spans"] + found["allowed"], key=lambda span: span["start"])
        return {"mode": mode, "findings": [_finding(text, span) for span in spans]}

    async def _scan(self, text: str) -> Any:
        child = await self._scanner()
        assert child.stdin and child.stdout
        child.stdin.write(msgspec.json.encode({"text": text}) + b"\n")
        if not (line := await child.stdout.readline()):
            raise await failure(child)
        self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, child.stdin.close)
        return msgspec.json.decode(line)

    async def _scanner(self) -> Process:
        """One that has read what is applied now."""
        paths = self._paths
        if self._idle:
            self._idle.cancel()
        applied = envfile.read(paths.shared_env, *map(paths.agent_env, list(applied_agents(paths))[:1]))
        env = {name: value for name, value in applied.items() if name.upper() in _FOR_THE_DETECTOR}
        inputs = (
            env,
            [file.stat().st_mtime_ns for file in (paths.applied_policy, paths.automaton) if file.exists()],
        )
        child = self._child
        if not child or inputs != self._inputs or not child.stdin or child.stdin.is_closing():
            await self.close()
            child = await self._programs.start("pii-filter", "scan", "--jsonl", env=env, stdin=PIPE)
        self._child, self._inputs = child, inputs
        return child

    async def close(self) -> None:
        child, self._child = self._child, None
        if child:
            await end(child)
