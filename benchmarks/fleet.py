"""`apply --all` on ten throw-away hosts beside one. It needs root; the hosts share its cores."""

import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import Row, median_ms, show
from tests.support.hosts import booted, ssh_config
from tests.support.ledgers import Desk
from tests.support.places import CACHE

HOSTS = 10
REPEATS = 5


def ledger_text(hosts: list[str]) -> str:
    lines = ["version: 1", "hosts:", *(f"  {host}:" for host in hosts)]
    lines += ["defaults: {runtime: pi, provider: ollama, model: m}", "agents:"]
    return "\n".join([*lines, *(f"  agent{n}: {{host: {host}}}" for n, host in enumerate(hosts)), ""])


def run() -> Iterable[Row]:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        hosts = [stack.enter_context(booted(bare=True)).name for _ in range(HOSTS)]
        desk = Desk(Path(folder))
        desk.commit(ledger_text(hosts))
        settings = {"AGENTCTL_SSH_CONFIG": ssh_config(Path(folder, "ssh_config")), "AGENTCTL_CACHE": CACHE}

        def agentctl(*words: str) -> None:
            command = [sys.executable, "-m", "agentctl", "--ledger", desk.folder, "--host", "laptop", *words]
            done = subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr

        agentctl("apply", "--all", "--serial", "2")
        for command in ("apply", "status"):
            one = median_ms(lambda c=command: agentctl(c, "--limit", hosts[0]), REPEATS)
            ten = median_ms(lambda c=command: agentctl(c, "--all"), REPEATS)
            yield Row(f"`{command} --all`, ten hosts, nothing to change", ten, "ms", one, "one host")


if __name__ == "__main__":
    show(run())
