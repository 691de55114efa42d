"""What each agent has spent, as the audit shows it."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from agentctl.audit.events import Request
from agentctl.audit.reader import AuditReader, Query

MINUTE = timedelta(minutes=1)


class Spent(Struct):
    """One agent's requests of the last minute, and its totals for the UTC day."""

    recent: list[datetime] = []
    requests: int = 0
    tokens: int = 0


def start_of_day(now: datetime) -> datetime:
    return now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def spent_by_agent(reader: AuditReader, now: datetime | None = None) -> dict[str, Spent]:
    """An agent that has sent nothing gets an empty entry when it is looked up."""
    now = now or datetime.now(UTC)
    midnight, minute_ago = start_of_day(now), now - MINUTE
    spent: dict[str, Spent] = defaultdict(Spent)
    for event in reader.read(Query(since=min(midnight, minute_ago))):
        if isinstance(event, Request) and event.agent:
            own = spent[event.agent]
            if event.time > minute_ago:
                own.recent.append(event.time)
            if event.time >= midnight:
                own.requests += 1
                own.tokens += event.tokens.total
    return spent
