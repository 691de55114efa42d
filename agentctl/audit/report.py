"""What `agentctl audit` asks of each host."""

import os
from collections.abc import Iterator

from agentctl.audit.events import Event
from agentctl.audit.reader import AuditReader, Query
from agentctl.audit.summary import Summary, summarise
from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths


def each_event(paths: Paths, host: str, query: Query) -> Iterator[Event]:
    """Oldest first."""
    if paths.audit.exists() and not os.access(paths.audit, os.R_OK) and not paths.user_audit.exists():
        raise AgentctlError("only root can read this host's audit", next_step="use sudo")
    for event in AuditReader.of(paths).read(query):
        event.host = host
        yield event


def events(paths: Paths, host: str, query: Query) -> list[Event]:
    return list(each_event(paths, host, query))


def summary(paths: Paths, host: str, query: Query) -> Summary:
    return summarise(each_event(paths, host, query))
