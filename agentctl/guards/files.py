"""The files that a tool call names, read as a tool in its working folder would find them."""

from pathlib import Path

MAX_FILE_BYTES = 4_000_000


def path_under(folder: Path, name: str) -> Path:
    for variable, value in (("HOME", "~"), ("PWD", ".")):
        name = name.replace(f"${{{variable}}}", value, 1).replace(f"${variable}", value, 1)
    try:
        return folder / Path(name).expanduser()
    except (RuntimeError, ValueError):  # `~` and a user who does not exist
        return folder / name


def read_under(folder: Path, name: str) -> str | None:
    """The start of an ordinary file. None if there is no such file, or it is empty."""
    try:
        path = path_under(folder, name)
        # Files under /proc have no size, and would be the bridge's own.
        if not path.is_file() or not path.stat().st_size:
            return None
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES).decode("utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return None
