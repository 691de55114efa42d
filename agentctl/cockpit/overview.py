"""What the overview shows, cut down to what the viewer may see."""

import asyncio
import errno
import os
from typing import Any

from agentctl.base.errors import AgentctlError
from agentctl.cockpit import agents
from agentctl.cockpit.access import Viewer
from agentctl.cockpit.activity import PERIODS, Tally, summary
from agentctl.cockpit.programs import Programs
from agentctl.cockpit.protocol import Refused
from agentctl.host.reporting.filter_status import readable_ledger
from agentctl.ledger.applied import load_policy

Report = dict[str, Any]


async def roster(programs: Programs, viewer: Viewer) -> Report:
    return {
        "host": programs.host,
        "operator": viewer.operator,
        "mode": load_policy(programs.paths).pii_filter.mode,
        "agents": await asyncio.gather(*(agents.describe(programs.paths, name) for name in viewer.agents)),
    }


async def hosts(programs: Programs, viewer: Viewer, *, fleet: bool) -> list[Report]:
    """Each host's `status`, and as `drift` its `plan`. One that was not asked has only its agents' names."""
    if fleet and viewer.operator is not None:
        raise Refused(403, "other hosts are not shown to an operator who is limited to some agents")
    flags = ["--all"] * fleet
    status, plan = await asyncio.gather(programs.report("status", *flags), _plan(programs, *flags))
    if fleet:
        plans = {each["host"]: each for each in plan.get("hosts", ())}
        return [_explained(host) | {"drift": _drift(plans.get(host["host"], plan))} for host in status]
    here = status | {"drift": _drift(plan)}
    if viewer.operator is not None:
        return [_limited(here, viewer)]
    ledger = await asyncio.to_thread(readable_ledger, programs.paths)
    others = (
        {host: names for host, names in ledger.placement.items() if host != programs.host} if ledger else {}
    )
    return [here, *({"host": host, "unasked": True, "agents": names} for host, names in others.items())]


async def _plan(programs: Programs, *flags: str) -> Any:
    try:
        return await programs.report("plan", *flags)
    except AgentctlError as error:
        return {"error": str(error)}


def _explained(host: Report) -> Report:
    """To ask a host that lacks this agentctl, `status` builds it a bundle, which the relay's unit forbids."""
    if os.strerror(errno.EROFS) not in host.get("error", ""):
        return host
    return host | {"error": "It does not have this agentctl yet: run `agentctl apply --all`."}


def _drift(plan: Report) -> Report:
    """Without the diffs, which quote the host's files."""
    changes = [
        {key: change[key] for key in ("action", "name", "reason")} for change in plan.get("changes", ())
    ]
    return {"error": plan.get("error"), "count": len(changes), "changes": changes}


def _limited(host: Report, viewer: Viewer) -> Report:
    """Notes, changes, errors and the key's state can name other agents."""
    return host | {
        "agents": [agent for agent in host["agents"] if agent["name"] in viewer.agents],
        "notes": [],
        "pii_filter": host["pii_filter"] | {"key": None},
        "drift": host["drift"] | {"changes": [], "error": host["drift"]["error"] and "`plan` fails"},
    }


async def activity(programs: Programs, viewer: Viewer, name: str) -> Report:
    """One agent's damaged records do not hide the others'."""
    period, tallies, errors = PERIODS[name], {}, []
    start = period.start(agents.now())

    async def read(agent: str) -> None:
        try:
            tallies[agent] = await programs.read(agent, "activity", str(start), str(period.step), shape=Tally)
        except AgentctlError as error:
            errors.append(f"The records of {agent} are left out: {error}")

    await asyncio.gather(*map(read, viewer.agents))
    counted = summary(dict(sorted(tallies.items())), period.buckets)
    return {"start": start, **period._asdict(), **counted, "errors": errors}
