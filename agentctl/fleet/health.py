"""`status` on one host, with what only the agents' bridges can tell."""

from collections.abc import Callable, Iterator, Mapping

from agentctl.base.paths import Paths
from agentctl.host.reporting.status import AgentStatus, HostStatus, read_status
from agentctl.ledger.applied import AgentSpec, Policy, load_agent, load_policy
from agentctl.posture import coverage


def bridge_answers(paths: Paths) -> Callable[[str], bool]:
    def answers(agent: str) -> bool:
        from agentctl.bridge import client

        return client.status(paths, agent) is not None

    return answers


def is_outdated(said: Mapping[str, object], policy: Policy, spec: AgentSpec) -> bool:
    """Whether a bridge that gave the status `said` runs with other settings than are applied."""
    hides = coverage.least_of(policy, policy.providers[spec.provider], spec.model).hides
    applied = {"provider": spec.provider, "model": spec.model, "mode": policy.pii_filter.mode, "hides": hides}
    return any(said.get(key) != value for key, value in applied.items())


def host_status(paths: Paths, host: str) -> HostStatus:
    found = read_status(paths, host, bridge_answers(paths))
    if paths.rooted:  # where `apply` restarts nothing
        found.notes += _outdated_bridges(paths, found.agents)
    return found


def _outdated_bridges(paths: Paths, agents: list[AgentStatus]) -> Iterator[str]:
    from agentctl.bridge import client

    policy = load_policy(paths)
    for agent in (agent for agent in agents if agent.state == "running"):
        if (said := client.status(paths, agent.name)) and is_outdated(
            said, policy, load_agent(paths, agent.name)
        ):
            earlier = (
                f"the filter {said['mode']}" if said["mode"] != policy.pii_filter.mode else "earlier settings"
            )
            yield f"Agent {agent.name} still runs with {earlier}: start it again."
