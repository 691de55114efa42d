"""Unix sockets at paths of any length."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentctl.base.kernel import alias_of


@contextmanager
def short_address(path: Path) -> Iterator[str]:
    """An address for `path` that fits the kernel's limit of about 100 bytes, however deep `--root` is."""
    with alias_of(path.parent) as folder:
        yield str(folder / path.name)
