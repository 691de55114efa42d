"""What an operator should know of a host although it is no fault."""

import os
from collections.abc import Iterator

from agentctl.base.paths import Paths
from agentctl.host import accounts, layout
from agentctl.ledger.schema import Ledger

FILTER_OFF = "The PII filter is off: providers see real values. Turn it on with `agentctl pii-filter set`."
NO_SYSTEMD = "Under --root no unit is started or stopped: run an agent with `agentctl agent run NAME`."
DETECTOR_CORES = 4


def too_few_cores() -> str | None:
    cores = len(os.sched_getaffinity(0))
    if cores >= DETECTOR_CORES:
        return None
    return (
        f"The detector is sized for {DETECTOR_CORES} cores and this host has {cores}: it works, more slowly."
    )


def unwritable_folders(paths: Paths, ledger: Ledger, host: str) -> Iterator[tuple[str, str]]:
    """Each with its fix. A folder that already holds someone's files is never taken from them."""
    for agent in [] if paths.rooted else ledger.agents_on(host):
        user = layout.agent_user(agent.name)
        for path in map(paths.under, filter(None, (agent.workdir, *agent.writable))):
            if path.exists() and accounts.has_user(paths, agent.name) and not accounts.may_write(path, user):
                yield (
                    f"Agent {agent.name} cannot write to {path}",
                    f"give it away with `chown -R {user}:`, or share it with "
                    f"`setfacl -R -m u:{user}:rwX,d:u:{user}:rwX`",
                )
