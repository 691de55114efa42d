"""Notices that a person's settings have changed, so that a running session can take them up."""

from pathlib import Path

from agentctl.base.paths import Paths


class SettingsFiles:
    """The files that commands and `apply` write for a person's run. A look costs four `stat` calls."""

    def __init__(self, paths: Paths) -> None:
        self._files = (paths.user_config, paths.user_credentials, paths.applied_policy, paths.automaton)
        self._seen = list(map(_stamp, self._files))

    def have_changed(self) -> bool:
        """True once for each change."""
        before, self._seen = self._seen, list(map(_stamp, self._files))
        return self._seen != before


def _stamp(file: Path) -> tuple[int, ...]:
    try:
        found = file.stat()
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns
