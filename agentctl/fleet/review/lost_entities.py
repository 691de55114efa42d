"""Whether a new list of custom entities hides less than an old one."""

from collections.abc import Iterable

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.detect.entities import compiled


def source_in(paths: Paths) -> bytes:
    return paths.entities_source.read_bytes() if paths.entities_source.exists() else b""


def spellings(source: bytes) -> set[str]:
    from agentctl.detect.entities.source import read_source  # Slow to import, and seldom needed.

    return set(read_source(source).patterns)


def lost(before: Iterable[str], source: bytes) -> list[str]:
    """Only a count: the names are what is to be hidden, and a plan is shown widely."""
    count = len(set(before) - spellings(source))
    return [f"the list of custom entities loses {count} of its spellings"] if count else []


def lost_on_host(paths: Paths) -> list[str]:
    """Against the installed list, which may never have been committed."""
    if not paths.automaton.exists() or compiled.entity_state(paths) == "current":
        return []
    try:
        return lost(compiled.patterns_of(paths.automaton.read_bytes()), source_in(paths))
    except AgentctlError:  # It is damaged, and `apply` replaces it.
        return []
