"""`doctor` on one host."""

from agentctl.base.paths import Paths
from agentctl.fleet.health import Bridges
from agentctl.fleet.validate import load_validated
from agentctl.host.reconcile import ReconcileJob
from agentctl.host.reporting.doctor import Diagnosis, examine


def diagnose(paths: Paths, host: str) -> list[Diagnosis]:
    return list(examine(ReconcileJob(paths, host, load_validated(paths)), Bridges(paths).answers))
