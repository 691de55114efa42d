"""Agents' Unix users, and the folders that are handed to them."""

import grp
import os
import pwd
import stat
from contextlib import suppress
from pathlib import Path

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.host import layout
from agentctl.host.commands import run
from agentctl.host.resources import Access
from agentctl.host.templating import fill


def has_user(paths: Paths, agent: str) -> bool:
    user = layout.agent_user(agent)
    try:
        home = pwd.getpwnam(user).pw_dir
    except KeyError:
        return False
    if Path(home) != paths.agent_home(agent):
        raise AgentctlError(
            f"agent {agent!r} cannot have the Unix user {user}",
            cause=f"that user exists already, with the home {home}",
            next_step="give the agent another name",
        )
    return True


def add_users(paths: Paths, agents: list[str]) -> None:
    homes = {layout.agent_user(agent): paths.agent_home(agent) for agent in agents}
    run("systemd-sysusers", "-", stdin=fill("sysusers.conf", homes=homes), what="add the agents' users")


def rename_user(agent: str) -> None:
    """Free the name. The numbers stay taken, so nobody comes to own the files that they own."""
    user = layout.agent_user(agent)
    with suppress(KeyError):
        run("groupmod", "--new-name", f"agentctl-retired-{grp.getgrnam(user).gr_gid}", user)
    with suppress(KeyError):
        run("usermod", "--home", "/", "--login", f"agentctl-retired-{pwd.getpwnam(user).pw_uid}", user)


def ids_of(access: Access) -> tuple[int, int]:
    return pwd.getpwnam(access.user).pw_uid, grp.getgrnam(access.group).gr_gid


def access_of(status: os.stat_result) -> Access:
    user, group = str(status.st_uid), str(status.st_gid)
    with suppress(KeyError):
        user = pwd.getpwuid(status.st_uid).pw_name
    with suppress(KeyError):
        group = grp.getgrgid(status.st_gid).gr_name
    return Access(stat.S_IMODE(status.st_mode), user, group)


def is_unclaimed(path: Path) -> bool:
    """Whether a workplace is missing, or is an empty folder that only root can write to."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return True
    return stat.S_ISDIR(status.st_mode) and _only_root_writes(status) and not any(path.iterdir())


def _only_root_writes(status: os.stat_result) -> bool:
    return status.st_uid == 0 and not status.st_mode & 0o022


def hand_over(path: Path, user: str) -> None:
    """Make a folder for `user`, following no link that someone other than root could have laid."""
    folder = os.open("/", os.O_RDONLY)
    try:
        for name in path.parts[1:]:
            with suppress(FileExistsError):
                os.mkdir(name, 0o755, dir_fd=folder)
            follow = 0 if _only_root_writes(os.fstat(folder)) else os.O_NOFOLLOW
            parent, folder = folder, os.open(name, os.O_RDONLY | os.O_DIRECTORY | follow, dir_fd=folder)
            os.close(parent)
        os.fchmod(folder, 0o700)
        os.fchown(folder, *ids_of(Access(0o700, user, user)))
    finally:
        os.close(folder)


def may_write(path: Path, user: str) -> bool:
    """By owner, group and mode. An access list is the operator's own doing, and is believed."""
    status, entry = path.stat(), pwd.getpwnam(user)
    if status.st_uid == entry.pw_uid or status.st_mode & stat.S_IWOTH:
        return True
    in_group = status.st_gid in os.getgrouplist(user, entry.pw_gid)
    return bool(in_group and status.st_mode & stat.S_IWGRP) or "system.posix_acl_access" in os.listxattr(path)
