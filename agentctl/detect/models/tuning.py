"""How much of the machine the runner uses."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """The numbers of passes, threads and rows that the `PII_LOCAL_*` variables set."""

    sessions: int = 2
    """Forward passes in flight. They share one copy of the weights."""
    threads: int = 2
    """Threads that one pass may use while cores are free."""
    max_batch: int = 8
    """Rows packed into one pass."""
    call_passes: int | None = None
    """Passes of one call that may run at once; at most, and by default, `sessions`."""

    @property
    def passes_of_a_call(self) -> int:
        return min(self.call_passes or self.sessions, self.sessions)
