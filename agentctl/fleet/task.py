"""What one host is asked to do, and what it answers. The same code does it here and over SSH."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from agentctl.audit.actor import actor
from agentctl.base.errors import NotOnThisHost
from agentctl.base.paths import Paths
from agentctl.fleet import calls
from agentctl.fleet.apply_audit import audited
from agentctl.fleet.review.lost_entities import lost_on_host
from agentctl.host import reconcile
from agentctl.host.applying import retired
from agentctl.host.planning.changes import PlanResult
from agentctl.host.record import ApplyRecord, read_record
from agentctl.host.secrets import Secret, SecretStore
from agentctl.ledger.schema.ledger import Ledger

Verb = Literal["plan", "apply", "call"]
Progress = Callable[[str], None]


class Message(BaseModel):
    """Anything that travels between this machine and a host, as JSON."""

    model_config = ConfigDict(hide_input_in_errors=True, ser_json_bytes="base64", val_json_bytes="base64")


class Task(Message):
    """What one host is asked to do."""

    verb: Verb
    call: calls.Call | None = Field(default=None, repr=False)
    actor: str = Field(default_factory=actor)
    force: bool = False
    bundle: Path | None = None
    weights: Path | None = None
    offline: bool = False
    secrets: list[tuple[Secret, str]] = Field(default=[], repr=False)
    rotate: list[str] = []
    returning_to: str | None = None
    """In a rollback, the commit whose ledger is restored."""


class HostResult(Message):
    """What came of a task on one host."""

    host: str
    record: ApplyRecord | None = None
    """What the host ran before the task."""
    outcome: PlanResult | None = None
    weakenings: list[str] = []
    """Those that only the host can see, since git may not hold what it ran."""
    answer: str = ""
    """What a call returned, as JSON."""
    error: str | None = None
    absent: bool = False
    """The error is only that the host lacks what the call named."""
    skipped: bool = False


def lock_for(task: Task, paths: Paths) -> AbstractContextManager[None]:
    return reconcile.apply_lock(paths) if task.verb == "apply" else nullcontext()


def _kept_values(task: Task, store: SecretStore) -> list[str]:
    differing = {secret.name for secret, value in task.secrets if store.get(*secret) not in (None, value)}
    return [
        f"The host keeps its own value of {name}; `--rotate {name}` replaces it."
        for name in sorted(differing)
    ]


def perform(task: Task, paths: Paths, host: str, ledger: Ledger, progress: Progress) -> HostResult:
    """The caller holds `lock_for` the task."""
    if task.call:
        try:
            return HostResult(host=host, answer=calls.answer(task.call, paths, host))
        except NotOnThisHost as error:
            return HostResult(host=host, error=str(error), absent=True)
    result = HostResult(host=host, record=read_record(paths), weakenings=lost_on_host(paths))
    job = reconcile.ReconcileJob(
        paths,
        host,
        ledger,
        task.force,
        task.bundle,
        task.offline,
        task.weights,
        dict(task.secrets),
        task.rotate,
    )
    if task.verb == "plan":
        result.outcome = reconcile.plan(job)
    else:
        if task.returning_to:
            retired.revive(paths, task.returning_to, ledger.placement[host])
        result.outcome = reconcile.apply(job, progress, partial(audited, paths, ledger, task.actor))
        result.outcome.notes += _kept_values(task, SecretStore(paths))
    return result
