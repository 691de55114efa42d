"""Which ledger was applied before this one, and the commit that restores it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agentctl.base.errors import AgentctlError
from agentctl.fleet.review.revisions import LedgerVersion, hosts_changed, version_at
from agentctl.fleet.run import Scope
from agentctl.fleet.validate import further_faults, load_validated
from agentctl.host.record import ApplyRecord, read_record
from agentctl.host.reporting.filter_status import readable_ledger
from agentctl.ledger.editing.edit import LedgerChange, edit
from agentctl.ledger.editing.patch import difference
from agentctl.ledger.reading.faults import Fault
from agentctl.ledger.reading.load import examine, load, read_text
from agentctl.ledger.repo import commits, history
from agentctl.ledger.repo.git import ask_git
from agentctl.ledger.schema.ledger import Ledger


class Revert(NamedTuple):
    """The ledger's half of a rollback. An `apply` is the other."""

    target: str
    committed: bool
    """False if the ledger was like that already."""
    undone: list[str]
    """The commits since the target, whether or not they were applied."""
    must_be_pushed: bool
    only: Sequence[str] = ()
    """The hosts whose own entries went back, where the rest of the ledger had to stay."""


def _differ(folder: Path, one: str, other: str, hosts: Sequence[str]) -> bool:
    if not hosts:
        return commits.differ(folder, one, other)
    with version_at(folder, one) as old, version_at(folder, other) as new:
        return bool(hosts_changed(old, new, hosts))


def previous(folder: Path, records: Iterable[ApplyRecord], only: Sequence[str] = ()) -> str:
    """The newest commit that a host has run well, and whose ledger is not the newest one applied.

    Hosts can differ, as when one missed the last `apply`, so their records are read together. With
    `only`, a ledger counts as another if it differs for those hosts.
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
            if newest.dirty or _differ(folder, commit, str(newest.commit), only):
                return commit
    raise AgentctlError(
        "no other ledger was applied before this one; nothing has changed",
        next_step="name a revision with `agentctl rollback --to REV`",
    )


def _applied_before(scope: Scope) -> str:
    ledger = load(scope.paths.ledger)
    hosts = scope.hosts(ledger)
    records = scope.call(read_record)
    for host, error in records.errors.items():
        scope.progress(f"{host}: error: {error}")
    return previous(
        scope.paths.ledger, records.values.values(), hosts if len(hosts) < len(ledger.hosts) else ()
    )


def _log(folder: Path, *arguments: str) -> list[str]:
    return (ask_git(folder, "log", "--no-show-signature", *arguments) or "").splitlines()


def _own_entries(folder: Path, hosts: list[str]) -> dict[str, object]:
    """The lines of the ledger that belong to these hosts: their own entries, and their agents'."""
    parsed = examine(read_text(folder))
    agents = [name for host in hosts for name in parsed.ledger.placement.get(host, ())]
    written = {section: parsed.root.value.get(section) or {} for section in ("hosts", "agents")}
    return {
        "hosts": {name: written["hosts"][name] for name in hosts if name in written["hosts"]},
        "agents": {name: written["agents"][name] for name in agents},
    }


def _revert_entries(
    scope: Scope, then: LedgerVersion, hosts: list[str], affected: list[str], message: str
) -> bool:
    """Take only these hosts' entries back, if that is enough for them and changes no other."""
    folder = scope.paths.ledger
    now = LedgerVersion(load(folder), folder)

    def check(ledger: Ledger) -> list[Fault]:
        after, others = LedgerVersion(ledger, folder), now.ledger.hosts.keys() - hosts
        if hosts_changed(then, after, hosts) or hosts_changed(now, after, others):
            raise AgentctlError(
                f"this rollback would also change {', '.join(affected)}; nothing has changed",
                cause="it undoes settings or files that are not these hosts' alone",
                next_step="roll those hosts back too, with --all or --limit, or edit the ledger by hand",
            )
        return further_faults(scope.paths, ledger)

    patch = difference(_own_entries(folder, hosts), _own_entries(then.folder, hosts))
    done = edit(folder, lambda _: LedgerChange(message, patch), check)
    if not done.message:
        check(done.after)
    return bool(done.message)


def commit_revert(scope: Scope, to: str | None) -> Revert:
    """Commit the ledger as it was at `to`; by default, as it was applied before the newest one.

    The settings of hosts outside the scope stay as they are.
    """
    folder = scope.paths.ledger
    commits.require_checkout(folder)
    commits.require_committed(folder, ".")
    target = commits.resolve(folder, _applied_before(scope) if to is None else to)
    named = f'{target[:10]}, "{"".join(_log(folder, "-1", "--format=%s", target))}"'
    with version_at(folder, target) as then:
        hosts = scope.hosts(load_validated(replace(scope.paths, ledger_override=then.folder)))
        known = {**then.ledger.hosts, **(readable_ledger(scope.paths) or then.ledger).hosts}
        others = [] if scope.every and not scope.limit else [host for host in known if host not in hosts]
        if affected := others and hosts_changed(then, LedgerVersion(load(folder), folder), others):
            committed = _revert_entries(
                scope, then, hosts, affected, f"Roll {', '.join(hosts)} back to {named}"
            )
            return Revert(target, committed, [], commits.has_remote(folder), hosts)
    undone = _log(folder, "--format=%h %s", f"{target}..", "--", ".")
    with commits.edit_lock(folder):
        committed = commits.revert(folder, target, f"Roll back to {named}")
    return Revert(target, committed, undone, commits.has_remote(folder))
