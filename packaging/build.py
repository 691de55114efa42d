"""Build the wheel, the .deb and the .rpm: `python packaging/build.py --help`.

The system packages hold this checkout's code and the libraries of the Python that runs this script.
"""

import argparse
import os
import shutil
import sys
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import jinja2

from agentctl import __version__
from agentctl.base.errors import AgentctlError
from agentctl.detect.weights import RAMPART
from agentctl.host.staging.bootstrap import Target, extract
from agentctl.host.staging.bundle import default_target
from agentctl.host.staging.package import NAMES, agentctl_parts
from agentctl.host.staging.store import ArtifactStore
from agentctl.host.system.commands import run

HERE = Path(__file__).resolve().parent
PROGRAMS = "usr/lib/agentctl"
COMPLETIONS = {
    "bash": "usr/share/bash-completion/completions/agentctl",
    "fish": "usr/share/fish/vendor_completions.d/agentctl.fish",
    "zsh": "usr/share/zsh/vendor-completions/_agentctl",
}
DEBIAN_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
BEFORE_REMOVAL = f"find /{PROGRAMS} -name __pycache__ -prune -exec rm -r {{}} +"


def fill(template: str, **values: object) -> str:
    text = (HERE / "system" / f"{template}.j2").read_text()
    summary = metadata.metadata("agentctl")["Summary"]
    return jinja2.Template(text, keep_trailing_newline=True, undefined=jinja2.StrictUndefined).render(
        version=__version__, summary=summary, **values
    )


def write(path: Path, data: bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    path.chmod(mode)


def after_install(target: Target) -> str:
    return f"{target.executable} -I -m compileall -qq -j0 /{PROGRAMS} || true"


def add_programs(tree: Path, target: Target, store: ArtifactStore) -> None:
    parts = agentctl_parts(target)
    for part in parts:
        with store.archive(part).open("rb") as archive:
            extract(archive, tree / PROGRAMS / part.name)
    # It is an installation like any other: `apply` stages a copy, so an upgrade stops no agent.
    (tree / PROGRAMS / parts[0].name / "venv" / NAMES).unlink()
    (tree / "usr/bin").mkdir()
    (tree / "usr/bin/agentctl").symlink_to(f"../lib/agentctl/{parts[0].name}/bin/agentctl")


def add_documents(tree: Path) -> None:
    for shell, path in COMPLETIONS.items():
        asking = {**os.environ, "_AGENTCTL_COMPLETE": f"source_{shell}"}
        write(tree / path, run(sys.executable, "-m", "agentctl", env=asking).lstrip().encode())
    for name, source in {"copyright": "LICENSE", "README.md": "README.md"}.items():
        write(tree / "usr/share/doc/agentctl" / name, (HERE.parent / source).read_bytes())


def add_rampart(tree: Path, checkpoint: Path) -> None:
    folder = tree / "usr/share/agentctl" / RAMPART.name
    for pin in RAMPART.pins:
        if not pin.matches(checkpoint / pin.file):
            raise AgentctlError(f"{checkpoint / pin.file} is missing, or is not the pinned file")
        write(folder / pin.file, (checkpoint / pin.file).read_bytes())
    write(folder / "NOTICE", fill("rampart-NOTICE", model=RAMPART).encode())


def build_deb(tree: Path, target: Target, revision: int, out: Path) -> None:
    size = sum(path.lstat().st_size for path in tree.rglob("*")) // 1024
    architecture = DEBIAN_ARCHITECTURES[target.machine]
    control = fill("control", target=target, revision=revision, architecture=architecture, kibibytes=size)
    write(tree / "DEBIAN/control", control.encode())
    for name, line in {"postinst": after_install(target), "prerm": BEFORE_REMOVAL}.items():
        write(tree / "DEBIAN" / name, f"#!/bin/sh\nset -e\n{line}\n".encode(), 0o755)
    run("dpkg-deb", "--root-owner-group", "--build", tree, out, what="build the .deb")
    shutil.rmtree(tree / "DEBIAN")


def build_rpm(tree: Path, target: Target, revision: int, out: Path) -> None:
    own = [
        "usr/bin/agentctl",
        PROGRAMS,
        "usr/share/doc/agentctl",
        "usr/share/agentctl",
        *COMPLETIONS.values(),
    ]
    spec = fill(
        "agentctl.spec",
        target=target,
        revision=revision,
        tree=tree,
        owned=[path for path in own if os.path.lexists(tree / path)],
        rampart=(tree / "usr/share/agentctl").exists(),
        after_install=after_install(target),
        before_removal=BEFORE_REMOVAL,
    )
    write(tree.with_name("agentctl.spec"), spec.encode())
    macros = {"_topdir": tree.with_name("rpm"), "_rpmdir": out, "_rpmfilename": "%%{NVRA}.rpm"}
    defines = [f"--define={name} {value}" for name, value in macros.items()]
    options = ["-bb", f"--target={target.machine}", *defines]
    run("rpmbuild", *options, tree.with_name("agentctl.spec"), what="build the .rpm")


def build_wheel(out: Path) -> None:
    options = ["--quiet", "--no-deps", f"--wheel-dir={out}"]
    run(sys.executable, "-m", "pip", "wheel", *options, HERE.parent, what="build the wheel")


BUILDERS = {"deb": build_deb, "rpm": build_rpm}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=["wheel", *BUILDERS], help="one kind; repeatable")
    parser.add_argument("--out", type=Path, default=Path("dist"), help="the folder to write to")
    parser.add_argument("--rampart", type=Path, metavar="DIR", help="include this Rampart checkpoint")
    parser.add_argument("--revision", type=int, default=1, help="of the system packages")
    parser.add_argument("--python", metavar="X.Y", help="the hosts' Python, if not this one")
    parser.add_argument("--machine", choices=DEBIAN_ARCHITECTURES, help="their CPU, if not this one")
    parser.add_argument("--glibc", metavar="X.Y", help="their glibc, if older than this one")
    return parser.parse_args()


def main() -> None:
    given = arguments()
    kinds, out = given.only or ["wheel", *BUILDERS], given.out.resolve()
    os.umask(0o022)
    out.mkdir(parents=True, exist_ok=True)
    if "wheel" in kinds:
        build_wheel(out)
    if builders := [build for kind, build in BUILDERS.items() if kind in kinds]:
        target, cache = (
            default_target(given.python, given.machine, given.glibc),
            os.environ.get("AGENTCTL_CACHE"),
        )
        with TemporaryDirectory(dir=out) as scratch:
            tree = Path(scratch, "tree")
            if given.rampart:
                add_rampart(tree, given.rampart)
            add_programs(
                tree, target, ArtifactStore(Path(cache) if cache else None, Path(scratch), os.environ)
            )
            add_documents(tree)
            for build in builders:
                build(tree, target, given.revision, out)
    print(*sorted(out.iterdir()), sep="\n")


if __name__ == "__main__":
    try:
        main()
    except AgentctlError as error:
        sys.exit(f"error: {error}")
