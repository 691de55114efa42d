"""A pyinfra connector on the system's `ssh`, so that all of the operator's SSH config applies."""

import os
import re
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory
from typing import IO, Any

from pyinfra.api import QuoteString, StringCommand
from pyinfra.api.exceptions import ConnectError
from pyinfra.api.util import get_file_io
from pyinfra.connectors.base import BaseConnector
from pyinfra.connectors.util import CommandOutput, OutputLine

from agentctl.base.errors import AgentctlError
from agentctl.ledger.schema.hosts import address

BLOCK = 1 << 18
AS_ROOT = 'if [ "$(id -u)" = 0 ]; then exec "$@"; else exec sudo -n -- "$@"; fi'
SSH_FAILED = 255

# ssh takes the first value of each setting. Unlike options, a file also reaches jump hosts.
CONFIG = """\
StrictHostKeyChecking yes
BatchMode yes
LogLevel ERROR
RequestTTY no
RemoteCommand none
ClearAllForwardings yes
{own}
Host *
ConnectTimeout 15
ServerAliveInterval 5
ServerAliveCountMax 9
ControlMaster auto
ControlPath {folder}/%C
"""

Sink = Callable[[bytes], object]


def _own_config() -> str:
    if not (named := os.environ.get("AGENTCTL_SSH_CONFIG")):
        return f'Include "{Path.home()}/.ssh/config" /etc/ssh/ssh_config'
    if not Path(named).is_file():
        raise AgentctlError(f"AGENTCTL_SSH_CONFIG names {named}, which is no file")
    return Path(named).read_text()


def _refusal(said: str, destination: str) -> ConnectError:
    """Its arguments are the cause and the fix."""
    if "HOST IDENTIFICATION HAS CHANGED" in said:
        return ConnectError(
            "its host key is not the one in known_hosts", "find out why before you replace it"
        )
    if unknown := re.search(r"host key is known for (\S+)", said):
        return ConnectError(f"No host key for {unknown[1]}", f"check and accept it: `ssh {destination}`")
    cause = "; ".join(said.splitlines()[-3:]) or "no SSH server answered"
    return ConnectError(cause, f"check that `ssh {destination}` works")


def _feed(pipe: IO[bytes], blocks: Iterable[bytes]) -> None:
    with suppress(OSError), pipe:  # The command has ended, and its exit code says why.
        pipe.writelines(blocks)


def _drain(pipe: IO[bytes], sink: Sink) -> None:
    with pipe:
        while block := os.read(pipe.fileno(), BLOCK):
            sink(block)


class OpenSshConnector(BaseConnector):
    """Runs commands as root, on one connection that they share. The host's name is its SSH destination."""

    handles_execution = True

    @staticmethod
    def make_names_data(name: str) -> Iterator[tuple[str, dict[str, str], list[str]]]:
        yield name, {}, []

    def _start(self, command: str, stderr: int | IO[bytes] = PIPE) -> "subprocess.Popen[bytes]":
        user, host, port = address(self.host.name)
        options = ["-F", str(self._config), *["-l", str(user)] * bool(user), *["-p", str(port)] * bool(port)]
        try:
            # In a session of its own, Ctrl-C does not cut off a host that is halfway through.
            return subprocess.Popen(
                ["ssh", *options, "--", host, command],
                stdin=PIPE,
                stdout=PIPE,
                stderr=stderr,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise ConnectError("ssh is not installed", "install OpenSSH's client") from None

    def connect(self) -> None:
        with ExitStack() as stack:
            # A socket's path must be short, which TMPDIR may not be.
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="agentctl-ssh-", dir="/tmp")))
            self._config, log = folder / "config", stack.enter_context((folder / "log").open("w+b"))
            self._config.write_text(CONFIG.format(own=_own_config(), folder=folder))
            # It holds the connection until its stdin closes, so it cannot outlive this process.
            self._master = stack.enter_context(self._start("echo; exec cat", log))
            stack.callback(self._master.terminate)
            if not (self._master.stdout and self._master.stdout.readline()):
                self._master.wait()
                raise _refusal((folder / "log").read_text(errors="replace").strip(), self.host.name)
            self._open = stack.pop_all()

    def disconnect(self) -> None:
        self._open.close()

    def stream(self, command: StringCommand, stdin: Iterable[bytes], stdout: Sink, stderr: Sink) -> int:
        """Run a command, passing its output on as it comes. Returns its exit code."""
        as_root = StringCommand("sh", "-c", QuoteString(AS_ROOT), "sh", command)
        process = self._start(as_root.get_raw_value())
        assert process.stdout
        errors = threading.Thread(target=_drain, args=(process.stderr, stderr), daemon=True)
        try:
            threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
            errors.start()
            _drain(process.stdout, stdout)
            errors.join()
            code = process.wait()
        finally:
            process.kill()
        if code == SSH_FAILED:
            with suppress(subprocess.TimeoutExpired):  # or else that was the command's own code
                self._master.wait(1)
                raise AgentctlError(
                    "the SSH connection was lost", next_step="once the host is back, run this again"
                )
        return code

    def run_shell_command(
        self, command: StringCommand, print_output: bool = False, print_input: bool = False, **arguments: Any
    ) -> tuple[bool, CommandOutput]:
        said = {"stdout": bytearray(), "stderr": bytearray()}
        stdin = [arguments.get("_stdin", "").encode()]
        code = self.stream(command, stdin, said["stdout"].extend, said["stderr"].extend)
        lines = [
            OutputLine(name, line)
            for name in said
            for line in said[name].decode(errors="replace").splitlines()
        ]
        return code == 0, CommandOutput(lines)

    def _copy(self, script: str, remote: str, stdin: Iterable[bytes], stdout: Sink) -> bool:
        said = bytearray()
        if self.stream(
            StringCommand("sh", "-c", *map(QuoteString, (script, remote))), stdin, stdout, said.extend
        ):
            raise OSError(f"cannot copy {remote}: {said.decode(errors='replace').strip()}")
        return True

    def put_file(self, filename_or_io: Any, remote_filename: str, *_: Any, **__: Any) -> bool:
        with get_file_io(filename_or_io) as file:
            return self._copy('cat >"$0"', remote_filename, iter(partial(file.read, BLOCK), b""), len)

    def get_file(self, remote_filename: str, filename_or_io: Any, *_: Any, **__: Any) -> bool:
        with get_file_io(filename_or_io, "wb") as file:
            return self._copy('cat "$0"', remote_filename, (), file.write)
