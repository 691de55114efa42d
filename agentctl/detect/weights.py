"""Checks and installs a folder of compiled weights. Light to import: `plan` and `status` use it."""

import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from agentctl.base.files import locked
from agentctl.base.paths import Paths
from agentctl.detect.models import manifest
from agentctl.detect.models.install import Installer
from agentctl.detect.models.manifest import State
from agentctl.detect.models.pins import PRIVACY_FILTER, RAMPART, Model

__all__ = ["PRIVACY_FILTER", "RAMPART", "Model", "State", "check", "ensure", "ensure_folder"]


def check(model: Model, folder: Path, *, deep: bool = False) -> State:
    """Writes nothing, and hashes only files that were touched, or with `deep` all of them."""
    state = manifest.verify(model, folder, deep=deep)
    if state.ready and (wrong := next(_wrong_access(folder), None)):
        return State("damaged", f"{wrong[0]} has the wrong owner or mode")
    return state


def ensure(
    model: Model, paths: Paths, *, env: Mapping[str, str] = os.environ, source: Path | None = None
) -> bool:
    """Make the host's folder for `model` ready, and say whether that changed anything.

    `source` is a checkpoint or a compiled folder to take in place of a download; `env` names the proxy.
    """
    packaged = paths.under("/usr/share/agentctl") / model.name
    installer = Installer(model, source or (packaged if packaged.is_dir() else None), env)
    return ensure_folder(installer, model.folder(paths), paths.cache, link=paths.rooted)


def ensure_folder(
    installer: Installer, folder: Path, cache: Path | None = None, *, link: bool = False
) -> bool:
    """With a `cache`, compile there once, and give `folder` a copy or, with `link`, symbolic links."""
    _make_public(folder.parent)
    with locked(folder.with_name(f".{folder.name}.lock")):
        installer.sweep(folder)
        changed = not manifest.verify(installer.model, folder).ready
        if changed and cache and (shared := _cached(installer, cache)):
            (installer.link if link else installer.copy)(shared, folder)
        elif changed:
            installer.build(folder)
        changed |= _mend_access(folder)
        if not (folder / manifest.NAME).is_symlink():
            manifest.restamp(folder)
    return changed


def _cached(installer: Installer, cache: Path) -> Path | None:
    """The model's folder in the cache, which is filled first unless it is read-only."""
    folder = cache / installer.model.build
    if not cache.exists() or os.access(cache, os.W_OK):
        ensure_folder(installer, folder)
        return folder
    return folder if manifest.verify(installer.model, folder).ready else None


def _make_public(folder: Path) -> None:
    """Make `folder` and its missing parents readable to all, whatever the umask."""
    if not folder.is_dir():
        _make_public(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)


def _owner(folder: Path) -> int:
    """The owner of the folder above: root on a host, the user under `--root`."""
    return folder.parent.stat().st_uid


def _wrong_access(folder: Path) -> Iterator[tuple[Path, int]]:
    """The paths that need mending, each with the mode that it should have."""
    owner = _owner(folder)
    for path, mode in [(folder, 0o755), *((folder / name, 0o644) for name in manifest.listed(folder))]:
        status = path.lstat()
        foreign = status.st_uid != owner and os.geteuid() == 0
        if not stat.S_ISLNK(status.st_mode) and (foreign or stat.S_IMODE(status.st_mode) != mode):
            yield path, mode


def _mend_access(folder: Path) -> bool:
    wrong = list(_wrong_access(folder))
    for path, mode in wrong:
        if os.geteuid() == 0:
            os.chown(path, _owner(folder), folder.parent.stat().st_gid)
        path.chmod(mode)
    return bool(wrong)
