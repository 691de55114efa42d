"""Which commit a ledger folder holds, whether it is a git checkout or a host's snapshot.

These questions go to git itself: `status` asks them, and importing GitPython would take a fifth
of its time.
"""

import json
import subprocess
from pathlib import Path
from typing import NamedTuple

SNAPSHOT = ".snapshot.json"
"""Marks the copy that `apply --all` leaves on a host, and holds its `Revision` and ancestors."""


class Revision(NamedTuple):
    commit: str | None
    """None where the folder is not in git."""
    dirty: bool
    """Whether the folder differs from that commit."""

    def __str__(self) -> str:
        if not self.commit:
            return "no commit"
        return self.commit[:10] + (" with uncommitted edits" if self.dirty else "")


def is_snapshot(folder: Path) -> bool:
    return (folder / SNAPSHOT).exists()


def ask_git(folder: Path, *arguments: str) -> str | None:
    """git's answer, or None if that is no, or if there is no git or no repository to ask."""
    try:
        # git distrusts another user's repository, but any user can trust root's.
        trust = ["-c", f"safe.directory={folder}"] if folder.stat().st_uid == 0 else []
        command = ["git", "--no-optional-locks", *trust, "-C", str(folder), *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    except FileNotFoundError:
        return None
    return None if done.returncode else done.stdout.strip()


def revision(folder: Path) -> Revision:
    if is_snapshot(folder):
        marker = json.loads((folder / SNAPSHOT).read_bytes())
        return Revision(marker["commit"], marker["dirty"])
    # Asking for the file too tells a ledger from a loose folder inside some other repository.
    found = ask_git(folder, "rev-parse", "HEAD", "HEAD:./agents.yaml")
    if not found:
        return Revision(None, True)
    return Revision(found.split()[0], ask_git(folder, "status", "--porcelain", "-unormal", ".") != "")


def ancestors(folder: Path) -> list[str]:
    """The folder's commit, and all that it descends from."""
    if is_snapshot(folder):
        return list(json.loads((folder / SNAPSHOT).read_bytes())["ancestors"])
    return (ask_git(folder, "rev-list", "HEAD") or "").split()


def descends_from(folder: Path, commit: str) -> bool:
    return commit in ancestors(folder)


def snapshot_marker(folder: Path) -> bytes:
    return json.dumps({**revision(folder)._asdict(), "ancestors": ancestors(folder)}).encode()
