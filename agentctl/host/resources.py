"""What a host has or should have, as plain values."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from agentctl.detect.weights import State
from agentctl.host.secrets import Secret


class Access(NamedTuple):
    """The mode and owners of a file or folder."""

    mode: int
    user: str = "root"
    group: str = "root"

    def __str__(self) -> str:
        return f"{self.mode:04o} {self.user}:{self.group}"


PUBLIC_FILE, PRIVATE_FILE = Access(0o644), Access(0o600)
PUBLIC_FOLDER, PRIVATE_FOLDER = Access(0o755), Access(0o700)


@dataclass(frozen=True)
class File:
    """A file's content and access."""

    data: bytes = field(repr=False)
    access: Access = PUBLIC_FILE
    plain: frozenset[str] = frozenset()
    """In an env file, the variables whose values a plan may show."""


@dataclass(frozen=True)
class Service:
    """A unit that should run, and what it reads when it starts."""

    files: tuple[Path, ...]
    env_files: tuple[Path, ...] = ()
    folder: Path | None = None
    """It reads every file below this."""
    provider: str | None = None
    """It reads the policy, and this one of the providers there."""
    weights: bool = False


@dataclass
class Resources:
    """What can be both wanted and found on a host."""

    agents: set[str] = field(default_factory=set)
    """Each has a Unix user and a home."""
    folders: dict[Path, Access] = field(default_factory=dict)
    workplaces: dict[Path, str] = field(default_factory=dict)
    """Folders that an agent writes to, with its user. Unlike `folders`, they are never mended."""
    files: dict[Path, File] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)


@dataclass
class Desired(Resources):
    """What a host should have."""

    services: dict[str, Service] = field(default_factory=dict)
    """By unit, in the order of starting."""
    parts: tuple[str, ...] = ()
    """The staged programs."""
    model: str | None = None
    """The model whose weights are installed."""
    secrets: set[Secret] = field(default_factory=set)
    """Those that an agent would use."""


@dataclass
class Observed(Resources):
    """What a host has."""

    retired: set[str] = field(default_factory=set)
    """Removed agents whose homes are still in place."""
    stopped: set[str] = field(default_factory=set)
    """The agents that an operator has stopped."""
    units: dict[str, str] = field(default_factory=dict)
    """The state of each unit that is not simply stopped."""
    parts: dict[str, bool] = field(default_factory=dict)
    """Whether each staged program is intact."""
    weights: State = field(default_factory=lambda: State("ready"))
    pending_restarts: dict[str, str] = field(default_factory=dict)
    """The restarts that an earlier run did not finish, with their reasons."""
    sent_secrets: list[Secret] = field(default_factory=list)
    interrupted: bool = False
