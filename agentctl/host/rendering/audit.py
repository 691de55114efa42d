"""The audit's part of a render: its writer and, where the ledger gives a port, the metrics."""

from pathlib import Path

from agentctl.base.paths import Paths
from agentctl.host import layout
from agentctl.host.rendering.units import add_units
from agentctl.host.resources import Desired
from agentctl.ledger.schema.audit import Metrics


def add_audit(want: Desired, metrics: Metrics, paths: Paths, python: Path) -> None:
    units = (*layout.AUDIT_UNITS, *([layout.METRICS] if metrics.port else []))
    add_units(want, units, paths, python=python, port=metrics.port, bind=str(metrics.bind or "127.0.0.1"))
