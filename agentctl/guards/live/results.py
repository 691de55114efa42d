"""A tool's result, on its way into the transcript."""

import asyncio
import logging
from typing import Any, NamedTuple

from agentctl.guards.calls import ToolCall
from agentctl.guards.findings import summary
from agentctl.guards.live.session import GuardSession
from agentctl.guards.results import masking as results
from agentctl.redact.identity import SECRET
from agentctl.redact.session import digest
from agentctl.redact.substitute import Swap

GUARD = "tool_results"
STEP = "tool result"
REDACT, KEEP = "Redact the credentials", "Keep them in context"
ALWAYS_REDACT, ALWAYS_KEEP = "Redact for the session", "Keep for the session"

_log = logging.getLogger(__name__)


class Replacement(NamedTuple):
    result: Any
    withheld: bool = False


async def screen(watch: GuardSession, call: ToolCall, result: Any) -> Replacement | None:
    """What to store in place of `result`, in the same shape. None leaves it as it is."""
    if watch.settings.tool_results == "off" or not watch.masking:
        return None
    path = call.text("path") if call.tool == "read" else None
    try:
        masked = await asyncio.to_thread(
            results.mask, result, watch.setup.scanner, path, dict(watch.credentials)
        )
    except Exception as error:
        reason = f"Its result could not be checked for credentials ({type(error).__name__})."
        watch.record(GUARD, "withheld", tool=call.tool, by="policy", reason=reason)
        watch.tell(f"{call.tool}: {reason} It was withheld.")
        return Replacement(results.WITHHELD, withheld=True)
    if not masked.findings:
        return None
    reason = f"{call.tool} returned {summary(masked.findings)}."
    keep, by = await _keeps(watch, reason)
    watch.record(GUARD, "kept" if keep else "redacted", tool=call.tool, by=by, reason=reason)
    if keep:
        return None
    _remember(watch, masked, f"{call.tool} {path or ''}".strip())
    return Replacement(masked.result)


async def note_unmaskable(watch: GuardSession, call: ToolCall, result: Any) -> None:
    """For a result that the runtime stores whatever we say."""
    if watch.settings.tool_results == "off" or not watch.masking:
        return
    masked = await asyncio.to_thread(results.mask, result, watch.setup.scanner)
    if masked.findings:
        _learn(watch, masked)
        reason = f"{call.tool} failed with {summary(masked.findings)} in its output, which stays on disk."
        watch.record(GUARD, "left on disk", tool=call.tool, by="policy", reason=reason)
        watch.tell(f"{reason} The provider does not see it.")


async def _keeps(watch: GuardSession, reason: str) -> tuple[bool, str]:
    if watch.settings.tool_results == "redact":
        return False, "policy"
    async with watch.asking:
        if watch.answers.keep_results is not None:
            return watch.answers.keep_results, "earlier answer"
        question = f"{reason} What is kept goes into the session's file on disk, in plain text."
        answer = await watch.ask(question, (REDACT, KEEP, ALWAYS_REDACT, ALWAYS_KEEP))
        watch.answers.keep_results = {ALWAYS_REDACT: False, ALWAYS_KEEP: True}.get(answer or "")
    if answer is None:
        watch.tell(f"{reason} With nobody to ask, it was redacted.")
    return answer in (KEEP, ALWAYS_KEEP), "answer" if answer else "nobody to ask"


def _learn(watch: GuardSession, masked: results.Masked) -> None:
    """The gateway must know a credential when it turns up without its name, though it never saw it."""
    watch.credentials |= masked.recognised
    for value in masked.recognised:
        watch.session.known.add(value, SECRET)


def _remember(watch: GuardSession, masked: results.Masked, source: str) -> None:
    session = watch.session
    _learn(watch, masked)
    # The other copies in a result are mostly the longest one again, or a part of it.
    longest = max(masked.changes, key=lambda change: len(change.text)).text
    try:
        with session.editing():
            for text, spans in masked.changes:
                if (text is longest or text.strip() not in longest) and session.first_mention(
                    digest(STEP + text)
                ):
                    swaps = [
                        Swap(s.start, SECRET, text[s.start : s.end], results.MARKER, s.rule) for s in spans
                    ]
                    session.log("toolResult", 0, text, swaps, step=STEP, source=source)
    except OSError as error:
        _log.error("a masked result could not be logged: %s", error.strerror)
