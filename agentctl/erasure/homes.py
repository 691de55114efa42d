"""The homes that hold records and transcripts, and their files, read and written with the owner's rights."""

import os
import pwd
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from agentctl.base.errors import AgentctlError
from agentctl.base.files import write_atomic
from agentctl.base.paths import RECORDS, Paths
from agentctl.ledger.applied import load_agent
from agentctl.redact.owners import agent_homes, as_owner
from agentctl.runtimes.registry import RUNTIMES

_SKIPPED = {".git"}


@dataclass(frozen=True)
class Home:
    """An agent's home, or that of a person who has used `wrap`."""

    owner: str
    """As a report names them."""
    path: Path
    records: Path
    transcripts: list[Path]
    """Files and folders."""
    others: list[Path]
    """Working folders and settings, which are searched and never changed."""
    agent: str | None = None
    """The applied agent whose bridge may be running."""

    @contextmanager
    def reached(self, path: Path) -> Iterator[Path]:
        """Holds the owner's rights, so nothing that imports a module may run inside."""
        with as_owner(self.path) as home:
            yield home / path.relative_to(self.path) if path.is_relative_to(self.path) else path

    def files(self, places: Iterable[Path]) -> list[Path]:
        """The regular files at or below `places`. No link below a place is followed."""
        found = []
        for place in places:
            with self.reached(place) as top:
                found += [place / file.relative_to(top) for file in _regular_files(top)]
        return list(dict.fromkeys(found))

    def read(self, path: Path, limit: int = -1) -> bytes:
        with self.reached(path) as file, open(file, "rb", opener=_without_waiting) as opened:
            return opened.read(limit) or b""

    def replace(self, path: Path, data: bytes) -> None:
        """The file keeps its times, which say when its session expires."""
        with self.reached(path) as file:
            was = file.stat()
            write_atomic(file, data, mode=stat.S_IMODE(was.st_mode))
            os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))

    def delete(self, path: Path) -> None:
        with self.reached(path) as file:
            file.unlink(missing_ok=True)


def _without_waiting(path: str, flags: int) -> int:
    """The owner can put a pipe in a file's place."""
    return os.open(path, flags | os.O_NONBLOCK)


def _regular_files(top: Path) -> Iterator[Path]:
    if os.path.isfile(top):  # noqa: PTH113
        yield top
    for folder, below, names in os.walk(top):
        below[:] = sorted(set(below) - _SKIPPED)
        paths = (Path(folder, name) for name in sorted(names))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _transcripts(home: Path, env: dict[str, str]) -> list[Path]:
    return [place for runtime in RUNTIMES.values() for place in runtime.transcripts.places(home, env)]


def _agents(paths: Paths) -> Iterator[Home]:
    for agent, path, is_applied in agent_homes(paths):
        others = [path]
        with suppress(AgentctlError):
            others += [Path(load_agent(paths, agent).workdir)] if is_applied else []
        owner = f"agent {agent}" if is_applied else f"removed agent {agent}"
        yield Home(owner, path, path / RECORDS, _transcripts(path, {}), others, agent if is_applied else None)


def _people(paths: Paths) -> Iterator[Home]:
    """The caller and, for root on a real host, every other user."""
    own, env = Path.home(), dict(os.environ)
    if paths.user_records.is_dir():
        yield Home("wrap", own, paths.user_records, _transcripts(own, env), [paths.user_config])
    if os.geteuid() == 0 and not paths.rooted:
        for user in pwd.getpwall():
            home = Path(user.pw_dir)
            if home != own and not home.is_relative_to(paths.state) and os.path.isdir(home / RECORDS):  # noqa: PTH112
                yield Home(f"wrap of {user.pw_name}", home, home / RECORDS, _transcripts(home, {}), [])


def homes(paths: Paths) -> list[Home]:
    """All that the caller may change, each once."""
    found: dict[Path, Home] = {}
    for home in (*_agents(paths), *_people(paths)):
        found.setdefault(home.records, home)
    return list(found.values())
