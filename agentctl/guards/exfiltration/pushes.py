"""The credential files in the commits that `git push` would send."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from agentctl.guards.exfiltration import credential_stores
from agentctl.guards.exfiltration.folders import holds_credential, is_excluded, is_own
from agentctl.guards.exfiltration.routes import Push
from agentctl.guards.files import MAX_FILE_BYTES, path_under, read_under
from agentctl.guards.verdicts import CallContext

_SECONDS = 5
_MAX_FILES = 64
# The agent can write the repository's configuration. So only commands that start no filter, hook or
# pager are used, and the two ways in which they could still run a program are shut.
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")
_NO_FETCHING = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}


def credential_files_in(push: Push, context: CallContext) -> Iterator[str]:
    """Raises `subprocess.TimeoutExpired`."""
    folder = path_under(context.folder, push.folder)
    unpushed = [] if push.to_url else ["--not", "--remotes"]
    objects = _git(folder, "rev-list", "--objects", "--missing=allow-any", *push.revisions, *unpushed, "--")
    named = [(blob, name) for blob, _, name in (line.partition(" ") for line in objects.splitlines())]
    for blob, name in [(blob, name) for blob, name in named if _is_suspect(name)][:_MAX_FILES]:
        if holds_credential(name, _git(folder, "cat-file", "blob", blob)[:MAX_FILE_BYTES], context):
            yield name
    for name in list(filter(_is_suspect, _about_to_be_committed(folder, push)))[:_MAX_FILES]:
        if not is_excluded(name, push.left_out) and holds_credential(name, read_under(folder, name), context):
            yield name


def _is_suspect(name: str) -> bool:
    return credential_stores.is_credential_file(name) and is_own(name)


def _about_to_be_committed(folder: Path, push: Push) -> list[str]:
    """What the same line commits before it pushes."""
    if not push.commits:
        return []
    if _git(folder, "rev-parse", "--verify", "--quiet", "HEAD"):
        names = _git(
            folder, "diff-index", "--cached", "--name-only", "--relative", "--diff-filter=AM", "HEAD"
        )
    else:
        names = _git(folder, "ls-files", "--cached")
    if push.added:
        ignoring = [] if push.forced else ["--exclude-standard"]
        names += _git(folder, "ls-files", "--others", *ignoring, "--", *push.added)
    return names.splitlines()


def _git(folder: Path, *arguments: str) -> str:
    """Empty where git fails, as it does outside a repository."""
    env = {name: os.environ[name] for name in ("PATH", "HOME", "XDG_CONFIG_HOME") if name in os.environ}
    try:
        done = subprocess.run(
            [*_GIT, *arguments],
            cwd=folder,
            env=env | _NO_FETCHING,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        )
    except (OSError, ValueError, subprocess.CalledProcessError):
        return ""
    return done.stdout.decode(errors="replace")
