"""Calls the image service: the host's where it has one, and otherwise the user's own."""

import asyncio
import io
from pathlib import Path

import aiohttp
import msgspec

from agentctl.base.user_service import UserService
from agentctl.images import extra
from agentctl.images.protocol import (
    MAX_BYTES,
    SECONDS,
    ImageReply,
    Painting,
    PictureReading,
    Source,
    Unreadable,
)

_WAIT_SECONDS = 4 * SECONDS
"""Other callers' pictures may come first."""


class ImageService:
    """It starts nothing until the first picture comes."""

    def __init__(self, host_socket: Path, records: Path) -> None:
        self._host_socket = host_socket
        self._own_socket = records / "images/service.sock"
        self._own: UserService | None = None
        self._slots = asyncio.Semaphore(2)

    async def read(self, source: Source) -> PictureReading:
        if len(source.data) > MAX_BYTES:
            raise Unreadable(f"is larger than {MAX_BYTES >> 20} MiB")
        reading = (await self._call("read", source)).reading
        assert reading
        return reading

    async def paint(self, job: Painting) -> bytes:
        return (await self._call("paint", job)).picture

    def close(self) -> None:
        if self._own:
            self._own.close()

    async def _call(self, route: str, job: Source | Painting) -> ImageReply:
        try:
            async with self._slots, asyncio.timeout(_WAIT_SECONDS):
                try:
                    answer = await self._post(route, job)
                except aiohttp.ClientConnectionError:  # it ended before this picture's turn
                    answer = await self._post(route, job)
        except TimeoutError:
            raise Unreadable("could not be read, because the image service is overloaded") from None
        except (aiohttp.ClientError, OSError, msgspec.DecodeError):
            raise Unreadable("could not be read, because the image service does not answer") from None
        if answer.fault:
            raise Unreadable(answer.fault)
        return answer

    async def _post(self, route: str, job: Source | Painting) -> ImageReply:
        connector, timeout = aiohttp.UnixConnector(await self._address()), aiohttp.ClientTimeout(total=None)
        body = aiohttp.BytesIOPayload(io.BytesIO(msgspec.msgpack.encode(job)))
        async with (
            aiohttp.ClientSession(connector=connector, timeout=timeout, raise_for_status=True) as http,
            http.post(f"http://localhost/{route}", data=body) as reply,
        ):
            try:
                return msgspec.msgpack.decode(await reply.read(), type=ImageReply)
            except aiohttp.ClientError:
                raise Unreadable(f"took more than {SECONDS} seconds or too much memory to read") from None

    async def _address(self) -> str:
        if self._host_socket.exists():  # only root can make a file there
            return str(self._host_socket)
        if not extra.is_installed():
            raise Unreadable(
                f"could not be read, because the extra `agentctl[{extra.EXTRA}]` is not installed"
            )
        path = self._own_socket
        self._own = self._own or UserService(
            path, "agentctl.images.server", ["--socket", path], "service.log"
        )
        await self._own.start()
        return self._own.address
