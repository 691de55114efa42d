"""The `--local` model for `scan` and `wrap`: the host's service if it can be trusted, else the user's own."""

import asyncio
import os
from collections.abc import Mapping

from agentctl.base.errors import AgentctlError
from agentctl.base.kernel import listening_users
from agentctl.base.paths import Paths
from agentctl.detect.kserve.client import KServeDetector, Unreachable
from agentctl.detect.kserve.probe import probe
from agentctl.detect.models.pins import PRIVACY_FILTER
from agentctl.detect.spans import Detector, Overloaded, Span
from agentctl.detector_server.local_weights import weights_for_user
from agentctl.detector_server.settings import read_settings
from agentctl.detector_server.shared import SharedDetector
from agentctl.ledger.schema.choices import LOCAL_PORT
from agentctl.ledger.schema.pii_filter import PiiFilter

_START_SECONDS = 10
"""Under systemd a call waits for the service to start."""


async def local_detector(
    paths: Paths, pii_filter: PiiFilter, parameters: Mapping[str, int] | None = None
) -> Detector:
    """Where no weights are installed yet it fetches them, and raises `AgentctlError` if that fails."""
    url = PiiFilter(local=True, model=pii_filter.model).infer_url or ""
    detector = _LocalDetector(paths, url, parameters or {})
    answers = _port_is_trusted() and await asyncio.to_thread(probe, url, timeout=_START_SECONDS) is None
    if not answers:
        await detector.own_copy()
    return detector


class _LocalDetector:
    def __init__(self, paths: Paths, url: str, parameters: Mapping[str, int]) -> None:
        self._paths, self._parameters = paths, parameters
        self._service = KServeDetector(url, parameters=parameters)
        self._own: SharedDetector | None = None
        self._switching = asyncio.Lock()
        self.fingerprint = f"{PRIVACY_FILTER.fingerprint} {sorted(parameters.items())}"

    async def detect(self, text: str) -> list[Span]:
        # Asked each time: once a service has stopped, any user may take its port.
        if not self._own and _port_is_trusted():
            try:
                return await self._service.detect(text)
            except Unreachable:
                pass
        try:
            own = await self.own_copy()
        except (AgentctlError, OSError) as error:
            raise Overloaded(str(error)) from None
        return await own.detect(text)

    async def own_copy(self) -> SharedDetector:
        async with self._switching:
            if not self._own:
                read_settings(os.environ)  # a wrong variable is reported here, where the user sees it
                weights = await asyncio.to_thread(weights_for_user, self._paths)
                self._own = SharedDetector(self._paths.user_records / "detector", weights, self._parameters)
                await self._own.start()
            return self._own

    async def aclose(self) -> None:
        await self._service.aclose()
        if self._own:
            await self._own.aclose()


def _port_is_trusted() -> bool:
    owners = set(listening_users(LOCAL_PORT))
    return bool(owners) and owners <= {0, os.geteuid()}
