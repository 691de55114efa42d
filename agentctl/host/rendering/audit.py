"""The audit's part of a render: its writer, the metrics, and the timer that deletes old records."""

from pathlib import Path

from agentctl.base.paths import Paths
from agentctl.host import layout
from agentctl.host.resources import Desired, File, Service
from agentctl.host.templating import fill
from agentctl.ledger.schema.audit import Metrics


def add_audit(want: Desired, metrics: Metrics, has_agents: bool, paths: Paths, python: Path) -> None:
    """A host with no agents keeps the timer, for the records of those that were removed."""
    values = {"paths": paths, "python": python, "port": metrics.port, "bind": metrics.bind or "127.0.0.1"}
    expiry = (paths.units / layout.RETENTION).with_suffix(".service")
    want.files[expiry] = File(fill(expiry.name, **values))
    writer = layout.AUDIT_UNITS if has_agents or metrics.port else ()
    for unit in (*writer, *([layout.METRICS] if metrics.port else []), layout.RETENTION):
        file = paths.units / unit
        want.files[file] = File(fill(unit, **values))
        want.links[layout.wants_link(paths, unit)] = file
        want.services[unit] = Service((file,))
