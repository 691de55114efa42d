"""Whose records a caller may see: its own or, for root and under `--root`, every agent's too."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentctl.base.errors import NotOnThisHost
from agentctl.base.paths import Paths


@contextmanager
def _as_owner(home: Path) -> Iterator[None]:
    """An agent controls its home, so root must not follow a link in there with root's rights."""
    owner, was = home.stat(), (os.geteuid(), os.getegid(), os.getgroups())
    if was[0] != 0 or owner.st_uid == 0:
        yield
        return
    os.setgroups([])
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        yield
    finally:
        os.seteuid(was[0])
        os.setegid(was[1])
        os.setgroups(was[2])


def record_folders(paths: Paths, agent: str | None = None) -> Iterator[tuple[str | None, Path]]:
    """Each agent's name and folder, then None and the folder of the caller's `wrap` runs.

    While root holds an agent's folder it has only that agent's rights.
    """
    sees_all = paths.rooted or os.geteuid() == 0
    names = sorted(spec.name for spec in paths.agent_specs.glob("*") if paths.agent_home(spec.name).exists())
    names = [name for name in names if sees_all or paths.agent_home(name).stat().st_uid == os.geteuid()]
    if agent is not None and agent not in names:
        raise NotOnThisHost(
            f"this user has no records of an agent {agent!r} on this host",
            next_step="see `agentctl agent list`, and run it with sudo on the agent's host",
        )
    for name in names if agent is None else [agent]:
        with _as_owner(paths.agent_home(name)):
            yield name, paths.agent_records(name)
    if agent is None and paths.user_records not in map(paths.agent_records, names):
        yield None, paths.user_records
