"""`--local-js`: Rampart in the caller's own process."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from agentctl.base.errors import AgentctlError
from agentctl.detect.decoder.inference import Inference
from agentctl.detect.models.pins import RAMPART
from agentctl.detect.models.runner import Runner, load_network
from agentctl.detect.models.tuning import Tuning
from agentctl.detect.spans import Overloaded, Span


class RampartDetector:
    """The model of `--local-js`. It loads on first use, and without weights refuses every text at once."""

    def __init__(self, folder: Path, parameters: Mapping[str, int] | None = None) -> None:
        self._folder = folder
        self._recall = (parameters or {}).get("recall", 0)
        self._runner: Runner | None = None
        self._loading = asyncio.Lock()
        self.fingerprint = f"{RAMPART.fingerprint} {self._recall}"

    async def detect(self, text: str) -> list[Span]:
        inference = await asyncio.to_thread(Inference, await self._loaded(), [text], self._recall)
        return (await inference.spans())[0]

    async def aclose(self) -> None:
        if self._runner:
            self._runner.close()

    async def _loaded(self) -> Runner:
        async with self._loading:
            if self._runner is None:
                try:
                    network = await asyncio.to_thread(load_network, RAMPART, self._folder)
                except AgentctlError as error:
                    raise Overloaded(f"{error.message}: {error.cause}") from None
                self._runner = Runner(network, Tuning(sessions=2, threads=1))
            return self._runner
