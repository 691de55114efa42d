"""Fills a weights folder. It is made whole beside its place and then renamed, so a kill harms nothing."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from agentctl.base.errors import AgentctlError
from agentctl.detect.models import manifest
from agentctl.detect.models.pins import RAMPART, Model


def _beside(folder: Path, purpose: str) -> Path:
    return folder.with_name(f".{folder.name}.{purpose}")


@dataclass(frozen=True)
class Installer:
    """Its callers take turns, by a lock on the folder."""

    model: Model
    source: Path | None = None
    env: Mapping[str, str] = field(default_factory=lambda: os.environ)

    def sweep(self, folder: Path) -> None:
        """Remove what a killed run left. Finished downloads stay, for the next attempt."""
        for purpose in ("new", "old"):
            shutil.rmtree(_beside(folder, purpose), ignore_errors=True)

    def build(self, folder: Path) -> None:
        if self.source and (self.source / manifest.NAME).exists():
            self.copy(self.source, folder)
            return
        download = _beside(folder, "download")
        checkpoint = self._checked(self.source) if self.source else self._fetch(download)
        self._need_space(folder, self.model.compiled_bytes)
        print(f"Compiling {self.model.repository}", file=sys.stderr, flush=True)
        with self._replacing(folder) as fresh:
            self._compile(checkpoint, fresh)
            manifest.seal(self.model, fresh)
        shutil.rmtree(download, ignore_errors=True)

    def copy(self, compiled: Path, folder: Path) -> None:
        self._require(manifest.verify(self.model, compiled), compiled)
        self._need_space(folder, self.model.compiled_bytes)
        with self._replacing(folder) as fresh:
            for name in manifest.listed(compiled):
                shutil.copyfile(compiled / name, fresh / name)
            self._require(manifest.verify(self.model, fresh), compiled)

    def link(self, compiled: Path, folder: Path) -> None:
        with self._replacing(folder) as fresh:
            for name in manifest.listed(compiled):
                (fresh / name).symlink_to(compiled / name)

    def _fetch(self, download: Path) -> Path:
        from agentctl.detect.models import hub

        if snapshot := hub.cached_snapshot(self.model):
            return snapshot
        hub.keep_intact(self.model, download)
        held = sum(path.stat().st_size for path in download.rglob("*"))
        self._need_space(download, self.model.download_bytes - held + self.model.compiled_bytes)
        hub.download(self.model, download, self.env)
        return download

    def _compile(self, checkpoint: Path, target: Path) -> None:
        from agentctl.detect.models import bert_compiler, moe_compiler

        (bert_compiler if self.model is RAMPART else moe_compiler).compile_checkpoint(checkpoint, target)

    def _checked(self, checkpoint: Path) -> Path:
        for pin in self.model.pins:
            path = checkpoint / pin.file
            if not pin.matches(path):
                fault = "does not match its pinned SHA-256" if path.exists() else "is missing"
                self._require(manifest.State("damaged", f"{path} {fault}"), checkpoint)
        return checkpoint

    def _require(self, state: manifest.State, source: Path) -> None:
        if not state.ready:
            raise AgentctlError(
                f"cannot install the {self.model.name} weights from {source}",
                cause=state.reason,
                next_step=f"use a copy of {self.model.repository} at revision {self.model.revision}",
            )

    def _need_space(self, folder: Path, size: int) -> None:
        free = shutil.disk_usage(folder.parent).free
        if free < size:
            raise AgentctlError(
                f"not enough disk space for the {self.model.name} weights",
                cause=f"{folder.parent} has {free // 10**6:,} MB free, and they need {size // 10**6:,} MB",
                next_step="free some space there, then run the command again",
            )

    @contextmanager
    def _replacing(self, folder: Path) -> Iterator[Path]:
        fresh = _beside(folder, "new")
        fresh.mkdir()
        try:
            yield fresh
            if os.path.lexists(folder):
                folder.rename(_beside(folder, "old"))
            fresh.rename(folder)
        finally:
            self.sweep(folder)
