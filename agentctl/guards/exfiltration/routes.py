"""A way off the machine, and what a call hands to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from agentctl.guards.exfiltration.addresses import host_of


class Reach(IntEnum):
    """How much of a shell line a route can send."""

    FETCH = 0
    """Its own arguments: a package manager asking for a name."""
    ARGUMENTS = 1
    """The same, but it is a general client, so a credential file anywhere on the line counts."""
    LINE = 2
    """Whatever the line computes, reads or has written."""


class Folder(NamedTuple):
    """A folder that is sent with its content."""

    path: str
    excluded: Sequence[str] = ()
    exclude_files: Sequence[str] = ()
    """Patterns of what is left out, and files that list more."""
    hidden: bool = True
    """False if its own hidden files stay behind."""


class Push(NamedTuple):
    """What a `git push` sends, with what its line does first."""

    folder: str
    revisions: Sequence[str]
    """As `git rev-list` takes them."""
    to_url: bool
    """It names no configured remote, so nothing is known to be there already."""
    commits: bool
    updates: bool
    """Every tracked file is committed as it now is."""
    added: Sequence[str]
    forced: bool
    """Ignored files are added too."""
    left_out: Sequence[str]


class Login(NamedTuple):
    """What a client presents in order to log in, and who gets to see it."""

    text: str
    places: tuple[str, ...]
    origin: str = ""
    """The variable that is set to it, or the program that prints it."""
    dumps: Sequence[str] = ()


@dataclass
class Payload:
    """What a call hands to its ways off the machine."""

    texts: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """Files that are read, judged by name."""
    uploads: list[str] = field(default_factory=list)
    """Files that are sent, judged by content."""
    variables: list[str] = field(default_factory=list)
    dumps: list[str] = field(default_factory=list)
    """Sources that are credentials whatever they hold, in words: `the environment`."""
    sourced: list[str] = field(default_factory=list)
    """Files from which `variables` may have their values."""
    folders: list[Folder] = field(default_factory=list)
    pushes: list[Push] = field(default_factory=list)
    logins: list[Login] = field(default_factory=list)
    addresses: list[str] = field(default_factory=list)
    """Where it goes, once for each time that `texts` say so."""

    def add(self, other: "Payload") -> None:
        for name, items in vars(other).items():
            getattr(self, name).extend(items)


@dataclass(frozen=True)
class EgressRoute:
    """One way in which a call leaves the machine."""

    via: str
    """The program or tool."""
    addresses: tuple[str, ...]
    """All remote, and at least one."""
    reach: Reach = Reach.ARGUMENTS

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(host_of, self.addresses)))
