"""A Python that agents' users can run, even if the one that runs `apply` lies in someone's home."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from agentctl.host.staging.bootstrap import STAGED, Target
from agentctl.host.staging.libraries import short_digest
from agentctl.host.staging.store import Artifact, ArtifactStore

HIDDEN_FROM_UNITS = ("/root", "/home", "/run", "/tmp", "/var/tmp", "/opt/agentctl")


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
    name = f"python-{here.python}-{short_digest(sys.version)}"
    staged = here._replace(executable=str(STAGED / name / f"bin/python{here.python}"))
    return staged, [Artifact(name, here.machine, _copy)]


def _copy(folder: Path, _: ArtifactStore) -> None:
    here, library = Target.here(), Path(sys.base_prefix, "lib")
    stdlib = Path(sysconfig.get_path("stdlib"))
    unused = shutil.ignore_patterns("site-packages", "test", "config-*", "*.opt-?.pyc")
    shutil.copytree(stdlib, folder / stdlib.relative_to(sys.base_prefix), ignore=unused)
    for shared in library.glob("*.so*"):
        shutil.copy2(shared, folder / "lib", follow_symlinks=False)
    # A shared build finds libpython by an absolute path in the program, which has room for this one.
    old = os.fsencode(library) + b"\0"
    new = b"$ORIGIN/../lib\0".ljust(len(old), b"\0")
    code = Path(here.executable).read_bytes()
    program = folder / f"bin/python{here.python}"
    program.parent.mkdir()
    program.write_bytes(code.replace(old, new) if len(new) == len(old) else code)
    program.chmod(0o755)
