"""Shows a runtime the agent's ledger folder, in the place where it looks for its settings."""

from pathlib import Path


def link_settings(files: Path, settings: Path, instructions: str) -> None:
    """Links and not copies: the applied files are read-only to the agent, and a removed one must go."""
    settings.mkdir(parents=True, exist_ok=True)
    wanted = {source.name: source for source in files.glob("*")}
    if "AGENTS.md" in wanted:
        wanted.setdefault(instructions, wanted.pop("AGENTS.md"))
    for link in settings.iterdir():
        if link.is_symlink() and (link.name in wanted or link.readlink().is_relative_to(files)):
            link.unlink()
    for name, source in wanted.items():
        _set_aside(settings / name)
        (settings / name).symlink_to(source)


def _set_aside(path: Path) -> None:
    """What the agent or its runtime wrote under that name is kept beside it."""
    number = 1
    while (aside := path.with_name(f"{path.name}.own-{number}")).exists():
        number += 1
    if path.exists():
        path.rename(aside)
