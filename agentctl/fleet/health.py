"""`status` on one host, with what only the agents' bridges can tell."""

from collections.abc import Callable, Iterator

from agentctl.base.paths import Paths
from agentctl.host.reporting.status import HostStatus, read_status
from agentctl.ledger.applied import load_policy


def bridge_answers(paths: Paths) -> Callable[[str], bool]:
    def answers(agent: str) -> bool:
        from agentctl.bridge import client

        return client.status(paths, agent) is not None

    return answers


def host_status(paths: Paths, host: str) -> HostStatus:
    found = read_status(paths, host, bridge_answers(paths))
    if paths.rooted:  # where `apply` restarts nothing
        found.notes += _outdated_bridges(paths, [agent.name for agent in found.agents])
    return found


def _outdated_bridges(paths: Paths, agents: list[str]) -> Iterator[str]:
    from agentctl.bridge import client

    applied = load_policy(paths).pii_filter.mode
    for agent in agents:
        if (said := client.status(paths, agent)) and said["mode"] != applied:
            yield f"Agent {agent} still runs with the filter {said['mode']}: start it again."
