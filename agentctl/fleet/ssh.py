"""One SSH connection, through pyinfra's client, on which commands run as root."""

import logging
import os
import shlex
import socket
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import paramiko
from pyinfra.connectors.sshuserclient import client as pyinfra_ssh

from agentctl.base.errors import AgentctlError
from agentctl.ledger.schema.hosts import address

CONNECT_SECONDS = 15
PING_SECONDS = 5
SILENT_SECONDS = 45
"""A host that answers no ping for this long is lost."""
BLOCK = 1 << 18

AS_ROOT = 'if [ "$(id -u)" = 0 ]; then exec "$@"; else exec sudo -n -- "$@"; fi'
BROKEN = (paramiko.SSHException, OSError, EOFError)

Sink = Callable[[bytes], object]


def _proxy_socket(command: str) -> socket.socket:
    ours, theirs = socket.socketpair()
    with theirs:
        pipe = theirs.fileno()
        process = subprocess.Popen(command, shell=True, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    threading.Thread(target=process.wait, daemon=True).start()
    return ours


class _Client(pyinfra_ssh.SSHClient):
    def connect(self, hostname: str, **options: Any) -> None:  # type: ignore[override]
        """The host's key must be known already, whatever the SSH config says."""
        # A None would override the config: for a jump host, its ProxyCommand.
        given = {key: value for key, value in options.items() if value is not None}
        super().connect(hostname, **given, _pyinfra_ssh_strict_host_key_checking="yes")  # type: ignore[no-untyped-call]


# pyinfra makes clients of its own for jump hosts, which would ask on stdin about an unknown key.
# paramiko's ProxyCommand uses no shell, and spins once the command has ended.
# Hosts are reached from threads, and pyinfra's lock is one for greenlets.
vars(pyinfra_ssh).update(SSHClient=_Client, ProxyCommand=_proxy_socket, HOST_KEYS_LOCK=threading.Lock())
for _library in ("paramiko", "pyinfra"):  # They log what we report ourselves.
    logging.getLogger(_library).addHandler(logging.NullHandler())


def _settings(destination: str) -> dict[str, Any]:
    user, host, port = address(destination)
    config = os.environ.get("AGENTCTL_SSH_CONFIG")
    if config and not Path(config).is_file():
        raise AgentctlError(f"AGENTCTL_SSH_CONFIG names {config}, which is no file")
    given = {"username": user, "port": port, "_pyinfra_ssh_config_file": config or None}
    waits = dict.fromkeys(("timeout", "banner_timeout", "auth_timeout"), CONNECT_SECONDS)
    return {"hostname": host, **waits, **given}


def _unreachable(destination: str, error: Exception) -> AgentctlError:
    cause, fix = str(error) or type(error).__name__, f"check that `ssh {destination}` works"
    if isinstance(error, paramiko.BadHostKeyException):
        cause, fix = "its host key is not the one in known_hosts", "find out why before you replace that key"
    elif "No host key" in cause:
        cause, fix = (
            cause.removeprefix("StrictPolicy: "),
            f"check its key, and accept it: `ssh {destination}`",
        )
    elif "protocol banner" in cause or "No existing session" in cause:
        cause = "no SSH server answered"
    return AgentctlError(f"cannot reach {destination} over SSH", cause=cause, next_step=fix)


def _lost() -> AgentctlError:
    return AgentctlError("the SSH connection was lost", next_step="once the host is back, run this again")


def _feed(channel: paramiko.Channel, blocks: Iterable[bytes]) -> None:
    with suppress(*BROKEN):  # The command has ended, and its exit code says why.
        for block in blocks:
            channel.sendall(block)
        channel.shutdown_write()


def _drain(receive: Callable[[int], bytes], sink: Sink) -> None:
    while block := receive(BLOCK):
        sink(block)


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


class Connection:
    def __init__(self, transport: paramiko.Transport) -> None:
        self._transport = transport

    def watch(self, done: threading.Event) -> None:
        """Hang up on a host that has gone silent. paramiko's own keep-alive expects no answer."""
        try:
            while not done.wait(PING_SECONDS):
                self._transport.open_session(timeout=SILENT_SECONDS).close()
        except paramiko.ChannelException:
            pass  # The host limits its sessions, so it cannot be asked.
        except BROKEN:
            self._transport.close()

    def _start(self, words: Sequence[str]) -> paramiko.Channel:
        try:
            channel = self._transport.open_session(timeout=SILENT_SECONDS)
            channel.exec_command(shlex.join(["sh", "-c", AS_ROOT, "sh", *words]))
        except BROKEN:
            raise _lost() from None
        return channel

    def stream(self, words: Sequence[str], stdin: Iterable[bytes], stdout: Sink, stderr: Sink) -> int:
        """Run a command, passing its output on as it comes. Returns its exit code."""
        channel = self._start(words)
        _in_background(_feed, channel, stdin)
        errors = _in_background(_drain, channel.recv_stderr, stderr)
        _drain(channel.recv, stdout)
        errors.join()
        code = channel.recv_exit_status()
        if code < 0 and not self._transport.is_active():
            raise _lost()
        with suppress(*BROKEN):
            channel.close()
        return code if code >= 0 else 255  # Ended by a signal, which ssh reports alike.

    def run(
        self, what: str, words: Sequence[str], stdin: Iterable[bytes] = (), stdout: Sink | None = None
    ) -> str:
        """The last line of a command that must succeed. Those before it may be a login script's."""
        out, err = bytearray(), bytearray()
        if code := self.stream(words, stdin, stdout or out.extend, err.extend):
            said = "\n".join(err.decode(errors="replace").strip().splitlines()[-10:])
            fix = "log in as root, or as a user with sudo and no password" if "sudo" in said else ""
            raise AgentctlError(f"cannot {what}", cause=said or f"it ended with code {code}", next_step=fix)
        return out.decode(errors="replace").strip().rpartition("\n")[2]


@contextmanager
def connect(destination: str) -> Iterator[Connection]:
    settings, done = _settings(destination), threading.Event()
    client: Any = _Client()
    with closing(client):
        try:
            client.connect(**settings)
        except (*BROKEN, ValueError) as error:
            raise _unreachable(destination, error) from None
        connection = Connection(client.get_transport())
        _in_background(connection.watch, done)
        try:
            yield connection
        finally:
            done.set()
