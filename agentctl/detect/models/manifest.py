"""`manifest.json`, which says what a folder of compiled weights should hold.

It gives the build's name and, for each file, its SHA-256 and the stamp that the file had when it was
hashed. A file is hashed again only if its stamp has changed.
"""

import json
from pathlib import Path
from typing import Literal, NamedTuple

from agentctl.base.files import write_atomic
from agentctl.detect.models.pins import Model, sha256_of

NAME = "manifest.json"


class State(NamedTuple):
    """Whether a folder of weights matches its manifest, and if not, why."""

    status: Literal["ready", "missing", "damaged"]
    reason: str = ""

    @property
    def ready(self) -> bool:
        return self.status == "ready"


class _Entry(NamedTuple):
    sha256: str
    stamp: str


def _stamp(path: Path) -> str:
    """No write, rename or `touch` leaves the change time as it was."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _read(folder: Path) -> tuple[str, dict[str, _Entry]]:
    manifest = json.loads((folder / NAME).read_bytes())
    entries = {name: _Entry(**entry) for name, entry in dict(manifest["files"]).items()}
    if not entries or any("/" in name for name in entries):
        raise ValueError("not a list of this folder's files")
    return manifest["build"], entries


def _write(folder: Path, build: str, hashes: dict[str, str]) -> None:
    files = {name: _Entry(sha256, _stamp(folder / name))._asdict() for name, sha256 in hashes.items()}
    write_atomic(folder / NAME, json.dumps({"build": build, "files": files}, indent=1).encode(), mode=0o644)


def listed(folder: Path) -> list[str]:
    return [*_read(folder)[1], NAME]


def seal(model: Model, folder: Path) -> None:
    _write(folder, model.build, {path.name: sha256_of(path) for path in sorted(folder.iterdir())})


def restamp(folder: Path) -> None:
    """After a successful `verify`, spare the next one its hashing."""
    build, entries = _read(folder)
    if any(_stamp(folder / name) != entry.stamp for name, entry in entries.items()):
        _write(folder, build, {name: entry.sha256 for name, entry in entries.items()})


def verify(model: Model, folder: Path, *, deep: bool = False) -> State:
    try:
        build, entries = _read(folder)
    except (FileNotFoundError, NotADirectoryError):
        return State("missing", f"{folder} holds no compiled weights")
    except (OSError, ValueError, KeyError, TypeError):
        return State("damaged", f"{folder / NAME} cannot be read")
    if build != model.build:
        return State("missing", f"{folder} holds {build}, and this release runs {model.build}")
    for name, entry in entries.items():
        path = folder / name
        try:
            if (deep or _stamp(path) != entry.stamp) and sha256_of(path) != entry.sha256:
                return State("damaged", f"{path} does not match its SHA-256")
        except OSError as error:
            return State("damaged", f"{path}: {error.strerror}")
    return State("ready")
