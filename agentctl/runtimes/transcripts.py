"""Earlier conversations, from the runtimes' own transcripts. Call this with the agent's rights.

An entry has the form of the event that told of it (see `events`), and `ts`, in milliseconds.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from agentctl.redact.journal import Record, parse_lines
from agentctl.runtimes.storage import PI_TRANSCRIPTS, claude_transcript, text_of

COMPACTED: Record = {"type": "notice", "text": "The conversation was compacted here."}


def files(home: Path, runtime: str, names: Iterable[str]) -> dict[str, Path]:
    """Each session's transcript. Claude Code's do not say their session, so `names` are tried."""
    if runtime == "claude":
        found = [(name, claude_transcript(home, name)) for name in names]
    else:  # pi names a session's file TIME_ID.jsonl.
        found = [(p.stem.partition("_")[2], p) for p in sorted((home / PI_TRANSCRIPTS).glob("*_*.jsonl"))]
    # The agent can leave anything there, and to open a pipe is to wait for ever.
    return {name: path for name, path in found if path and path.is_file() and name.isascii()}


def entries(path: Path, runtime: str) -> Iterator[Record]:
    """Oldest first. The agent can write to the file, so a record of another shape is passed over."""
    read = _READERS[runtime]
    with path.open("rb") as lines:
        for line in lines:
            with suppress(LookupError, TypeError, ValueError, AttributeError, RecursionError):
                (record,) = parse_lines([line])
                ts = int(datetime.fromisoformat(record["timestamp"]).timestamp() * 1000)
                yield from [entry | {"ts": ts} for entry in read(record)]


def _from_pi(record: Record) -> Iterator[Record]:
    match record:
        case {"type": "compaction"}:
            yield COMPACTED
        case {"type": "message", "message": {"role": "user", "content": content}}:
            yield {"type": "user", "text": text_of(content)}
        case {"type": "message", "message": {"role": "toolResult"} as result}:
            yield _result(result["toolCallId"], result.get("content"), result.get("isError"))
        case {"type": "message", "message": {"role": "assistant"} as message}:
            yield from _reply(message["content"])
            if message.get("errorMessage"):
                yield {"type": "turn_end", "error": str(message["errorMessage"])}


def _from_claude(record: Record) -> Iterator[Record]:
    if any(map(record.get, ("isSidechain", "isMeta", "isCompactSummary"))):
        return
    match record:
        case {"type": "system", "subtype": "compact_boundary"}:
            yield COMPACTED
        case {"type": "assistant", "message": {"content": parts}}:
            yield from _reply(parts)
        case {"type": "user", "message": {"content": content}}:
            for part in content if isinstance(content, list) else ():
                if part["type"] == "tool_result":
                    yield _result(part["tool_use_id"], part.get("content"), part.get("is_error"))
            if text := text_of(content):
                yield _typed(text)


def _typed(text: str) -> Record:
    """Claude Code keeps a slash command and its output as a user's messages, in tags."""
    if output := re.fullmatch(r"<local-command-stdout>(.*)</local-command-stdout>", text, re.DOTALL):
        return {"type": "notice", "text": output[1].strip()}
    if text.startswith("<command-"):
        text = " ".join(re.findall(r"<command-(?:name|args)>([^<]+)", text))
    return {"type": "user", "text": text}


def _reply(parts: list[Record]) -> Iterator[Record]:
    for part in parts:
        match part:
            case {"type": "text", "text": str(text)} if text:
                yield {"type": "message_end", "text": text}
            case {"type": "toolCall" | "tool_use", "id": str(call), "name": str(name)}:
                given = part.get("arguments", part.get("input"))
                yield {"type": "tool_call", "id": call, "name": name, "input": given}


def _result(call: str, content: Any, failed: object) -> Record:
    return {"type": "tool_result", "id": call, "text": text_of(content), "is_error": bool(failed)}


_READERS: dict[str, Callable[[Record], Iterator[Record]]] = {"pi": _from_pi, "claude": _from_claude}
