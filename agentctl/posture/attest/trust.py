"""What every proof starts from: the vendors' roots and the time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

AMD_ROOTS = {
    "Milan": "69d063b45344d26a2e94e1f4210de49ef555308287d4c174445c95639a540bcd",
    "Genoa": "4c6598d19c18719c5dfd4a7d335f674e5bfe1d8f800cea2cf270c10d103db2f1",
    "Turin": "1f084161a44bb6d93778a904877d4819cafa5d05ef4193b2ded9dd9c73dd3f6a",
}


@dataclass(frozen=True)
class Trust:
    """The root certificates and the clock that proofs are checked against."""

    amd_roots: Mapping[str, str] = field(default_factory=AMD_ROOTS.copy)
    """For each product line, SHA-256 of its root certificate's DER."""
    intel_root: bytes | None = None
    """A DER certificate in place of Intel's root, which dcap-qvl has built in."""
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)


class Unproved(Exception):
    """A check failed. The message is the reason that users see."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Unproved(otherwise)
