"""Where each runtime keeps its settings and transcripts, below the agent's home. It is light to import."""

import uuid
from pathlib import Path
from typing import Any

PI_SETTINGS = ".pi/agent"
PI_TRANSCRIPTS = ".pi/agent/sessions/agentctl"
CLAUDE_SETTINGS = ".claude"


def claude_session_id(session: str) -> str:
    """Claude Code takes only a UUID."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"agentctl:{session}"))


def claude_transcript(home: Path, session: str) -> Path | None:
    return next((home / CLAUDE_SETTINGS).glob(f"projects/*/{claude_session_id(session)}.jsonl"), None)


def text_of(content: Any) -> str:
    """The prose of a message or a tool result, which is a string or a list of parts."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part.get("type") == "text")
