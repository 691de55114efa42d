"""An agent's `schedules`: prompts that timers send it."""

import re
import zoneinfo
from typing import Annotated

from pydantic import AfterValidator, Field

from agentctl.ledger.schema.fields import Section, Shape, refusal

_DAY = "(?:mon|tue|wed|thu|fri|sat|sun|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_NUMBERS = r"\d{1,4}(?:\.\.\d{1,4})?(?:/[1-9]\d?)?"
_FIELD = rf"\*|{_NUMBERS}(?:,{_NUMBERS})*"
_CALENDAR = re.compile(
    rf"(?:(?:minutely|hourly|daily|weekly|monthly|quarterly|yearly) "
    rf"|(?:{_DAY}(?:\.\.{_DAY})?(?:,{_DAY}(?:\.\.{_DAY})?)* )?"
    rf"(?:(?:(?P<year>{_FIELD})-)?(?P<month>{_FIELD})(?:-(?P<day>{_FIELD})|~(?:0?[1-9]|1\d|2[0-8])) )?"
    rf"(?:(?P<hour>{_FIELD}):(?P<minute>{_FIELD})(?::(?P<second>{_FIELD}))? )?)"
    r"(?:(?<= )(?P<zone>[a-z][\w/+-]*) )?",
    re.ASCII | re.IGNORECASE,
)
_RANGES = {
    "year": range(1970, 2200),
    "month": range(1, 13),
    "day": range(1, 32),
    "hour": range(24),
    "minute": range(60),
    "second": range(60),
}


_WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def _fits(field: str, allowed: range) -> bool:
    """Whether each `FIRST..LAST/STEP` ascends, and stays within `allowed`."""
    for first, last, step in re.findall(r"(\d+)(?:\.\.(\d+))?(?:/(\d+))?", field):
        if (
            not allowed.start
            <= int(first)
            <= int(first) + int(step or 0)
            <= int(last or allowed[-1])
            < allowed.stop
        ):
            return False
    return True


def _check_calendar(text: str) -> str:
    """The usual forms of systemd's calendar events. `validate` runs where there is no systemd to ask."""
    text = " ".join(text.split())
    fix = "write it as daily, `Mon..Fri 09:00`, `*:0/15` or `*-*-01 06:00 Europe/Zurich`"
    if not (found := _CALENDAR.fullmatch(f"{text} ")):
        raise refusal("this is not a time in systemd's calendar syntax", fix)
    for part, allowed in _RANGES.items():
        if not _fits(found[part] or "", allowed):
            raise refusal(f"the {part} is out of range", fix)
    for first, last in re.findall(r"\b([a-z]{3})[a-z]*\.\.([a-z]{3})", text.lower()):
        if _WEEK.index(first) > _WEEK.index(last):
            raise refusal("a range of days cannot run past Sunday", "write Fri..Sun,Mon for Fri..Mon")
    if found["zone"] and found["zone"] != "UTC":
        try:
            zoneinfo.ZoneInfo(found["zone"])
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            raise refusal("there is no such time zone", fix) from None
    return text


ScheduleName = Annotated[
    str,
    Shape(
        r"[a-z0-9][a-z0-9_-]{0,47}",
        "this name is not safe in a unit's name",
        "use up to 48 lower-case letters, digits, - and _",
    ),
]
SessionName = Annotated[
    str,
    Shape(
        r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,126}[A-Za-z0-9])?",
        "this cannot name a session",
        "use letters, digits, dots, - and _, with a letter or digit at each end",
    ),
]


class Schedule(Section):
    """A prompt that is sent at set times."""

    when: Annotated[str, Field(max_length=200), AfterValidator(_check_calendar)]
    """In systemd's calendar syntax, such as `daily` or `Mon..Fri 09:00`; by default in the host's zone."""
    prompt: Annotated[str, Field(min_length=1, max_length=1_000_000)]
    """The message."""
    session: SessionName | None = None
    """The conversation to continue. By default, each run begins a new one."""
