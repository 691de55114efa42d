"""A way off the machine, and what a call hands to it."""

from dataclasses import dataclass, field
from enum import IntEnum

from agentctl.guards.exfiltration.addresses import host_of


class Reach(IntEnum):
    """How much of a shell line a route can send."""

    FETCH = 0
    """Its own arguments: a package manager asking for a name."""
    ARGUMENTS = 1
    """The same, but it is a general client, so a credential file anywhere on the line counts."""
    LINE = 2
    """Whatever the line computes, reads or has written."""


@dataclass
class Payload:
    """What may travel."""

    texts: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """Files that are read, judged by name."""
    uploads: list[str] = field(default_factory=list)
    """Files that are sent, judged by content."""
    variables: list[str] = field(default_factory=list)
    dumps: list[str] = field(default_factory=list)
    """Sources that are credentials whatever they hold, in words: `the environment`."""

    def add(self, other: "Payload") -> None:
        for name, items in vars(other).items():
            getattr(self, name).extend(items)


@dataclass(frozen=True)
class EgressRoute:
    via: str
    """The program or tool."""
    addresses: tuple[str, ...]
    """All remote, and at least one."""
    reach: Reach = Reach.ARGUMENTS

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(host_of, self.addresses)))
