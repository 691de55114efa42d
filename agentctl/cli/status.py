"""`status` and `pii-filter status`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import typer

from agentctl.base.paths import Paths
from agentctl.cli.context import options
from agentctl.cli.table import AsJson, print_rows

if TYPE_CHECKING:
    from agentctl.host.filter_status import FilterStatus
    from agentctl.host.status import HostStatus

ENTITY_STATES = {
    "not configured": "not configured",
    "current": "compiled and current",
    "not compiled": "configured but not yet compiled: run `agentctl apply`",
    "stale": "STALE: the list is gone from the ledger, and agents still redact it until `agentctl apply`",
}


def bridge_answers(paths: Paths) -> Callable[[str], bool]:
    from agentctl.bridge import client

    return lambda name: client.status(paths, name) is not None


def print_filter(found: "FilterStatus") -> None:
    pending = found.ledger_mode not in (None, found.mode)
    lines = {
        "PII filter": found.mode + (f" ({found.ledger_mode} in the ledger)" if pending else ""),
        "URL": found.url,
        "service": found.service,
        "detector": found.detector,
        "weights": found.weights,
        "key": found.key,
        "attachments": found.attachments if found.mode != "off" else None,
        "custom entities": ENTITY_STATES[found.entities],
    }
    print(*(f"{name + ':':17}{value}" for name, value in lines.items() if value), *found.notes, sep="\n")


def print_status(found: "HostStatus") -> None:
    from agentctl.ledger.history import Revision

    if found.applied_at:
        when = f"{found.applied_at:%Y-%m-%d %H:%M} UTC by agentctl {found.version}"
        print(f"{found.host} runs {Revision(found.commit, found.dirty)}, applied {when}\n")
    print_rows([agent.model_dump() for agent in found.agents], False, f"{found.host} has no agents.")
    print()
    print_filter(found.pii_filter)
    for note in found.notes:
        print(note)


def status(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Show the commit that this host runs, its agents and the filter."""
    from agentctl.host.status import read_status

    given = options(ctx)
    found = read_status(given.paths, given.host, bridge_answers(given.paths))
    if as_json:
        print(found.model_dump_json(indent=2))
    else:
        print_status(found)


def filter_status(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Show the mode, and the state of its service, weights, key and entity list."""
    from agentctl.host.filter_status import read_filter_status, readable_ledger

    paths = options(ctx).paths
    found = read_filter_status(paths, readable_ledger(paths))
    if as_json:
        print(found.model_dump_json(indent=2, exclude_none=True))
    else:
        print_filter(found)
