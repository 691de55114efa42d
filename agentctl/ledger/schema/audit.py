"""The ledger's `retention` and `metrics` sections."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, IPvAnyAddress

from agentctl.ledger.schema.fields import Section

Days = Annotated[int, Field(ge=1, le=36500)]


class Retention(Section):
    """How long each host keeps what it has stored."""

    records_days: Days = 30
    """Days after a session's last use until its identity map, side-log and guard log are deleted."""
    transcripts_days: Days | None = None
    """Days after a session's last use until an agent's transcript is deleted. By default it is kept."""
    audit_days: Days = 400
    """Days until an event of the audit is deleted."""


class Metrics(Section):
    """Where each host serves its Prometheus metrics."""

    port: int | None = Field(default=None, ge=1, le=65535)
    """The port of `/metrics`. Without it, nothing listens."""
    bind: IPvAnyAddress | None = None
    """The address to listen on. By default, 127.0.0.1."""


def weakenings(old: Retention, new: Retention) -> Iterator[str]:
    if new.audit_days < old.audit_days:
        yield f"the audit is kept for {new.audit_days} days, down from {old.audit_days}"
