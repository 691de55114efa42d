"""The part that holds the Python libraries which agentctl needs."""

import hashlib
import shutil
from functools import cache, partial
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from agentctl.base.errors import AgentctlError
from agentctl.host.staging.bootstrap import Target, compile_python
from agentctl.host.staging.store import Artifact, ArtifactStore

_LEFT_OUT = {"..", "__pycache__", "test", "tests"}


def short_digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


def _distribution(name: str) -> metadata.Distribution:
    try:
        return metadata.distribution(name)
    except metadata.PackageNotFoundError:
        raise AgentctlError(
            f"the Python package {name} is missing", next_step="install agentctl again, with its dependencies"
        ) from None


@cache
def _head(name: str) -> str:
    """`Distribution.metadata` would parse each README too, which every `plan` would wait for."""
    return (_distribution(name).read_text("METADATA") or "").partition("\n\n")[0]


def _headers(name: str, field: str) -> list[str]:
    prefix = f"{field}: "
    return [line.removeprefix(prefix) for line in _head(name).splitlines() if line.startswith(prefix)]


def _requirements(name: str, extra: str = "", **environment: str) -> list[Requirement]:
    lines = [line for line in _headers(name, "Requires-Dist") if extra or "extra ==" not in line]
    return [
        r
        for r in map(Requirement, lines)
        if not r.marker or r.marker.evaluate({"extra": extra, **environment})
    ]


@cache
def installed() -> dict[str, str]:
    """The version of every library that this agentctl needs, directly or not."""
    seen: set[tuple[str, str]] = set()
    waiting = _requirements("agentctl")
    while waiting:
        requirement = waiting.pop()
        for need in {
            (canonicalize_name(requirement.name), extra) for extra in ("", *requirement.extras)
        } - seen:
            seen.add(need)
            waiting += _requirements(*need)
    return {name: _headers(name, "Version")[0] for name, _ in sorted(seen)}


def libraries_part(target: Target) -> Artifact:
    """A copy of what is installed here, where that runs on `target`. Otherwise, a download."""
    here = Target.here()
    same = (target.python, target.machine) == (here.python, here.machine)
    if same and here.glibc and target.glibc and Version(target.glibc) >= Version(here.glibc):
        kind, build = here, _copy
    else:
        kind, build = target, partial(_download, target)
    digest = short_digest(installed(), kind.python, kind.machine, kind.glibc)
    return Artifact(f"libraries-{digest}", target.machine, build)


def copy_distribution(name: str, folder: Path, *, only: str = "") -> None:
    for file in _distribution(name).files or ():
        if file.parts[0].endswith(only) and _LEFT_OUT.isdisjoint(file.parts):
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file.locate(), folder / file)


def _copy(folder: Path, store: ArtifactStore) -> None:
    if not all(_distribution(name).files for name in installed()):  # A system's own packages list none.
        return _download(Target.here(), folder, store)
    for name in installed():
        copy_distribution(name, folder)
    return compile_python(folder)


def _download(target: Target, folder: Path, store: ArtifactStore) -> None:
    python = {"python_version": target.python, "python_full_version": f"{target.python}.0"}
    needed = _requirements("agentctl", **python)
    for requirement in needed:
        requirement.marker = None  # pip would judge it by the Python that runs here.
    store.download_wheels(list(map(str, needed)), target, folder, f"the libraries for Python {target.python}")
    shutil.rmtree(folder / "bin", ignore_errors=True)
