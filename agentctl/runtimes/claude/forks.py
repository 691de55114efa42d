"""Which session a new Claude Code session was forked from. Its requests do not say."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_RESUME = ("--resume", "-r")
_EARLIER = re.compile(rf'"(?:requestSessionId|forkedFrom":\{{"sessionId)":"({_UUID})"'.encode())


def parent_of(env: Mapping[str, str], command: Sequence[str], session: str) -> str | None:
    """A fork's transcript names its parent. Until that is written, only the command line does."""
    if not re.fullmatch(_UUID, session):
        return None
    settings = Path(env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    earlier = [value for flag, value in pairwise(command) if flag in _RESUME and "--fork-session" in command]
    for transcript in settings.glob(f"projects/*/{session}.jsonl"):
        earlier += [name.decode() for name in _EARLIER.findall(transcript.read_bytes())]
    return next((name for name in reversed(earlier) if name != session and re.fullmatch(_UUID, name)), None)
