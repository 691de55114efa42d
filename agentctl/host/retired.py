"""Removed agents. Their homes and secrets are kept, and no later agent gets them."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from agentctl.base.files import write_atomic
from agentctl.base.paths import Paths
from agentctl.host import accounts
from agentctl.host.record import read_record
from agentctl.host.secrets import SecretStore

_MARK = ".retired"


def _folder(paths: Paths) -> Path:
    return paths.state / "retired"


def _mark(paths: Paths, agent: str) -> Path:
    """It holds the last commit that had the agent."""
    return _folder(paths) / f"{agent}{_MARK}"


def _move(source: Path, target: Path) -> None:
    if source.exists():
        target.parent.mkdir(mode=0o700, exist_ok=True)
        shutil.move(source, target)


def retired_agents(paths: Paths) -> set[str]:
    return {mark.stem for mark in _folder(paths).glob(f"*{_MARK}")}


def retire(paths: Paths, agent: str) -> None:
    _folder(paths).mkdir(mode=0o700, exist_ok=True)
    _move(SecretStore(paths).folder(agent), _folder(paths) / agent / "secrets")
    write_atomic(_mark(paths, agent), "".join(read_record(paths).earlier[-1:]).encode())


def set_aside(paths: Paths, agent: str) -> None:
    """Move what the earlier agent left to `retired/NAME.TIME`."""
    if not paths.rooted:
        accounts.rename_user(agent)
    _move(paths.agent_home(agent), _folder(paths) / agent / "home")
    _move(_folder(paths) / agent, _folder(paths) / f"{agent}.{datetime.now(UTC):%Y%m%dT%H%M%S.%f}")
    _mark(paths, agent).unlink()


def revive(paths: Paths, commit: str) -> None:
    """Before a rollback to `commit`: the agents that it had are the same ones, and get all back."""
    for agent in retired_agents(paths):
        if _mark(paths, agent).read_text() == commit:
            _return_secrets(SecretStore(paths), agent, _folder(paths) / agent / "secrets")
            _mark(paths, agent).unlink()


def _return_secrets(store: SecretStore, agent: str, kept: Path) -> None:
    """One that has been set again since is the newer."""
    for file in kept.glob("[!.]*"):
        if store.get(file.name, agent) is None:
            _move(file, store.folder(agent) / file.name)
    shutil.rmtree(kept, ignore_errors=True)
