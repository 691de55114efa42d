"""Two revisions of the ledger compared, with no host and no secret."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.fleet.weakening import weakenings
from agentctl.host.changes import Outcome
from agentctl.host.plan import compare
from agentctl.host.reconcile import outline
from agentctl.ledger import history, repository
from agentctl.ledger.load import FILE, load
from agentctl.ledger.schema import VERSION, Ledger


class Edition(NamedTuple):
    ledger: Ledger
    folder: Path

    @property
    def entities(self) -> bytes:
        source = Paths(ledger_override=self.folder).entities_source
        return source.read_bytes() if source.exists() else b""


@contextmanager
def edition_at(folder: Path, revision: str) -> Iterator[Edition]:
    """The ledger as it was. Before its first commit, it was empty."""
    with TemporaryDirectory(prefix="agentctl-") as scratch:
        then = repository.export(folder, repository.resolve(folder, revision), Path(scratch))
        try:
            ledger = load(then) if (then / FILE).exists() else Ledger(version=VERSION)
        except AgentctlError as error:
            raise AgentctlError(f"the ledger of {revision} cannot be read", cause=str(error)) from None
        yield Edition(ledger, then)


def _lost_entities(old: Edition, new: Edition) -> Iterator[str]:
    if old.entities not in (b"", new.entities):
        from agentctl.detect.entity_source import read_source

        before, after = (set(read_source(each.entities).patterns) for each in (old, new))
        # The names are what is to be hidden, and a plan is shown widely.
        if lost := len(before - after):
            yield f"the list of custom entities loses {lost} of its spellings"


def weaker(old: Edition, new: Edition) -> list[str]:
    return [*weakenings(old.ledger, new.ledger), *_lost_entities(old, new)]


def weaker_than_applied(commits: Iterable[str], new: Edition) -> list[str]:
    """How `new` is weaker than any of the commits that hosts run, as far as this checkout has them."""
    now, found = history.revision(new.folder), []
    for commit in sorted(set(commits)):
        if (commit, False) != now and history.ask_git(new.folder, "cat-file", "-t", commit):
            try:
                with edition_at(new.folder, commit) as old:
                    found += weaker(old, new)
            except AgentctlError:
                found.append(f"unknown, since the ledger of {commit[:10]}, which a host runs, cannot be read")
    return list(dict.fromkeys(found))


def outcomes(old: Edition, new: Edition, hosts: Iterable[str]) -> Iterator[Outcome]:
    """What `apply` would do to each of `hosts` if it ran `old`, and which hosts are let go."""
    revision = history.revision(new.folder)._asdict()
    for host in hosts:
        before = outline(*old, host) if host in old.ledger.hosts else None
        yield Outcome(host=host, **revision, changes=compare(before, outline(*new, host)))
    for host in (host for host in old.ledger.hosts if host not in new.ledger.hosts):
        running = ", ".join(old.ledger.placement[host]) or "none"
        note = f"{host} leaves the ledger, so no `apply` will stop its agents ({running})."
        yield Outcome(host=host, **revision, notes=[note])
