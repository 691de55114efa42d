"""What is wrong with a ledger: each fault with its line, its cause and a fix."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import NamedTuple

from agentctl.base.errors import AgentctlError

Key = tuple[str | int, ...]
"""The way from the top of the file to one value."""

MOST_CHOICES = 200
"""Above this a near miss is not looked for, since that would take faults times choices."""


class Fault(NamedTuple):
    """One thing that is wrong in a ledger."""

    key: Key
    cause: str
    fix: str
    line: int = 0

    def describe(self, file: str) -> str:
        steps = (str(step) if str(step).isprintable() else repr(step) for step in self.key)
        parts = (f"{file}:{self.line}" if self.line else "", ".".join(steps), self.cause)
        return f"{': '.join(filter(None, parts))}\n  fix: {self.fix}"


class LedgerError(AgentctlError):
    """All the faults of a ledger, in the order of their lines."""

    def __init__(self, faults: Iterable[Fault], heading: str = "", file: str = "agents.yaml") -> None:
        self.faults = sorted(dict.fromkeys(faults), key=lambda fault: fault.line)
        count = f"{len(self.faults)} fault{'s' * (len(self.faults) > 1)}"
        heading = heading or f"{file} has {count}; nothing has changed"
        super().__init__("\n".join([heading, *(fault.describe(file) for fault in self.faults)]))


def did_you_mean(word: str, choices: Collection[str], otherwise: str) -> str:
    near = get_close_matches(word.lower(), choices, n=1) if len(choices) <= MOST_CHOICES else []
    return f"did you mean `{near[0]}`? If not, {otherwise}" if near else otherwise
