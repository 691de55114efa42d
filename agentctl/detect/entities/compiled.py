"""The custom-entity list as `apply` installs it.

`automaton.bin` is one line of JSON, then one checked pattern a line, in UTF-8. Building the
automaton from that is as quick as loading a stored one, and needs no pickle.
"""

import hashlib
import json
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths

if TYPE_CHECKING:
    from agentctl.detect.entities.source import EntityFault, EntitySource

State = Literal["not configured", "current", "not compiled", "stale"]

FORMAT = 1
_FAULTS_SHOWN = 50


@lru_cache(maxsize=1)  # `apply` checks a file and then compiles it
def _read(source: bytes) -> "EntitySource":
    from agentctl.detect.entities.source import read_source  # `status` has no time to import a YAML parser

    return read_source(source)


def check_source(source: bytes) -> "list[EntityFault]":
    return _read(source).faults


def compile_source(source: bytes) -> bytes:
    patterns, entities, faults = _read(source)
    if faults:
        lines = [f"  custom-entities.yaml:{line}: {message}" for line, message in faults[:_FAULTS_SHOWN]]
        more = [f"  and {len(faults) - _FAULTS_SHOWN} more"] if len(faults) > _FAULTS_SHOWN else []
        raise AgentctlError("\n".join(["the custom-entity list is refused", *lines, *more]))
    body = "\n".join(sorted(set(patterns))).encode()
    header = {"format": FORMAT, "source": _digest(source), "patterns": _digest(body), "entities": entities}
    return json.dumps(header).encode() + b"\n" + body


def patterns_of(compiled: bytes) -> list[str]:
    """Every name and alias."""
    if _header(compiled) is None:
        raise AgentctlError("the installed custom-entity list is damaged", next_step="run `agentctl apply`")
    return compiled.partition(b"\n")[2].decode().split("\n")


def is_current(source: bytes, compiled: bytes) -> bool:
    """Whether `compiled` is whole and was made from `source`. Nothing is parsed."""
    header = _header(compiled)
    return header is not None and header.get("source") == _digest(source)


def entity_state(paths: Paths) -> State:
    """`stale`: the file is gone from the ledger, and agents still hide its names."""
    if not paths.entities_source.exists():
        return "stale" if paths.automaton.exists() else "not configured"
    if paths.automaton.exists() and is_current(
        paths.entities_source.read_bytes(), paths.automaton.read_bytes()
    ):
        return "current"
    return "not compiled"


def _header(compiled: bytes) -> dict[str, object] | None:
    line, _, body = compiled.partition(b"\n")
    try:
        header = json.loads(line)
    except ValueError:
        return None
    whole = (
        isinstance(header, dict)
        and header.get("format") == FORMAT
        and header.get("patterns") == _digest(body)
    )
    return header if whole else None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
