"""Run one of the system's programs, and turn its failure into a clear error."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from agentctl.base.errors import AgentctlError

SHOWN_LINES = 12


def run(
    *command: str | Path,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    what: str = "",
    fix: str = "",
) -> str:
    """The program's output. `what` and `fix` go into the error."""
    failure = f"cannot {what}" if what else f"`{' '.join(map(str, command))}` failed"
    try:
        done = subprocess.run(command, input=stdin, env=env, capture_output=True, check=False)
    except FileNotFoundError:
        raise AgentctlError(failure, cause=f"{command[0]} is not installed") from None
    if done.returncode:
        lines = (done.stderr or done.stdout).decode(errors="replace").strip().splitlines()
        raise AgentctlError(failure, cause="\n    ".join(lines[-SHOWN_LINES:]), next_step=fix)
    return done.stdout.decode(errors="replace")
