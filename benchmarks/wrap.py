"""What `wrap` costs a client besides filtering: starting it, and the forward proxy. Each beside no `wrap`."""

import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from yarl import URL

from agentctl.ledger.applied import Policy
from agentctl.ledger.schema.pii_filter import PiiFilter
from benchmarks.processes import start_wrap
from benchmarks.report import Row, chosen_parts, median_ms, show
from tests.support.blind_detector import BlindDetector
from tests.support.hosted import HostedStandIn
from tests.support.netns import loopback_only
from tests.support.places import AGENTCTL
from tests.support.replies import Reply
from tests.support.scratch import KEY, Scratch

CLIENTS = {
    "claude -p": "ANTHROPIC_API_KEY",
    "pi --offline -p": "ANTHROPIC_API_KEY",
    "gemini --skip-trust --model gemini-2.5-pro -p": "GEMINI_API_KEY",
    "opencode run --title t": "ANTHROPIC_API_KEY",
    "codex exec --skip-git-repo-check": "CODEX_API_KEY",
}
OFFLINE = {
    "ANTHROPIC_BASE_URL": "https://models.invalid/v1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
}


def _laptop(stack: ExitStack) -> tuple[Scratch, Path]:
    """With the rules, and a detector that takes no time."""
    stack.enter_context(loopback_only())
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
    detector, scratch = stack.enter_context(BlindDetector()), stack.enter_context(Scratch(folder))
    scratch.paths.etc.mkdir(parents=True)
    scratch.paths.applied_policy.write_text(
        Policy(pii_filter=PiiFilter(base_url=detector.url)).model_dump_json()
    )
    return scratch, folder


def clients() -> Iterator[Row]:
    with ExitStack() as stack:
        scratch, folder = _laptop(stack)
        provider = stack.enter_context(HostedStandIn(folder))
        provider.default = lambda seen: Reply("Hello")

        def timed(command: list[str], key: str) -> float:
            env = scratch.env | provider.env | OFFLINE | {key: KEY}
            options = {"env": env, "cwd": scratch.work, "input": b"", "capture_output": True, "check": True}
            return median_ms(lambda: subprocess.run([*command, "Hello"], **options), 3)

        for line, key in CLIENTS.items():
            direct, wrapped = timed(line.split(), key), timed([AGENTCTL, "wrap", "--", *line.split()], key)
            yield Row(f"one prompt in {line.split()[0]}, start to exit", wrapped, "ms", direct, "no `wrap`")


def _send_what_is_asked(server: socket.socket) -> None:
    block = bytes(1_000_000)
    while True:
        with server.accept()[0] as connection:
            for _ in range(int(connection.recv(99))):
                connection.sendall(block)


def _download(far: tuple[str, int], proxy: URL | None, megabytes: int) -> None:
    with socket.create_connection((proxy.host, proxy.port) if proxy else far) as connection:
        if proxy:
            connection.sendall(f"CONNECT {far[0]}:{far[1]} HTTP/1.1\r\n\r\n".encode())
            connection.recv(99)
        connection.sendall(b"%d" % megabytes)
        buffer = bytearray(1_000_000)
        assert sum(iter(lambda: connection.recv_into(buffer), 0)) == megabytes * len(buffer)


def proxy() -> Iterator[Row]:
    with ExitStack() as stack:
        scratch, _ = _laptop(stack)
        server = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=_send_what_is_asked, args=[server], daemon=True).start()
        env = start_wrap(scratch, "http://127.0.0.1:1").env
        for what, megabytes, repeats in (("a connection", 0, 200), ("100 MB", 100, 5), ("1,000 MB", 1000, 3)):
            ours, direct = (
                median_ms(partial(_download, server.getsockname(), way, megabytes), repeats)
                for way in (URL(env["HTTPS_PROXY"]), None)
            )
            yield Row(f"{what} through the forward proxy", ours, "ms", direct, "direct")
        ours, direct = (
            median_ms(partial(subprocess.run, ["claude", "--version"], env=each, capture_output=True), 9)
            for each in (env, scratch.env)
        )
        yield Row("`claude --version` from a script", ours, "ms", direct, "no `wrap`")


def run() -> Iterator[Row]:
    yield from proxy()
    yield from clients()


if __name__ == "__main__":
    show(row for part in chosen_parts([proxy, clients]) for row in part())
