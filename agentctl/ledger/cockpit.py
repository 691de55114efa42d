"""The ledger's `cockpit` section."""

from pydantic import Field

from agentctl.ledger.fields import Name, Section


class Cockpit(Section):
    hosts: tuple[Name, ...] = ()
    """The hosts on which `apply` installs the cockpit as a unit."""
    port: int = Field(default=8738, ge=1, le=65535)
    """The loopback port on which it listens."""
