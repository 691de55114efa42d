"""What `host` needs to know of agents where there is no systemd, and only their bridges can tell."""

from collections.abc import Callable

from agentctl.base.paths import Paths
from agentctl.host.status import HostStatus, read_status


def bridge_answers(paths: Paths) -> Callable[[str], bool]:
    def answers(agent: str) -> bool:
        from agentctl.bridge import client

        return client.status(paths, agent) is not None

    return answers


def host_status(paths: Paths, host: str) -> HostStatus:
    return read_status(paths, host, bridge_answers(paths))
