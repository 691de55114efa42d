"""The files beside `agents.yaml`: agents' folders of instructions and runtime settings."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agentctl.base.errors import AgentctlError
from agentctl.ledger.reading.faults import Fault, Key
from agentctl.ledger.repo.history import is_snapshot
from agentctl.ledger.schema.agents import Agent
from agentctl.ledger.schema.ledger import Ledger

MOST_FILES = 2000
MOST_BYTES = 32 * 2**20


class OverlayFile(NamedTuple):
    """One file of an agent's ledger folder."""

    data: bytes
    executable: bool = False

    @classmethod
    def at(cls, path: Path) -> "OverlayFile":
        return cls(path.read_bytes(), bool(path.stat().st_mode & 0o100))


def _refuse_link(ledger_folder: Path, path: Path) -> None:
    """`apply` reads as root, so a link could hand an agent any file of the host."""
    if path.resolve() != ledger_folder.resolve() / path.relative_to(ledger_folder):
        name = path.relative_to(ledger_folder)
        raise AgentctlError(f"{name} is reached by a symbolic link", next_step="put a copy in its place")


def _listing(ledger_folder: Path, folder: str) -> list[Path]:
    top = ledger_folder / folder
    _refuse_link(ledger_folder, top)
    files, size = [], 0
    for path in top.rglob("*"):
        _refuse_link(ledger_folder, path)
        if path.is_file() and ".git" not in path.relative_to(top).parts:
            files.append(path)
            size += path.stat().st_size
        if len(files) > MOST_FILES or size > MOST_BYTES:
            raise AgentctlError(
                f"{folder} holds more than {MOST_FILES} files or {MOST_BYTES >> 20} MB",
                next_step="keep instructions and settings here, and data in the agent's working folder",
            )
    if not files:  # git keeps no empty folder, so another checkout would lack it.
        raise AgentctlError(
            f"the ledger has no folder {folder} with files", next_step="add one, or drop the key"
        )
    return sorted(files)


def folder_files(ledger_folder: Path, folder: str) -> dict[str, OverlayFile]:
    """The files of one folder of the ledger, by their paths inside it."""
    top = ledger_folder / folder
    return {str(path.relative_to(top)): OverlayFile.at(path) for path in _listing(ledger_folder, folder)}


def agent_files(ledger_folder: Path, agent: Agent) -> dict[str, OverlayFile]:
    """The default folder's files, and over them the agent's own."""
    layers = (folder_files(ledger_folder, folder) for folder in agent.folders)
    return {name: file for layer in layers for name, file in layer.items()}


def check(ledger_folder: Path, ledger: Ledger) -> Iterator[Fault]:
    if is_snapshot(ledger_folder):  # It was checked whole before it was sent, and lacks other hosts' folders.
        return
    first_use: dict[str | None, Key] = {ledger.defaults.folder: ("defaults", "folder")}
    for name, settings in ledger.agents.items():
        first_use.setdefault(settings.folder, ("agents", name, "folder"))
    for folder, key in first_use.items():
        try:
            if folder:
                _listing(ledger_folder, folder)
        except AgentctlError as error:
            yield Fault(key, error.message, error.next_step)
