"""The steps of a plan. Each is a value; `execute` carries it out."""

from dataclasses import dataclass, field
from pathlib import Path

from agentctl.host.planning.changes import PlannedChange
from agentctl.host.resources import Access, File
from agentctl.host.secrets import Secret


@dataclass(frozen=True, kw_only=True)
class Step:
    """One action of a plan."""

    changes: list[PlannedChange] = field(default_factory=list)
    """What a reader is told. Mere bookkeeping has none."""


@dataclass(frozen=True)
class Stage(Step):
    """Install a program."""

    part: str


@dataclass(frozen=True)
class Unstage(Step):
    """Delete a program that nothing runs any more."""

    part: str


@dataclass(frozen=True)
class RecordPendingRestarts(Step):
    """Record the restarts that are due. After the writes, no diff would show them."""

    restarts: dict[str, str]


@dataclass(frozen=True)
class InstallWeights(Step):
    """Install the model's weights."""


@dataclass(frozen=True)
class Retire(Step):
    """Lock a removed agent's secrets away. Its home stays."""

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
    """Add agents' Unix users."""

    agents: list[str]


@dataclass(frozen=True)
class MakeFolder(Step):
    """Make a folder, or mend its access."""

    path: Path
    access: Access


@dataclass(frozen=True)
class MakeWorkplace(Step):
    """Make a folder for an agent to work in."""

    path: Path
    user: str


@dataclass(frozen=True)
class Write(Step):
    """Replace a file whole."""

    path: Path
    file: File


@dataclass(frozen=True)
class Link(Step):
    """Make or repoint a symbolic link."""

    path: Path
    target: Path


@dataclass(frozen=True)
class Remove(Step):
    """Delete a file, a link or an empty folder."""

    path: Path


@dataclass(frozen=True)
class RemoveSecret(Step):
    """Delete a secret that an earlier `apply` brought."""

    secret: Secret


@dataclass(frozen=True)
class Reload(Step):
    """Have systemd read its units again."""


@dataclass(frozen=True)
class Restart(Step):
    """Start or restart units, and wait until they are ready."""

    units: list[str]


@dataclass(frozen=True)
class Stop(Step):
    """Stop units."""

    units: list[str]
