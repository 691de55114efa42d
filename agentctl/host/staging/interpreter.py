"""A Python that agents' users can run, even if the one that runs `apply` lies in someone's home."""

import shutil
import sys
import sysconfig
from functools import partial
from pathlib import Path

from agentctl.host.staging.bootstrap import STAGED, Target
from agentctl.host.staging.libraries import short_digest
from agentctl.host.staging.store import Artifact, ArtifactStore

HIDDEN_FROM_UNITS = ("/root", "/home", "/run", "/tmp", "/var/tmp", "/opt/agentctl")

# A shared build looks for libpython where it was installed, so the copy is told where its own is.
# libexec holds no other library, and with -p bash reads no start-up file that a variable names.
LAUNCHER = """#!/bin/bash -p
LD_LIBRARY_PATH={folder}/libexec exec -a "$0" {folder}/libexec/python "$@"
"""


def _is_shared(program: Path) -> bool:
    if not program.exists() or any(program.is_relative_to(folder) for folder in HIDDEN_FROM_UNITS):
        return False
    statuses = [path.stat() for path in (program, *program.parents)]
    return all(status.st_uid == 0 and status.st_mode & 0o007 == 0o005 for status in statuses)


def shared_python() -> tuple[Target, list[Artifact]]:
    """This machine as a target, and a copy of the interpreter if the system has none of its version."""
    here = Target.here()
    for candidate in (Path(here.executable), Path(f"/usr/bin/python{here.python}")):
        if _is_shared(candidate) and not candidate.is_relative_to(STAGED):
            return here._replace(executable=str(candidate)), []
    name = f"python-{here.python}-{short_digest(sys.version, LAUNCHER)}"
    staged = here._replace(executable=str(STAGED / name / f"bin/python{here.python}"))
    return staged, [Artifact(name, here.machine, partial(copy_interpreter, STAGED / name))]


def copy_interpreter(installed_at: Path, folder: Path, _: ArtifactStore) -> None:
    here, library = Target.here(), Path(sys.base_prefix, "lib")
    stdlib = Path(sysconfig.get_path("stdlib"))
    unused = shutil.ignore_patterns("site-packages", "test", "config-*", "*.opt-?.pyc")
    shutil.copytree(stdlib, folder / stdlib.relative_to(sys.base_prefix), ignore=unused)
    for shared in library.glob("*.so*"):
        shutil.copy2(shared, folder / "lib", follow_symlinks=False)
    for name in ("bin", "libexec"):
        (folder / name).mkdir()
    for shared in library.glob("libpython*.so*"):
        (folder / "libexec" / shared.name).symlink_to(f"../lib/{shared.name}")
    shutil.copy2(here.executable, folder / "libexec/python")
    launcher = folder / f"bin/python{here.python}"
    launcher.write_text(LAUNCHER.format(folder=installed_at))
    launcher.chmod(0o755)
