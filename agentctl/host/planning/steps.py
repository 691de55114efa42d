"""The steps of a plan. Each is a value; `execute` carries it out."""

from dataclasses import dataclass, field
from pathlib import Path

from agentctl.host.planning.changes import PlannedChange
from agentctl.host.resources import Access, File


@dataclass(frozen=True, kw_only=True)
class Step:
    changes: list[PlannedChange] = field(default_factory=list)
    """What a reader is told. Mere bookkeeping has none."""


@dataclass(frozen=True)
class Stage(Step):
    part: str


@dataclass(frozen=True)
class Unstage(Step):
    part: str


@dataclass(frozen=True)
class RecordPendingRestarts(Step):
    """Record the restarts that are due. After the writes, no diff would show them."""

    restarts: dict[str, str]


@dataclass(frozen=True)
class InstallWeights(Step):
    pass


@dataclass(frozen=True)
class Retire(Step):
    agent: str


@dataclass(frozen=True)
class SetAside(Step):
    """Put a removed agent's home and user out of reach of a new agent with its name."""

    agent: str


@dataclass(frozen=True)
class RevokeSignIns(Step):
    """End the cockpit sign-ins of removed operators, which would otherwise come back with the name."""

    operators: frozenset[str]


@dataclass(frozen=True)
class AddUsers(Step):
    agents: list[str]


@dataclass(frozen=True)
class MakeFolder(Step):
    path: Path
    access: Access


@dataclass(frozen=True)
class MakeWorkplace(Step):
    path: Path
    user: str


@dataclass(frozen=True)
class Write(Step):
    path: Path
    file: File


@dataclass(frozen=True)
class Link(Step):
    path: Path
    target: Path


@dataclass(frozen=True)
class Remove(Step):
    path: Path


@dataclass(frozen=True)
class Reload(Step):
    pass


@dataclass(frozen=True)
class Restart(Step):
    units: list[str]


@dataclass(frozen=True)
class Stop(Step):
    units: list[str]
