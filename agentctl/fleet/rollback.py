"""Which ledger was applied before this one, and the commit that restores it."""

from collections.abc import Iterable
from pathlib import Path

from agentctl.base.errors import AgentctlError
from agentctl.host.record import ApplyRecord
from agentctl.ledger.repo import commits, history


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


def since(folder: Path, commit: str) -> list[str]:
    """The changes that a return to `commit` undoes, whether or not they were applied."""
    log = history.ask_git(folder, "log", "--format=%h %s", "--no-show-signature", f"{commit}..", "--", ".")
    return (log or "").splitlines()


def restore(folder: Path, commit: str) -> bool:
    """Commit the ledger as it was at `commit`. False if it is like that already."""
    subject = history.ask_git(folder, "log", "-1", "--format=%s", "--no-show-signature", commit)
    with commits.edit_lock(folder):
        return commits.revert(folder, commit, f'Roll back to {commit[:10]}, "{subject}"')
