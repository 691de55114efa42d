"""The schedules' part of a render: for each, its prompt, a timer and the service that the timer starts."""

from pathlib import Path

from agentctl.base.paths import Paths
from agentctl.host import layout
from agentctl.host.resources import PRIVATE_FILE, PUBLIC_FOLDER, Desired, File, Service
from agentctl.host.templating import fill
from agentctl.ledger.schema.agents import Agent


def add_schedules(want: Desired, agent: Agent, paths: Paths, python: Path) -> None:
    for name, schedule in agent.schedules.items():
        timer = paths.units / layout.schedule_timer(agent.name, name)
        values = {"agent": agent.name, "name": name, "paths": paths, "python": python}
        after = layout.agent_unit(agent.runtime, agent.name)
        state = paths.agent_state(agent.name)
        want.folders |= dict.fromkeys((state.parent, state), PUBLIC_FOLDER)
        data = schedule.model_dump_json(indent=2, exclude_none=True).encode() + b"\n"
        want.files[paths.schedule(agent.name, name)] = File(data, PRIVATE_FILE)
        want.files[timer.with_suffix(".service")] = File(fill("schedule.service", after=after, **values))
        want.files[timer] = File(fill("schedule.timer", when=schedule.when, **values))
        want.links[layout.wants_link(paths, timer.name)] = timer
        want.services[timer.name] = Service((timer,))
