"""The audit's part of a render: its writer and, where the ledger gives a port, the metrics."""

from pathlib import Path

from agentctl.base.paths import Paths
from agentctl.host import layout
from agentctl.host.resources import Desired, File, Service
from agentctl.host.templating import fill
from agentctl.ledger.schema.audit import Metrics


def add_audit(want: Desired, metrics: Metrics, paths: Paths, python: Path) -> None:
    values = {
        "paths": paths,
        "python": python,
        "port": metrics.port,
        "bind": str(metrics.bind or "127.0.0.1"),
    }
    for unit in (*layout.AUDIT_UNITS, *([layout.METRICS] if metrics.port else [])):
        file = paths.units / unit
        want.files[file] = File(fill(unit, **values))
        want.links[layout.wants_link(paths, unit)] = file
        want.services[unit] = Service((file,))
