"""Make one change to `agents.yaml`: check it, write it and commit it, or leave all as it was."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from agentctl.base.errors import AgentctlError
from agentctl.base.files import write_atomic
from agentctl.ledger import repository
from agentctl.ledger.faults import Fault, LedgerError
from agentctl.ledger.load import FILE, Source, examine, read_text
from agentctl.ledger.schema import VERSION, Ledger
from agentctl.ledger.splice import Patch, merged, patched

FIRST_TEXT = f"""\
# The fleet. Edit it here or with agentctl, then run `agentctl plan` and `agentctl apply`.
# It holds no secret: those go to `agentctl secret set`.
version: {VERSION}
hosts: {{}}
providers: {{}}
agents: {{}}
"""


class Change(NamedTuple):
    message: str
    """The subject of its commit."""
    patch: Patch


class Outcome(NamedTuple):
    before: Ledger
    after: Ledger
    message: str | None
    """None if the ledger was like that already."""


def _refused(faults: list[Fault]) -> LedgerError:
    # The lines would be those of a text that is never saved.
    unplaced = (fault._replace(line=0) for fault in faults)
    return LedgerError(unplaced, "the ledger would be wrong after this change; nothing has changed")


def _rewritten(text: str, source: Source, change: Change) -> tuple[str, Ledger]:
    new_text = patched(text, source.root, change.patch)
    try:
        new = examine(new_text)
    except LedgerError as error:
        raise _refused(error.faults) from None
    if new.root.value != merged(source.root.value, change.patch):
        raise AgentctlError(
            "this change cannot be made by itself; nothing has changed",
            cause="its lines are shared with other entries, as through a YAML anchor",
            next_step=f"make it by hand in {FILE}",
        )
    return new_text, new.ledger


def _write(file: Path, text: str) -> None:
    was = file.stat()
    owner = (was.st_uid, was.st_gid) if os.geteuid() == 0 else None
    write_atomic(file, text.encode(), mode=stat.S_IMODE(was.st_mode), owner=owner)


def edit(folder: Path, decide: Callable[[Ledger], Change], check: Callable[[Ledger], list[Fault]]) -> Outcome:
    """`decide` sees the ledger while no other edit runs. `check` finds further faults in the result."""
    read_text(folder)  # A missing ledger is told so, before there is anything to lock.
    with repository.turn(folder):
        text = read_text(folder)
        source = examine(text)
        change = decide(source.ledger)
        new_text, after = _rewritten(text, source, change)
        if after == source.ledger:
            return Outcome(after, after, None)
        if faults := check(after):
            raise _refused(faults)
        repository.require_checkout(folder)
        repository.require_committed(folder, FILE)
        file = (folder / FILE).resolve()
        _write(file, new_text)
        try:
            repository.commit(folder, FILE, change.message)
        except BaseException:
            _write(file, text)
            raise
    return Outcome(source.ledger, after, change.message)


def init(folder: Path, host: str | None) -> None:
    first = Change("Start the ledger", {"hosts": {host: {}}} if host else {})
    text, _ = _rewritten(FIRST_TEXT, examine(FIRST_TEXT), first)
    folder.mkdir(parents=True, exist_ok=True)
    with repository.turn(folder):
        if (folder / FILE).exists():
            raise AgentctlError(f"there is already a ledger at {folder / FILE}; nothing has changed")
        repository.create(folder)
        write_atomic(folder / FILE, text.encode(), mode=0o644)
        with repository.newly_tracked(folder, FILE):
            repository.commit(folder, FILE, first.message)
