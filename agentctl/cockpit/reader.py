"""Reads an agent's home for the cockpit. The relay runs it as that agent's user.

python -m agentctl.cockpit.reader ROOT AGENT sessions RUNTIME | history RUNTIME SESSION | activity START STEP
"""

import sys
from collections import deque
from pathlib import Path
from typing import Any

import msgspec

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.cockpit.protocol import MAX_ANSWER, MAX_RECORDS
from agentctl.redact.session_files import last_used
from agentctl.runtimes.registry import RUNTIMES

MAX_SESSIONS = 200
_TITLE = 120


def sessions(paths: Paths, agent: str, runtime: str) -> list[dict[str, Any]]:
    """Newest first, each with the start of its first message."""
    transcripts = RUNTIMES[runtime].transcripts
    files = transcripts.files(paths.agent_home(agent), {"main", *last_used(paths.agent_records(agent))})
    used = {name: int(path.stat().st_mtime * 1000) for name, path in files.items()}

    def title(name: str) -> str:
        said = (entry["text"] for entry in transcripts.entries(files[name]) if entry["type"] == "user")
        return " ".join(next(said, "")[:_TITLE].split())

    newest = sorted(used, key=used.__getitem__, reverse=True)[:MAX_SESSIONS]
    return [{"name": name, "ts": used[name], "title": title(name)} for name in newest]


def history(paths: Paths, agent: str, runtime: str, session: str) -> dict[str, Any]:
    """The newest entries that fit in an answer, and how many came before them."""
    transcripts = RUNTIMES[runtime].transcripts
    file = transcripts.files(paths.agent_home(agent), [session]).get(session)
    kept: deque[msgspec.Raw] = deque()
    size = earlier = 0
    for entry in transcripts.entries(file) if file else ():
        kept.append(msgspec.Raw(msgspec.json.encode(entry)))
        size += len(kept[-1])
        while len(kept) > MAX_RECORDS or size > MAX_ANSWER // 2:
            size, earlier = size - len(kept.popleft()), earlier + 1
    return {"entries": list(kept), "earlier": earlier}


def _answer(paths: Paths, agent: str, words: list[str]) -> object:
    match words:
        case ["sessions", runtime]:
            return sessions(paths, agent, runtime)
        case ["history", runtime, session]:
            return history(paths, agent, runtime, session)
        case ["activity", start, step]:
            from agentctl.cockpit.activity import tally  # which a chat should not wait for

            return tally(paths.agent_records(agent), int(start), int(step))
    raise AgentctlError(f"there is no reader {words[:1]}")


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(
            msgspec.json.encode(_answer(Paths(Path(sys.argv[1])), sys.argv[2], sys.argv[3:]))
        )
    except (AgentctlError, OSError) as error:
        sys.exit(f"error: {error}")
    except (LookupError, TypeError, ValueError, RecursionError, msgspec.ValidationError) as error:
        sys.exit(f"error: a record in the agent's home is damaged ({type(error).__name__})")
