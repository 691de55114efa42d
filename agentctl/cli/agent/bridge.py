"""`agent run` and `agent send`: the bridge, and one turn with it."""

import os
import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from agentctl.base.errors import AgentctlError, UsageError
from agentctl.cli.context import Options, log_to_stderr, options

Name = Annotated[str, typer.Argument(metavar="NAME")]

STARTING_SECONDS = 10
"""How long `send` waits for an agent that is starting."""


def run(ctx: typer.Context, name: Name) -> None:
    """Run an agent's bridge in the foreground, as its unit does."""
    from agentctl.bridge import agent

    log_to_stderr()
    agent.run(options(ctx).paths, name)


def send(
    ctx: typer.Context,
    name: Name,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The message, or - to read it from stdin.")],
    session: Annotated[
        str, typer.Option(metavar="ID", help="The conversation to continue or begin.")
    ] = "main",
    stream: Annotated[bool, typer.Option("--stream", help="Print the reply as it comes.")] = False,
    background: Annotated[bool, typer.Option("--background", help="Show no progress for this turn.")] = False,
) -> None:
    """Take one turn with a running agent, and print its reply."""
    from agentctl.bridge import client
    from agentctl.redact.session_files import checked_session

    paths = options(ctx).paths
    checked_session(session)
    try:
        message = (sys.stdin.buffer.read() if text == "-" else text.encode()).decode("utf-8-sig")
    except UnicodeError:
        raise UsageError("the message is not UTF-8 text") from None
    if not (paths.agent_specs / name).exists():
        flags = ["--session", session, *["--stream"] * stream, *["--background"] * background]
        _send_elsewhere(options(ctx), name, flags, message)
    connection = client.connect(paths, name, STARTING_SECONDS)
    turn = {"session": session, "turn": os.urandom(8).hex()}
    try:
        events = client.call(connection, op="send", text=message, background=background, **turn)
        _print_turn(name, events, stream)
    except KeyboardInterrupt:
        list(client.call(client.connect(paths, name), op="abort", **turn))
        raise


def _send_elsewhere(given: Options, name: str, flags: list[str], message: str) -> None:
    from agentctl.fleet.forward import forward
    from agentctl.ledger.applied import load_agent

    # The message goes on stdin, since a command line is visible to every user of that host.
    status = forward(
        given.paths, given.host, name, ["agent", "send", *flags, name, "-"], stdin=message.encode()
    )
    if status is not None:
        raise typer.Exit(status)
    load_agent(given.paths, name)  # which says that it is not applied


def _print_turn(name: str, events: Iterable[dict[str, Any]], stream: bool) -> None:
    notices, spoke = [], False
    for event in events:
        if event["type"] == "notice":
            notices.append(event["text"])
        elif stream and event["type"] in ("text", "message_end"):
            print(event["text"] if event["type"] == "text" else "\n", end="", flush=True)
            spoke = True
        elif event["type"] == "turn_end":
            if notices and "\n".join(notices) != event["reply"]:  # a command's reply is its notices
                print(*notices, sep="\n", file=sys.stderr)
            if event["error"]:
                raise AgentctlError(f"agent {name} could not finish the turn", cause=event["error"])
            if event["reply"] and not spoke:
                print(event["reply"])
            return
    raise AgentctlError(
        f"agent {name} stopped during the turn", next_step=f"see `agentctl agent logs {name}`"
    )
