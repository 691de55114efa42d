"""What the gateway's benchmarks share: fresh text, and a real `wrap` whose gateway they call."""

import json
import random
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support.places import CHECKOUT
from tests.support.scratch import KEY, Scratch, listening, wait_until

_SENTENCE = (
    "the build passed after we moved retry logic into one module and removed two flags from its config "
    "while tests for the parser still cover empty input long lines and files that end without a newline"
)
_TELL_AND_WAIT = "import json, os; print(json.dumps(dict(os.environ)), flush=True); open(0).read()"


def prose(size: int) -> str:
    """Text that no cache has seen."""
    return " ".join(random.choices(_SENTENCE.split(), k=size // 4 + 1))[:size]


class Wrapped(NamedTuple):
    """A running `wrap`, and its client's environment."""

    process: subprocess.Popen[str]
    env: dict[str, str]
    """As the client would have it."""


def start_wrap(scratch: Scratch, provider_url: str) -> Wrapped:
    env = {"ANTHROPIC_BASE_URL": provider_url, "OPENAI_BASE_URL": f"{provider_url}/v1"}
    env |= {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = scratch.start("wrap", "--", sys.executable, "-c", _TELL_AND_WAIT, env=env, **pipes)
    return Wrapped(process, json.loads(process.stdout.readline()))


def resident_mb(pid: int, field: str = "VmRSS") -> float:
    """Now, or with `VmHWM` at its peak."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def start_server(scratch: Scratch, port: int, *command: object, env: dict[str, str] | None = None) -> None:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen(list(map(str, command)), cwd=CHECKOUT, env=scratch.env | (env or {}), **quiet)
    scratch.callback(scratch.stop, server)
    wait_until(lambda: listening(port) or server.poll() is not None, 180)
    if server.poll() is not None:
        raise RuntimeError(f"{command} ended with status {server.returncode}")
