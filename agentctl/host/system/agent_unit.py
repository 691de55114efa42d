"""The journal and the restart of one agent's unit."""

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.host import layout
from agentctl.host.secrets import SecretStore
from agentctl.host.system import systemd


def _unit(paths: Paths, name: str) -> str:
    unit = layout.applied_agents(paths).get(name)
    if unit is None:
        raise AgentctlError(f"no agent {name!r} is applied on this host", next_step="see `agentctl status`")
    if paths.rooted:
        raise AgentctlError(
            "under --root there is no systemd and no journal",
            next_step=f"`agentctl agent run {name}` runs the agent, and prints its log",
        )
    systemd.require()
    return unit


def journal_command(paths: Paths, name: str, lines: int, *, follow: bool) -> list[str]:
    return [
        "journalctl",
        "--no-pager",
        f"--unit={_unit(paths, name)}",
        f"--lines={lines}",
        *["--follow"] * follow,
    ]


def restart(paths: Paths, name: str) -> None:
    """It returns once the agent is ready again."""
    for unit, journal in systemd.restart([_unit(paths, name)]):
        if journal:
            raise systemd.unhealthy({unit: SecretStore(paths).scrubber()(journal)})
