"""`doctor` on one host."""

from agentctl.base.paths import Paths
from agentctl.fleet.health import bridge_answers
from agentctl.fleet.validate import load_validated
from agentctl.host.reconcile import ReconcileJob
from agentctl.host.reporting.doctor import Diagnosis, examine


def diagnose(paths: Paths, host: str) -> list[Diagnosis]:
    return list(examine(ReconcileJob(paths, host, load_validated(paths)), bridge_answers(paths)))
