"""The real model with 32 callers, while the kernel enforces the `MemoryMax` of the detector's unit.

Only an emulated host can enforce it, so this takes a quarter of an hour, and is not among the default runs:
`python -m benchmarks.memory_limit`.
"""

import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from agentctl.detect.weights import PRIVACY_FILTER
from benchmarks.detector import largest_calls
from benchmarks.report import Row, show
from benchmarks.samples import sentence
from tests.support.detector import INFER, request_for
from tests.support.hosts import booted
from tests.support.places import CHECKOUT
from tests.support.scratch import wait_until
from tests.support.weights import compiled

_UNIT, _URL = "detector.service", "http://127.0.0.1:8737"
_DEADLINE = 300
"""Seconds in which an emulated processor gets through a few passes."""


def _start(host):
    template = (CHECKOUT / "units/agentctl-pii-filter.service.j2").read_text()
    [limit] = re.findall(r"(?m)^MemoryMax=.*", template)
    options = [f"--unit={_UNIT}", f"--property={limit}", f"--setenv=PII_LOCAL_DEADLINE_S={_DEADLINE}"]
    host.run("systemd-run", *options, *host.program, "--root", "/root/empty", "detector", "serve")
    wait_until(lambda: host.run("curl", "-sf", f"{_URL}/v2/health/ready", check=False).returncode == 0, 900)


def _statuses(host, bodies):
    """Of calls that are all made at once."""
    post = f"curl -s -o /dev/null -w '%{{http_code}}\\n' --data-binary @$body {_URL}{INFER} >>/run/statuses"
    host.sh(f": >/run/statuses; for body in {bodies}; do {post} 2>/dev/null & done")
    while host.run("pgrep", "curl", check=False).returncode == 0:
        time.sleep(10)
    return Counter(host.sh("cat /run/statuses").split())


def run() -> Iterator[Row]:
    compiled(PRIVACY_FILTER)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        for number, (text, parameters) in enumerate(largest_calls()):
            Path(folder, f"large{number}").write_text(
                json.dumps(request_for(text) | {"parameters": parameters})
            )
        Path(folder, "short").write_text(json.dumps(request_for(sentence())))
        with booted(share=[folder], emulated=True) as host:
            _start(host)
            statuses = _statuses(host, f"{folder}/large*")
            assert statuses.total() == 32 and set(statuses) <= {"200", "413", "503"}, statuses
            assert _statuses(host, f"{folder}/short") == {"200": 1}
            group, process = f"/sys/fs/cgroup/system.slice/{_UNIT}", host.show(_UNIT, "MainPID")
            yield Row("the enforced limit", int(host.sh(f"cat {group}/memory.max")) / 1e6, "MB")
            peak = host.sh(f"grep VmHWM /proc/{process}/status").split()[1]
            yield Row(f"peak memory, with answers {dict(statuses)}", int(peak) * 1024 / 1e6, "MB")
            yield Row("times killed", int(host.sh(f"grep oom_kill\\  {group}/memory.events").split()[1]), "")


if __name__ == "__main__":
    show(run())
