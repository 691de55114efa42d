"""Whose records a caller may see: its own or, for root and under `--root`, every agent's, removed or not."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agentctl.base.errors import NotOnThisHost
from agentctl.base.kernel import alias_of
from agentctl.base.paths import RECORDS, Paths


class AgentHome(NamedTuple):
    """The home of an agent that runs on this host, or once did."""

    agent: str
    path: Path
    is_applied: bool


def agent_homes(paths: Paths) -> list[AgentHome]:
    """Those that the caller may see. A removed agent's stays in place until another takes its name."""
    homes = [
        AgentHome(home.name, home, (paths.agent_specs / home.name).exists())
        for home in sorted(paths.agent_home("*").parent.glob("*/"))
    ]
    if not paths.rooted and os.geteuid() != 0:
        return [home for home in homes if home.path.stat().st_uid == os.geteuid()]
    set_aside = sorted((paths.state / "retired").glob("*/home/"))
    return homes + [AgentHome(home.parent.name.partition(".")[0], home, False) for home in set_aside]


@contextmanager
def as_owner(home: Path) -> Iterator[Path]:
    """An agent controls its home, so root must not follow a link in there with root's rights.

    Yields a path by which the owner reaches the home, even where only root may enter its parent.
    """
    owner, was = home.stat(), (os.geteuid(), os.getegid(), os.getgroups())
    if was[0] != 0 or owner.st_uid == 0:
        yield home
        return
    with alias_of(home) as alias:
        os.setgroups([])
        os.setegid(owner.st_gid)
        os.seteuid(owner.st_uid)
        try:
            yield home if os.access(home, os.X_OK, effective_ids=True) else alias
        finally:
            os.seteuid(was[0])
            os.setegid(was[1])
            os.setgroups(was[2])


def record_folders(paths: Paths, agent: str | None = None) -> Iterator[tuple[str | None, Path]]:
    """Each agent's name and folder, then None and the folder of the caller's `wrap` runs.

    While root holds an agent's folder it has only that agent's rights.
    """
    homes = [home for home in agent_homes(paths) if agent in (None, home.agent)]
    if agent is not None and not homes:
        raise NotOnThisHost(
            f"this user has no records of an agent {agent!r} on this host",
            next_step="see `agentctl agent list`, and run it with sudo on the agent's host",
        )
    for home in homes:
        with as_owner(home.path) as path:
            yield home.agent, path / RECORDS
    if agent is None and paths.user_records not in (home.path / RECORDS for home in homes):
        yield None, paths.user_records
