"""A call's life: refused for its size, refused by a full queue, or run until its deadline."""

import asyncio
from collections.abc import Callable

from agentctl.detect.decoder.inference import MAX_TOKENS, Inference
from agentctl.detect.kserve.client import QUEUE_FULL
from agentctl.detect.models.runner import Runner
from agentctl.detect.spans import Overloaded, Span
from agentctl.detector_server.metrics import DetectorMetrics
from agentctl.detector_server.protocol import InferCall
from agentctl.detector_server.settings import ServerSettings

_QUIET_SECONDS = 3


class Engine:
    """Admits calls to one runner, and counts them."""

    def __init__(
        self, runner: Runner, settings: ServerSettings, tidy: Callable[[], None] = lambda: None
    ) -> None:
        """`tidy` is called when no call has ended for a few seconds."""
        self._runner, self._settings, self._tidy = runner, settings, tidy
        self._admitted = 0
        self._tidying: asyncio.TimerHandle | None = None
        self.metrics = DetectorMetrics(settings.max_queue, lambda: self._admitted)

    async def detect(self, call: InferCall) -> list[list[Span]]:
        """Size is judged first, so that the same text gets the same refusal whatever the load."""
        inference = await asyncio.to_thread(self._within_limits, call)
        if self._admitted >= self._settings.max_queue:
            raise Overloaded(QUEUE_FULL)
        self._admitted += 1
        try:
            async with asyncio.timeout(self._settings.deadline_s):
                found = await inference.spans(call.cache_scope)
        except TimeoutError:
            raise Overloaded("deadline exceeded") from None
        finally:
            self._admitted -= 1
            self._tidy_when_quiet()
        self.metrics.checked(inference.size, found)
        return found

    def _within_limits(self, call: InferCall) -> Inference:
        if not call.long_texts:
            self._runner.tokenize(call.texts, MAX_TOKENS)
        return Inference(self._runner, call.texts, call.recall)

    def _tidy_when_quiet(self) -> None:
        if self._tidying:
            self._tidying.cancel()
        self._tidying = asyncio.get_running_loop().call_later(_QUIET_SECONDS, self._tidy)
