"""What a line hands to the routes that lead off it."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence

from agentctl.guards.exfiltration import code, credential_stores
from agentctl.guards.exfiltration.addresses import URL
from agentctl.guards.exfiltration.routes import EgressRoute, Payload, Reach
from agentctl.guards.exfiltration.shell import programs
from agentctl.guards.exfiltration.shell.destinations import arguments_of, name_of, only_names
from agentctl.guards.exfiltration.shell.options import Argument, split
from agentctl.guards.exfiltration.shell.syntax import Command
from agentctl.guards.exfiltration.shell.trace import TracedCommand
from agentctl.guards.exfiltration.shell.words import OPAQUE, VARIABLE

_AROUND_PATH = re.compile(r"[@<=;]|^(?i:file|open|localhost):(?://)?")
_ELSEWHERE = re.compile(r"(?!localhost:)[\w@.-]+:")
_SEARCHERS = ("grep", "egrep", "rg", "ag", "sed", "jq", "yq")
"""Their first operand is a pattern, not a file."""
_TERMINAL = ("/dev/null", "1", "2")
_LITERAL = programs.LOCAL | {"git", "gh"}
"""They take `$NAME` as text, where a shell, ssh or envsubst would expand it."""
_MAX_FOLDER = 4096


def load_of(steps: Sequence[TracedCommand], routes: Collection[EgressRoute]) -> Payload:
    """The load of `routes`, which are some of those in `steps`."""
    senders = [step for step in steps if any(route in routes for route in step.routes)]
    fed = any(step.command.fed for step in senders)
    reach = Reach.LINE if fed else max(route.reach for route in routes)
    relayed = any(_relays(step.command) for step in steps)
    load, folder = Payload(), ""
    for step in steps:
        command = step.command
        if not fed and _configures_client(command):
            continue
        if command.program in ("cd", "pushd") and command.args:
            folder = posixpath.join(folder, command.args[-1])[:_MAX_FOLDER]
        own = max((route.reach for route in step.routes if route in routes), default=None)
        # A client such as kubectl or scp does not send on what it has fetched itself.
        onward = any(sender is not step or not route.via for sender in senders for route in sender.routes)
        files = _files_read(step, relayed=relayed, onward=onward)
        if own is not None or (reach is Reach.LINE and command.program not in ("cd", "pushd", "#")):
            load.add(_given(step))
            load.dumps += _printed(command) if relayed and onward else ()
        if own is not None or reach > Reach.FETCH:
            load.paths += files
        if (own is Reach.LINE and command.program != "git") or (fed and command.captured):
            # A `cd` may have failed, or have ended with its subshell.
            load.uploads += [*files, *(posixpath.join(folder, file) for file in files if folder)]
    if all(step.command.program in _LITERAL for step in steps):
        expanded = {name for step in steps for name in step.command.expanded}
        load.variables = [name for name in load.variables if name in expanded]
    return load


def _relays(command: Command) -> bool:
    """Whether it may keep output or pass it on. Where no command does, output only reaches the terminal."""
    piped_on = command.piped and command.program not in programs.VIEWERS
    return piped_on or OPAQUE in text_of(command) or any(path not in _TERMINAL for path in command.writes)


def _configures_client(command: Command) -> bool:
    names = {word.partition("=")[0] for word in command.args}
    return command.program in ("export", "env") and bool(names) and names <= programs.CLIENT_SETTINGS


def _printed(command: Command) -> list[str]:
    if not (command.words and (command.captured or command.writes)):
        return []
    return list(filter(None, [credential_stores.printed_credentials(command.words)]))


def text_of(command: Command) -> str:
    return " ".join([*command.words, *command.reads, *command.writes, command.stdin])


def _given(step: TracedCommand) -> Payload:
    command = step.command
    kept = Counter(value for option, value in arguments_of(command) if option in _private(command))
    given = Counter(command.words)
    sent = [word for word in command.words if given[word] > kept[word]]
    sockets = [target for target in (*command.reads, *command.writes) if target.startswith("/dev/")]
    text = " ".join([*sent, *sockets, command.stdin])
    load = Payload(texts=[text], variables=VARIABLE.findall(text))
    if step.code:
        load.texts.append(step.code)
        load.variables += code.variables(step.code)
        load.dumps += ["the environment"] * code.reads_environment(step.code)
    return load


def _private(command: Command) -> frozenset[str]:
    if command.program == "gh":
        return frozenset()  # `gh secret set --env-file` uploads the file
    client = programs.CLIENTS.get(name_of(command))
    return client.private if client else programs.PRIVATE


def _files_read(step: TracedCommand, *, relayed: bool, onward: bool) -> list[str]:
    """`relayed`: the line passes output on. `onward`: another of its commands sends."""
    command = step.command
    # ssh-keygen prints only public keys. The others may print a name for the next command to read.
    if command.program == "ssh-keygen" or (only_names(command) and not (command.captured and relayed)):
        return list(command.reads)
    arguments = _file_arguments(command, onward=onward)
    values = [value for option, value in arguments if value and option not in _private(command)]
    values += command.stdin.split() if command.program.endswith("ftp") else ()
    inner = (part for value in values if not URL.match(value) for part in _AROUND_PATH.split(value) if part)
    return [*command.reads, *inner, *code.paths(step.code)]


def _file_arguments(command: Command, *, onward: bool) -> list[Argument]:
    textual = programs.TEXTUAL.get(command.program, frozenset())
    arguments = split(command.args, programs.PRIVATE | textual) if textual else arguments_of(command)
    arguments = [argument for argument in arguments if argument.option not in textual]
    if command.program in ("cp", "mv", "scp", "rsync", "tee") or "cp" in command.args[:2]:
        return arguments[:-1] if onward else _copied(arguments)
    if command.program in _SEARCHERS and (pattern := next((a for a in arguments if not a.option), None)):
        arguments.remove(pattern)
    return arguments


def _copied(arguments: list[Argument]) -> list[Argument]:
    """The sources of a copy, less those that it only downloads."""
    fetches = arguments and not arguments[-1].option and re.fullmatch(r"[./~][\w./-]*", arguments[-1].value)
    return [source for source in arguments[:-1] if not (fetches and _ELSEWHERE.match(source.value))]
