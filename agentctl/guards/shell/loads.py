"""What a line hands to the routes that lead off it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from agentctl.guards import code, stores
from agentctl.guards.addresses import URL
from agentctl.guards.routes import Load, Reach, Route
from agentctl.guards.shell import programs
from agentctl.guards.shell.destinations import arguments_of, name_of
from agentctl.guards.shell.options import Argument
from agentctl.guards.shell.syntax import Command
from agentctl.guards.shell.trace import Step

_VARIABLE = re.compile(r"\$\{?(\w+)")
_AROUND_PATH = re.compile(r"[@<=;]|^(?i:file|open):(?://)?")
_SEARCHERS = ("grep", "egrep", "rg", "ag", "sed", "jq", "yq")
"""Their first operand is a pattern, not a file."""


def load_of(steps: Sequence[Step], routes: Collection[Route]) -> Load:
    """The load of `routes`, which are some of those in `steps`."""
    senders = [step for step in steps if any(route in routes for route in step.routes)]
    fed = any(step.command.fed for step in senders)
    reach = Reach.LINE if fed else max(route.reach for route in routes)
    load = Load()
    for step in steps:
        own = max((route.reach for route in step.routes if route in routes), default=None)
        if own is not None or (reach is Reach.LINE and step.command.program not in ("cd", "pushd", "#")):
            load.add(_given(step))
        if own is not None or reach > Reach.FETCH:
            load.paths += _files_read(step)
        if (own is Reach.LINE and step.command.program != "git") or (fed and step.command.captured):
            load.uploads += _files_read(step)
    return load


def text_of(command: Command) -> str:
    return " ".join([*command.words, *command.reads, *command.writes, command.stdin])


def _given(step: Step) -> Load:
    command = step.command
    kept = Counter(value for option, value in arguments_of(command) if option in _private(command))
    given = Counter(command.words)
    sent = [word for word in command.words if given[word] > kept[word]]
    sockets = [target for target in (*command.reads, *command.writes) if target.startswith("/dev/")]
    text = " ".join([*sent, *sockets, command.stdin])
    load = Load(texts=[text], variables=_VARIABLE.findall(text))
    if step.code:
        load.texts.append(step.code)
        load.variables += code.variables(step.code)
        load.dumps += ["the environment"] * code.reads_environment(step.code)
    if command.words and (command.captured or command.writes):
        load.dumps += filter(None, [stores.printed_credentials(command.words)])
    return load


def _private(command: Command) -> frozenset[str]:
    client = programs.CLIENTS.get(name_of(command))
    return client.private if client else programs.PRIVATE


def _files_read(step: Step) -> list[str]:
    command = step.command
    # ssh-keygen prints only public keys. The others may print a name for the next command to read.
    if command.program == "ssh-keygen" or (command.program in programs.NAMING and not command.captured):
        return list(command.reads)
    values = [
        value for option, value in _file_arguments(command) if value and option not in _private(command)
    ]
    values += command.stdin.split() if command.program.endswith("ftp") else ()
    inner = (part for value in values if not URL.match(value) for part in _AROUND_PATH.split(value) if part)
    return [*command.reads, *inner, *code.paths(step.code)]


def _file_arguments(command: Command) -> list[Argument]:
    arguments = arguments_of(command)
    if command.program in ("cp", "mv", "scp", "rsync", "tee"):
        return arguments[:-1]
    if command.program in _SEARCHERS and (pattern := next((a for a in arguments if not a.option), None)):
        arguments.remove(pattern)
    return arguments
