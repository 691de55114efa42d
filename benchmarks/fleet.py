"""Commands on ten throw-away hosts beside one. It needs root; all share the same cores."""

import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import Row, median_ms, show
from tests.support.hosts import booted, ssh_config
from tests.support.ledgers import Desk
from tests.support.places import CACHE

HOSTS = 10
CASES = (
    ("apply", "the first time", 1),
    ("apply", "nothing to change", 5),
    ("status", "all well", 5),
    ("pii-filter stats", "empty logs", 5),
)


def ledger_text(hosts: list[str]) -> str:
    lines = ["version: 1", "hosts:", *(f"  {host}:" for host in hosts)]
    lines += ["defaults: {runtime: pi, provider: ollama, model: m}", "agents:"]
    return "\n".join([*lines, *(f"  agent{n}: {{host: {host}}}" for n, host in enumerate(hosts)), ""])


def run() -> Iterable[Row]:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        hosts = [stack.enter_context(booted(bare=True)).name for _ in range(1 + HOSTS)]
        groups = hosts[0], ",".join(hosts[1:])
        desk = Desk(Path(folder))
        desk.commit(ledger_text(hosts))
        settings = {"AGENTCTL_SSH_CONFIG": ssh_config(Path(folder, "ssh_config")), "AGENTCTL_CACHE": CACHE}

        def agentctl(*words: str) -> None:
            command = [sys.executable, "-m", "agentctl", "--ledger", desk.folder, "--host", "laptop", *words]
            done = subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr

        for command, what, repeats in CASES:
            one, ten = (
                median_ms(partial(agentctl, *command.split(), "--hosts", some), repeats) for some in groups
            )
            yield Row(f"`{command}` on ten hosts, {what}", ten, "ms", one, "on one host")


if __name__ == "__main__":
    show(run())
