"""What a guard is given, and what it answers."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from agentctl.detect.scanner import Scanner
from agentctl.guards.exfiltration.routes import EgressRoute
from agentctl.ledger.schema.guards import Guards
from agentctl.redact import tokens
from agentctl.redact.identity import Identity


class HiddenValues(Protocol):
    """The values that a session keeps from its provider."""

    def values_in(self, text: str) -> Sequence[Identity]: ...

    def unresolved_in(self, text: str) -> Sequence[str]: ...


class NoSession:
    """Nothing is hidden, so no placeholder can be restored."""

    def values_in(self, text: str) -> Sequence[Identity]:
        return ()

    def unresolved_in(self, text: str) -> Sequence[str]:
        return [match[0] for match in tokens.spellings_in(text)]


@dataclass(frozen=True)
class CallContext:
    """All that a call is judged against."""

    settings: Guards
    scanner: Scanner
    hidden: HiddenValues
    read: Callable[[str], str | None]
    """The text of a file that the call names, if there is one."""
    touched: Container[str] | None = None
    """Names of the files that earlier calls may have given a restored value. None: any file."""


@dataclass(frozen=True)
class Verdict:
    verdict: Literal["allow", "ask", "block"]
    reason: str
    """It holds no credential."""
    guard: str = ""
    unattended: Literal["allow", "block"] = "block"
    """What `ask` comes to when nobody answers."""
    remedy: str = ""
    """What would let the call through."""
    routes: tuple[EgressRoute, ...] = ()
    """Every way in which the call leaves the machine, allowed or not."""
    carries: bool = False

    @property
    def message(self) -> str:
        return f"{self.reason} {self.remedy}".strip()
