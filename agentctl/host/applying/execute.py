"""Carry out the steps of a plan."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agentctl.base.files import scratch_name, write_atomic
from agentctl.base.paths import Paths
from agentctl.host import layout
from agentctl.host.applying import retired, workplaces
from agentctl.host.planning import steps
from agentctl.host.record import ApplyRecord, write_record
from agentctl.host.resources import Access, File
from agentctl.host.secrets import SecretStore
from agentctl.host.sign_ins import SignInStore
from agentctl.host.staging.supply import ArtifactSource
from agentctl.host.system import accounts, systemd

Progress = Callable[[str], None]


@dataclass
class Executor:
    """Carries out steps on this host."""

    paths: Paths
    supply: ArtifactSource
    record: ApplyRecord
    """The record of this run, which reaches the disk with `RecordPendingRestarts`."""
    progress: Progress

    def run(self, step: steps.Step) -> None:
        match step:
            case steps.Stage(part):
                self.progress(f"staging {part}")
                self.supply.stage(part)
            case steps.Unstage(part):
                shutil.rmtree(layout.staged(self.paths) / part, ignore_errors=True)
            case steps.RecordPendingRestarts(restarts):
                self._save(owed=restarts)
            case steps.InstallWeights():
                self.progress("installing the weights")
                self.supply.install_weights()
            case steps.Retire(agent):
                retired.retire(self.paths, agent)
            case steps.SetAside(agent):
                retired.set_aside(self.paths, agent)
            case steps.RevokeSignIns(operators):
                SignInStore(self.paths.cockpit_sign_ins).revoke(operators.__contains__)
            case steps.MakeFolder(path, access):
                self._make_folder(path, access)
            case steps.MakeWorkplace(path, _) if self.paths.rooted:
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
            case steps.MakeWorkplace(path, user):
                workplaces.hand_over(path, user)
            case steps.Write(path, file):
                self._write(path, file)
            case steps.Link(path, target):
                _link(path, target)
            case steps.Remove(path):
                _remove(path)
            case steps.RemoveSecret(secret):
                SecretStore(self.paths).unset(*secret)
            case _ if not self.paths.rooted:
                self._run_on_system(step)

    def _run_on_system(self, step: steps.Step) -> None:
        match step:
            case steps.AddUsers(agents):
                accounts.add_users(self.paths, agents)
            case steps.Reload():
                systemd.reload()
            case steps.Stop(units):
                self.progress(f"stopping {', '.join(units)}")
                systemd.stop(units)
            case steps.Restart(units):
                self._restart(units)

    def finish(self) -> None:
        self._save(owed={}, finished=True)

    def _save(self, **update: object) -> None:
        self.record = self.record.model_copy(update=update)
        write_record(self.paths, self.record)

    def _owner(self, access: Access) -> tuple[int, int] | None:
        return None if self.paths.rooted else accounts.ids_of(access)

    def _make_folder(self, path: Path, access: Access) -> None:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if owner := self._owner(access):
            os.chown(path, *owner)
        path.chmod(access.mode)

    def _write(self, path: Path, file: File) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, file.data, mode=file.access.mode, owner=self._owner(file.access))

    def _restart(self, units: list[str]) -> None:
        self.progress(f"starting {len(units)} unit{'s' * (len(units) > 1)}")
        journals = {}
        for unit, journal in systemd.restart(units):
            self.progress(f"{unit} {'failed' if journal else 'is ready'}")
            if journal:
                journals[unit] = journal
            else:
                self._save(owed={other: why for other, why in self.record.owed.items() if other != unit})
        if journals:
            raise systemd.unhealthy(journals)


def _link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_name(path)
    scratch.unlink(missing_ok=True)
    scratch.symlink_to(target)
    scratch.replace(path)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        path.rmdir()
    else:
        path.unlink(missing_ok=True)
    if path.parent.name.endswith(".service.d"):
        with suppress(OSError):  # The operator's own drop-ins keep their folder.
            path.parent.rmdir()
