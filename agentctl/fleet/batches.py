"""Which hosts are meant, and how many are worked on at a time."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from fnmatch import fnmatchcase

from agentctl.base.errors import AgentctlError, UsageError
from agentctl.fleet.task import HostResult
from agentctl.ledger.schema.ledger import Ledger

AT_ONCE = 32


def select(ledger: Ledger, limit: Sequence[str]) -> list[str]:
    """The hosts that `--limit` names, in the ledger's order; with no limit, all."""
    patterns = [pattern.strip() for option in limit for pattern in option.split(",")]
    for pattern in patterns:
        if not any(fnmatchcase(host, pattern) for host in ledger.hosts):
            raise UsageError(
                f"no host of the ledger matches {pattern!r}", next_step="see `agentctl host list`"
            )
    if not ledger.hosts:
        raise AgentctlError("the ledger has no host", next_step="add one with `agentctl host add`")
    return [host for host in ledger.hosts if any(fnmatchcase(host, p) for p in patterns or ["*"])]


def in_batches(hosts: list[str], size: int | None, work: Callable[[str], HostResult]) -> Iterator[HostResult]:
    """Each host's result as it ends. After a batch with a failure, the rest are skipped."""
    size, failed = size or len(hosts) or 1, False
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        for start in range(0, len(hosts), size):
            batch = hosts[start : start + size]
            if failed:
                yield from (HostResult(host=host, skipped=True) for host in batch)
                continue
            for future in as_completed([pool.submit(work, host) for host in batch]):
                failed = failed or bool(future.result().error)
                yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)  # After Ctrl-C, no further host is begun.
