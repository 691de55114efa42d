"""What an operator should know of a host although it is no fault."""

import os
from collections.abc import Iterator

from agentctl.base.paths import Paths
from agentctl.host import accounts, layout
from agentctl.host.needs import Secrets
from agentctl.host.variables import DETECTOR_KEY, proxy_variables
from agentctl.ledger.schema import Ledger

FILTER_OFF = (
    "The PII filter is off: providers see real values. `agentctl pii-filter set --local` turns it on."
)
NO_SYSTEMD = "Under --root no unit is started or stopped: run an agent with `agentctl agent run NAME`."
DETECTOR_CORES = 4


def too_few_cores() -> str | None:
    cores = len(os.sched_getaffinity(0))
    if cores >= DETECTOR_CORES:
        return None
    return (
        f"The detector is sized for {DETECTOR_CORES} cores and this host has {cores}: it works, more slowly."
    )


def external_detector_fault(ledger: Ledger, host: str, secrets: Secrets) -> str | None:
    """Why the detector does not answer when it is called as the host's first agent would call it."""
    from agentctl.detect.probe import probe

    agent = next(iter(ledger.placement[host]), None)
    env = proxy_variables(ledger, host, secrets.get, agent)
    return probe(str(ledger.pii_filter.infer_url), key=secrets.get(DETECTOR_KEY, agent), env=env)


def unwritable_folders(paths: Paths, ledger: Ledger, host: str) -> Iterator[str]:
    """A folder that already holds someone's files is never taken from them."""
    for agent in [] if paths.rooted else ledger.agents_on(host):
        user = layout.agent_user(agent.name)
        for path in map(paths.under, filter(None, (agent.workdir, *agent.writable))):
            if path.exists() and not accounts.may_write(path, user):
                yield (
                    f"Agent {agent.name} cannot write to {path}. Give it the folder with `chown -R {user}:`, "
                    f"or share it with `setfacl -R -m u:{user}:rwX,d:u:{user}:rwX`."
                )


def after_apply(paths: Paths, ledger: Ledger, host: str, secrets: Secrets) -> Iterator[str]:
    yield from unwritable_folders(paths, ledger, host)
    if paths.rooted and ledger.placement[host]:
        yield NO_SYSTEMD
    if ledger.pii_filter.mode == "external" and (fault := external_detector_fault(ledger, host, secrets)):
        yield f"The detector is unreachable ({fault}). Until it answers, agents send nothing unchecked."
