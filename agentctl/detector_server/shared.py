"""One detector for each user, started by its first client and gone soon after its last.

Every client holds a shared lock on the lease file. The detector leaves only while it holds that lock
exclusively, so a client that has the lease and finds the socket open can rely on it.
"""

import asyncio
import fcntl
import os
import socket
import subprocess
import sys
import zlib
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from agentctl.base.files import locked
from agentctl.base.sockets import short_address
from agentctl.detect.kserve.client import KServeDetector, Unreachable
from agentctl.detect.models.pins import PRIVACY_FILTER
from agentctl.detect.spans import Overloaded, Span

_LINGER_SECONDS = 5
_INHERITED = ("PII_LOCAL_", "PYTHON", "LD_LIBRARY_PATH")
"""The detector outlives its first client, so it gets none of that client's keys."""


class SharedDetector:
    def __init__(self, home: Path, weights: Path, parameters: Mapping[str, int]) -> None:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._weights = weights
        self._socket = (
            home / f"{zlib.crc32(PRIVACY_FILTER.fingerprint.encode()):08x}.sock"
        )  # one for each release
        self._held = ExitStack()
        self._lease = self._held.enter_context(self._socket.with_suffix(".lease").open("ab"))
        self._address = self._held.enter_context(short_address(self._socket))
        url = f"http://localhost/v2/models/{PRIVACY_FILTER.name}/infer"
        self._client = KServeDetector(url, parameters=parameters, unix_socket=self._address)
        self._process: subprocess.Popen[bytes] | None = None

    async def start(self) -> None:
        """Calls wait in the socket's backlog while the model loads."""
        try:
            await asyncio.to_thread(self._start_unless_running)
        except OSError as error:
            raise Overloaded(f"the detector cannot be started: {error}") from None

    async def detect(self, text: str) -> list[Span]:
        try:
            return await self._client.detect(text)
        except Unreachable:
            await self.start()
            return await self._client.detect(text)

    async def aclose(self) -> None:
        await self._client.aclose()
        self._held.close()

    def _start_unless_running(self) -> None:
        fcntl.flock(self._lease, fcntl.LOCK_SH)
        with locked(self._socket.with_suffix(".lock")), socket.socket(socket.AF_UNIX) as channel:
            if channel.connect_ex(self._address) == 0:
                return
            self._socket.unlink(missing_ok=True)
            channel.bind(self._address)
            channel.listen(1024)
            self._spawn(channel)

    def _spawn(self, listening: socket.socket) -> None:
        env = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
        with self._socket.with_name("detector.log").open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, self._weights, self._socket],
                stdin=listening.fileno(),
                stdout=log,
                stderr=log,
                env=env,
                cwd="/",
                start_new_session=True,
            )


def _main(weights: Path, address: Path) -> None:
    from agentctl.detector_server.server import serve

    lease = address.with_suffix(".lease").open("rb")
    listening = socket.socket(fileno=sys.stdin.fileno())

    async def until_idle() -> None:
        idle = 0
        while idle < _LINGER_SECONDS:
            fcntl.flock(lease, fcntl.LOCK_UN)
            await asyncio.sleep(1)
            idle = idle + 1 if _try_exclusive(lease.fileno()) else 0
        await asyncio.to_thread(address.unlink, missing_ok=True)
        lease.close()

    serve(weights, listening, PRIVACY_FILTER.name, until=until_idle)


def _try_exclusive(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


if __name__ == "__main__":
    _main(*map(Path, sys.argv[1:]))
