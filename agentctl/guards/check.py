"""The verdict on one tool call."""

from pathlib import Path

from agentctl.guards import writes
from agentctl.guards.calls import ToolCall
from agentctl.guards.exfiltration import gate
from agentctl.guards.verdicts import CallContext, Verdict

MAX_FILE_BYTES = 4_000_000


def check(call: ToolCall, scene: CallContext) -> Verdict:
    try:
        return writes.judge(call, scene) or gate.judge(call, scene)
    except Exception as error:
        # Only the type is named: the message could quote the call.
        return Verdict("block", f"The guards could not judge this call ({type(error).__name__}).", "failure")


def read_under(folder: Path, name: str) -> str | None:
    """For `Scene.read`: the start of an ordinary file, named as a tool that runs in `folder` would."""
    try:
        path = folder / Path(name.replace("$HOME", "~", 1)).expanduser()
        # Files under /proc have no size, and would be the bridge's own.
        if not path.is_file() or not path.stat().st_size:
            return None
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES).decode(errors="replace")
    except (OSError, ValueError, RuntimeError):
        return None
