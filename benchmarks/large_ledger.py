"""A ledger of 1,000 hosts and 10,000 agents: whole commands, beside a round trip through ruamel.yaml."""

import itertools
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import Row, median_ms, peer_python, show

HOSTS, AGENTS = 1000, 10_000
REPEATS = 3
ROUND_TRIP = """
import io, sys, ruamel.yaml
yaml = ruamel.yaml.YAML()
yaml.dump(yaml.load(open(sys.argv[1])), io.StringIO())
"""


def ledger_text(hosts: int, agents: int) -> str:
    lines = ["version: 1", "hosts:"]
    for n in range(hosts):
        lines += [f"  web{n}:", f"    ssh: deploy@web{n}.example.com"]
    lines.append("agents:")
    for n in range(agents):
        lines += [f"  agent{n}:  # team {n % 40}", "    runtime: pi", "    provider: anthropic"]
        lines += [f"    model: model-{n % 7}", f"    host: web{n % hosts}"]
    return "\n".join([*lines, "pii_filter:", "  local: true", ""])


def run() -> Iterable[Row]:
    with TemporaryDirectory() as root:

        def agentctl(*words: str) -> None:
            command = [sys.executable, "-m", "agentctl", "--root", root, "--host", "web7", *words]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

        agentctl("init")
        yield Row("`status`, a new ledger", median_ms(lambda: agentctl("status"), 9), "ms")

        file = Path(root, "opt/agentctl/agents.yaml")
        file.write_text(ledger_text(HOSTS, AGENTS))
        git = [
            "git",
            "-C",
            file.parent,
            "-c",
            "user.name=benchmark",
            "-c",
            "user.email=benchmark@example.com",
        ]
        subprocess.run([*git, "commit", "--quiet", "--all", "--message", "Grow"], check=True)
        size = f"{HOSTS:,} hosts and {AGENTS:,} agents"
        for command in ("validate", "plan"):
            yield Row(f"`{command}`, {size}", median_ms(lambda c=command: agentctl(c), REPEATS), "ms")

        targets = (f"web{n}" for n in itertools.count(1))
        edit = median_ms(lambda: agentctl("agent", "move", "agent5000", next(targets)), REPEATS)
        peer = [peer_python("ruamel", "ruamel.yaml"), "-c", ROUND_TRIP, file]
        round_trip = median_ms(lambda: subprocess.run(peer, check=True), 1)
        yield Row(f"`agent move`, {size}", edit, "ms", round_trip, "ruamel.yaml, load and dump alone")

        for count in (20, 200):
            schedules = "".join(f"      job{n}: {{when: daily, prompt: Sum up}}\n" for n in range(count))
            agent = "  ada:\n    runtime: pi\n    provider: ollama\n    model: m\n    schedules:\n"
            file.write_text(f"version: 1\nhosts: {{web7: }}\nagents:\n{agent}{schedules}")
            agentctl("apply")
            for command in ("plan", "status"):
                yield Row(
                    f"`{command}`, {count} schedules", median_ms(lambda c=command: agentctl(c), 5), "ms"
                )


if __name__ == "__main__":
    show(run())
