"""The credential files inside a folder or an archive that is sent."""

import os
import re
import tarfile
import zipfile
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from agentctl.guards.exfiltration import credential_stores
from agentctl.guards.exfiltration.routes import Folder
from agentctl.guards.files import path_under
from agentctl.guards.verdicts import CallContext

MAX_ENTRIES = 20_000
_MAX_TAR_BYTES = 50_000_000
_NOT_OWN = frozenset((".git", "node_modules", "site-packages", "vendor", "__pycache__"))
"""What these hold was published by others, test keys included."""
ARCHIVE = re.compile(r"\.(?:zip|tar|tgz|tar\.(?:gz|bz2|xz))$")


def credential_files_in(folder: Folder, context: CallContext) -> Iterator[str]:
    """Each as the call would name it. The nearest come first, and a search ends after `MAX_ENTRIES`."""
    lists = (context.read(name) or "" for name in folder.exclude_files)
    excluded = [*folder.excluded, *(line.strip() for text in lists for line in text.splitlines())]
    top = path_under(context.folder, folder.path)
    start = f"{os.path.normpath(folder.path)}/".removeprefix("./")
    for inner in islice(_walk(top, excluded), MAX_ENTRIES):
        if inner.startswith(".") and not folder.hidden:
            continue
        name = start + inner
        if credential_stores.is_credential_file(name) and holds_credential(name, context.read(name), context):
            yield name


def credential_files_in_archive(name: str, context: CallContext) -> list[str]:
    members = _members(path_under(context.folder, name)) if ARCHIVE.search(name) else []
    certain = filter(credential_stores.is_surely_credential_file, filter(is_own, members))
    return [f"{member} in {name}" for member in certain]


def holds_credential(name: str, content: str | None, context: CallContext) -> bool:
    """For a credential file that no call names: a `.pem` may be a certificate, an `.npmrc` settings."""
    if not content:
        return False
    return credential_stores.is_surely_credential_file(name) or bool(
        context.scanner.credentials(content, name)
    )


def is_own(path: str) -> bool:
    return _NOT_OWN.isdisjoint(path.split("/"))


def is_excluded(path: str, patterns: Sequence[str]) -> bool:
    """As rsync, tar and git read a pattern, near enough: it may match the path from any folder on."""
    parts = path.split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    plain = (re.sub(r"^(?:\.?/|\*+/)+|/\**$", "", pattern) for pattern in patterns)
    return any(fnmatchcase(tail, pattern) for pattern in plain for tail in tails)


def _walk(top: Path, excluded: Sequence[str]) -> Iterator[str]:
    """Every path under `top`, breadth first."""
    waiting = deque([""])
    while waiting:
        inner = waiting.popleft()
        with suppress(OSError, ValueError), os.scandir(top / inner) as entries:
            for entry in entries:
                path = inner + entry.name
                if entry.name in _NOT_OWN or (excluded and is_excluded(path, excluded)):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{path}/")
                yield path


def _members(path: Path) -> list[str]:
    with suppress(OSError, ValueError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        if path.is_file() and path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                return archive.namelist()[:MAX_ENTRIES]
        if path.is_file():
            return list(islice(_tar_members(path), MAX_ENTRIES))
    return []


def _tar_members(path: Path) -> Iterator[str]:
    """A tar file has no index, so only its start is read."""
    with tarfile.open(path) as archive:
        for member in archive:
            yield member.name
            if member.offset_data + member.size > _MAX_TAR_BYTES:
                return
