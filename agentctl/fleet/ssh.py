"""One host as pyinfra reaches it, with failures as agentctl's own errors."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from pyinfra.api import Config, Host, Inventory, QuoteString, State, StringCommand
from pyinfra.api.exceptions import ConnectError

from agentctl.base.errors import AgentctlError
from agentctl.fleet.openssh import OpenSshConnector, Sink


@cache
def _state() -> State:
    """Hosts join it one by one, as they are reached. pyinfra needs it to have a first."""
    return State(Inventory((["@local"], {})), Config())


def _command(words: Sequence[str]) -> StringCommand:
    return StringCommand(*map(QuoteString, words))


def failure(what: str, said: str) -> AgentctlError:
    cause = "\n".join(said.strip().splitlines()[-10:]) or "it gave no reason"
    fix = "log in as root, or as a user with sudo and no password" if "sudo" in cause else ""
    return AgentctlError(f"cannot {what}", cause=cause, next_step=fix)


class Connection:
    """An open SSH connection, on which commands run as root."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def run(self, what: str, words: Sequence[str], stdin: str = "") -> str:
        """The last line of a command that must succeed. Those before it may be a login script's."""
        succeeded, output = self._host.run_shell_command(_command(words), _stdin=stdin)
        if not succeeded:
            raise failure(what, output.stderr)
        return output.stdout.strip().rpartition("\n")[2]

    def upload(self, file: Path, there: Path) -> None:
        self._host.put_file(str(file), str(there))

    def stream(self, words: Sequence[str], stdin: Iterable[bytes], stdout: Sink, stderr: Sink) -> int:
        assert isinstance(self._host.connector, OpenSshConnector)
        return self._host.connector.stream(_command(words), stdin, stdout, stderr)


@contextmanager
def connect(destination: str) -> Iterator[Connection]:
    host = Host(destination, _state().inventory, [], connector_cls=OpenSshConnector)
    host.init(_state())
    try:
        host.connect(show_errors=False, raise_exceptions=True)
    except ConnectError as error:
        cause, fix = error.args
        raise AgentctlError(f"cannot reach {destination} over SSH", cause=cause, next_step=fix) from None
    try:
        yield Connection(host)
    finally:
        host.disconnect()
