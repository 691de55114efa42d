"""One turn with an agent, as `agent send` prints it."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from agentctl.base.errors import AgentctlError

Event = dict[str, Any]

_RESULT = ("session", "reply", "error", "cause", "withheld", "ms", "tokens")
_WITHHELD = {
    "overload": (
        "the filter's detector is unreachable or overloaded",
        "see `agentctl pii-filter status`, then send it again",
    ),
    "size": ("it is too large for the filter to check", "send it in smaller pieces"),
}


def print_turn(name: str, events: Iterable[Event], *, stream: bool, as_json: bool) -> None:
    """Raises unless the model got the message and finished its reply."""
    notices, spoke = [], False
    for event in events:
        if stream and as_json:
            print(json.dumps(event), flush=True)
        elif stream and event["type"] in ("text", "message_end"):
            print(event["text"] if event["type"] == "text" else "\n", end="", flush=True)
            spoke = True
        elif event["type"] == "notice":
            notices.append(event["text"])
        if event["type"] != "turn_end":
            continue
        if not as_json:
            _print_end(event, notices, spoke)
        elif not stream:
            result = {"agent": name, **{key: event.get(key) for key in _RESULT}, "notices": notices}
            print(json.dumps(result, indent=2))
        _raise_failure(name, event)
        return
    raise AgentctlError(
        f"agent {name} stopped during the turn", next_step=f"see `agentctl agent logs {name}`"
    )


def _print_end(end: Event, notices: list[str], spoke: bool) -> None:
    if notices and "\n".join(notices) != end["reply"]:  # a command's reply is its notices
        print(*notices, sep="\n", file=sys.stderr)
    if end["reply"] and not (spoke or end["error"]):
        print(end["reply"], flush=True)


def _raise_failure(name: str, end: Event) -> None:
    if end["error"]:
        raise AgentctlError(f"agent {name} could not finish the turn", cause=end["error"])
    if reason := end.get("withheld"):
        cause, step = _WITHHELD[reason]
        raise AgentctlError(
            "the message was withheld, and the model did not see it", cause=cause, next_step=step
        )
