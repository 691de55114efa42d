"""Which ledger was applied before this one, and the commit that restores it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agentctl.base.errors import AgentctlError
from agentctl.fleet.review.revisions import version_at
from agentctl.fleet.run import Scope
from agentctl.fleet.validate import load_validated
from agentctl.host.record import ApplyRecord, read_record
from agentctl.ledger.reading.load import load
from agentctl.ledger.repo import commits, history
from agentctl.ledger.repo.git import ask_git


class Revert(NamedTuple):
    """The ledger's half of a rollback. An `apply` is the other."""

    target: str
    committed: bool
    """False if the ledger was like that already."""
    undone: list[str]
    """The commits since the target, whether or not they were applied."""
    must_be_pushed: bool


def previous(folder: Path, records: Iterable[ApplyRecord]) -> str:
    """The newest commit that a host has run well, and whose ledger is not the newest one applied.

    Hosts can differ, as when one missed the last `apply`, so their records are read together.
    """
    age = {commit: position for position, commit in enumerate(history.ancestors(folder))}
    applied = [record for record in records if record.commit]
    for record in applied:
        if record.commit not in age:
            raise AgentctlError(
                f"a host runs {str(record.commit)[:10]}, which this ledger lacks; nothing has changed",
                next_step="pull that commit, then roll back",
            )
    if newest := min(applied, key=lambda record: (age[str(record.commit)], not record.dirty), default=None):
        ran_well = {commit for record in applied for commit in record.earlier}
        ran_well |= {str(record.commit) for record in applied if record.finished and not record.dirty}
        for commit in sorted(ran_well & age.keys(), key=age.__getitem__):
            if newest.dirty or commits.differ(folder, commit, str(newest.commit)):
                return commit
    raise AgentctlError(
        "no other ledger was applied before this one; nothing has changed",
        next_step="name a revision with `agentctl rollback --to REV`",
    )


def _applied_before(scope: Scope) -> str:
    scope.hosts(load(scope.paths.ledger))
    records = scope.call(read_record)
    for host, error in records.errors.items():
        scope.progress(f"{host}: error: {error}")
    return previous(scope.paths.ledger, records.values.values())


def _log(folder: Path, *arguments: str) -> list[str]:
    return (ask_git(folder, "log", "--no-show-signature", *arguments) or "").splitlines()


def commit_revert(scope: Scope, to: str | None) -> Revert:
    """Commit the ledger as it was at `to`; by default, as it was applied before the newest one."""
    folder = scope.paths.ledger
    commits.require_checkout(folder)
    target = commits.resolve(folder, _applied_before(scope) if to is None else to)
    with version_at(folder, target) as then:
        scope.hosts(load_validated(replace(scope.paths, ledger_override=then.folder)))
    undone = _log(folder, "--format=%h %s", f"{target}..", "--", ".")
    message = f'Roll back to {target[:10]}, "{"".join(_log(folder, "-1", "--format=%s", target))}"'
    with commits.edit_lock(folder):
        committed = commits.revert(folder, target, message)
    return Revert(target, committed, undone, commits.has_remote(folder))
