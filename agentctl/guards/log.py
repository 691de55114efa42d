"""The guard log: what each guard did in a session, and the egress that was seen. It holds no credential."""

import time
from pathlib import Path

from agentctl.guards.surface import Tool
from agentctl.redact.journal import Journal, Record
from agentctl.redact.session_files import last_used, session_file

INVENTORY = "inventory"
"""The outcome of a record that lists a session's tools."""


def append(folder: Path, session: str, guard: str, outcome: str, **more: object) -> None:
    record = {"ts": int(time.time() * 1000), "session": session, "guard": guard, "outcome": outcome, **more}
    Journal(session_file(folder, "guard", session)).append([record])


def read(folder: Path, session: str | None = None) -> list[Record]:
    """Oldest first."""
    sessions = [session] if session else last_used(folder)
    records = (
        record for name in sessions for record in Journal(session_file(folder, "guard", name)).unread()
    )
    return sorted(
        (record for record in records if {"ts", "guard", "outcome"} <= record.keys()), key=lambda r: r["ts"]
    )


def tools_in(records: list[Record]) -> list[Tool]:
    """The newest account of each tool."""
    listed = (tool for record in records for tool in record.get("tools", ()))
    return list({tool["name"]: Tool(*(tool[field] for field in Tool._fields)) for tool in listed}.values())
