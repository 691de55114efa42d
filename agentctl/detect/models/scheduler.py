"""Decides which rows go through the network next, and on which threads."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from agentctl.base.kernel import usable_cores
from agentctl.detect.models.network import Floats, Ints, Network
from agentctl.detect.models.tuning import Tuning

_SHORT = 256
"""A call of at most this many tokens need not wait for a long pass to end: one more pass is kept for it."""
_TOKENS_PER_SECOND = 2000


class Row(NamedTuple):
    """Tokens that the network reads together."""

    ids: Ints
    floor: float
    """See `Network.forward`."""
    deliver: Callable[[Floats], None]
    """Receives the row's logits, on a worker thread."""


@dataclass(eq=False)
class _Call:
    rows: deque[Row]
    short: bool
    due: float
    """When it would end on an idle machine. The earliest goes first: quick for short calls, and fair."""
    done: asyncio.Future[None] = field(default_factory=asyncio.Future)
    running: int = 0


class Scheduler:
    """Packs callers' rows into passes of one network.

    Its state belongs to the event loop; only `_forward` and `_spread` run on other threads.
    """

    def __init__(self, network: Network, tuning: Tuning) -> None:
        self._network, self._tuning = network, tuning
        self._cores = min(usable_cores(), tuning.sessions * tuning.threads)
        self._passes = ThreadPoolExecutor(tuning.sessions + 1, "pass")
        self._helpers = ThreadPoolExecutor(self._cores, "helper")
        self._calls: list[_Call] = []
        self._running = 0

    async def run(self, rows: Sequence[Row]) -> None:
        """Cancelling it drops the rows that have not started."""
        if not rows:
            return
        tokens = sum(len(row.ids) for row in rows)
        call = _Call(deque(rows), tokens <= _SHORT, time.monotonic() + tokens / _TOKENS_PER_SECOND)
        self._calls.append(call)
        try:
            self._dispatch()
            await call.done
        finally:
            self._calls.remove(call)

    def close(self) -> None:
        self._passes.shutdown(wait=False)

    def _dispatch(self) -> None:
        while self._running <= self._tuning.sessions and (calls := self._ready()):
            rows, calls = self._pack(calls)
            self._count(calls, +1)
            work = asyncio.get_running_loop().run_in_executor(self._passes, self._forward, rows)
            work.add_done_callback(partial(self._finish, calls))

    def _ready(self) -> list[_Call]:
        """The calls that may share the next pass, most urgent first."""
        full = self._running == self._tuning.sessions
        waiting = (
            c
            for c in self._calls
            if c.rows and c.running < self._tuning.passes_of_a_call and not c.done.done()
        )
        calls = sorted((call for call in waiting if call.short or not full), key=lambda call: call.due)
        return [call for call in calls if call.short] if calls and calls[0].short else calls[:1]

    def _pack(self, calls: list[_Call]) -> tuple[list[Row], list[_Call]]:
        taken: list[tuple[Row, _Call]] = []
        room = self._network.window
        for call in calls:
            while call.rows and len(taken) < self._tuning.max_batch and len(call.rows[0].ids) <= room:
                room -= len(call.rows[0].ids)
                taken.append((call.rows.popleft(), call))
        return [row for row, _ in taken], list({call for _, call in taken})

    def _count(self, calls: list[_Call], change: int) -> None:
        self._running += change
        for call in calls:
            call.running += change

    def _finish(self, calls: list[_Call], work: asyncio.Future[None]) -> None:
        self._count(calls, -1)
        error = work.exception()
        for call in calls:
            if call.done.done():
                continue
            if error:
                call.done.set_exception(error)
            elif not call.rows and not call.running:
                call.done.set_result(None)
        self._dispatch()

    def _forward(self, rows: list[Row]) -> None:
        logits = self._network.forward([row.ids for row in rows], self._spread, [row.floor for row in rows])
        edges = np.cumsum([len(row.ids) for row in rows[:-1]], dtype=int)
        for row, part in zip(rows, np.split(logits, edges), strict=True):
            row.deliver(part)

    def _spread(self, jobs: Sequence[Callable[[], None]]) -> None:
        queue = deque(jobs)

        def work() -> None:
            while job := _take(queue):
                job()

        threads = min(self._tuning.threads, self._cores // self._running)
        helpers = [self._helpers.submit(work) for _ in range(threads - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def _take(queue: deque[Callable[[], None]]) -> Callable[[], None] | None:
    with suppress(IndexError):
        return queue.popleft()
    return None
