"""Reads the audit, by time, agent, provider and kind. Only the hours that are asked for are opened."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import dropwhile, islice
from operator import attrgetter
from typing import NamedTuple

from agentctl.audit.events import Event
from agentctl.audit.store import Store, hour_in, hour_of
from agentctl.base.errors import UsageError
from agentctl.base.paths import Paths


@dataclass(frozen=True)
class Query:
    """Which events are wanted. A field that is None lets all through."""

    since: datetime | None = None
    until: datetime | None = None
    """Not included."""
    agents: Sequence[str] | None = None
    """Applies, erasures and `wrap` runs belong to no agent."""
    providers: Sequence[str] | None = None
    kinds: Sequence[str] | None = None
    """Of `events.KINDS`."""
    session: str | None = None

    def covers(self, hours: Iterable[str]) -> list[str]:
        first, last = hour_of(self.since) if self.since else "", hour_of(self.until) if self.until else "~"
        return sorted(hour for hour in hours if first <= hour <= last)

    def select(self, events: list[Event]) -> list[Event]:
        if self.agents is not None:
            events = [event for event in events if event.agent in self.agents]
        if self.providers is not None:
            events = [event for event in events if getattr(event, "provider", None) in self.providers]
        if self.kinds is not None:
            events = [event for event in events if event.kind in self.kinds]
        if self.session is not None:
            events = [event for event in events if event.session == self.session]
        if self.since:
            events = [event for event in events if event.time >= self.since]
        if self.until:
            events = [event for event in events if event.time < self.until]
        return events


class EventPage(NamedTuple):
    """Some events, newest first."""

    events: list[Event]
    next: str | None
    """Give it as `before` to get the older ones. None on the last page."""


class AuditReader:
    """The events of several audit folders, as one record."""

    def __init__(self, stores: Iterable[Store]) -> None:
        self.stores = list(stores)

    @classmethod
    def of(cls, paths: Paths) -> "AuditReader":
        """The host's audit if the caller may read it, and the caller's own."""
        folders = (paths.audit, paths.user_audit)
        return cls(Store(folder) for folder in folders if os.access(folder, os.R_OK, effective_ids=True))

    def _hours(self, query: Query) -> list[str]:
        return query.covers({hour for store in self.stores for hour in store.hours()})

    def _hour(self, hour: str) -> list[Event]:
        return sorted((e for store in self.stores for e in store.events(hour)), key=attrgetter("time"))

    def read(self, query: Query) -> Iterator[Event]:
        """Oldest first, with one hour in memory at a time."""
        for hour in self._hours(query):
            yield from query.select(self._hour(hour))

    def page(self, query: Query, limit: int, before: str | None = None) -> EventPage:
        """Events that arrive meanwhile do not shift the later pages."""
        events = list(islice(self._newest_first(query, before), limit + 1))
        return EventPage(events[:limit], events[limit - 1].id if len(events) > limit else None)

    def _newest_first(self, query: Query, before: str | None) -> Iterator[Event]:
        try:
            start = hour_in(before) if before else "~"
        except ValueError as error:
            raise UsageError("there is no such page of the audit", cause=str(error)) from None
        for hour in reversed(self._hours(query)):
            if hour <= start:
                events = self._hour(hour)[::-1]
                if hour == start:
                    events = list(dropwhile(lambda event: event.id != before, events))[1:]
                yield from query.select(events)
