"""Whom the guards ask and tell under `wrap`."""

import sys
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import Protocol

from agentctl.base.terminal import escape_controls


class Dialogs(Protocol):
    """A client's own interface, where it lets us draw."""

    @property
    def attended(self) -> bool: ...

    async def select(self, title: str, options: Sequence[str]) -> str | None: ...

    def warn(self, text: str) -> None: ...


class Person:
    """The person who ran `wrap`."""

    def __init__(self, interactive: bool) -> None:
        """`interactive`: the client draws on the terminal, and a line on stderr would garble it."""
        self.interactive = interactive
        self.dialogs: Mapping[str, Dialogs] = {}
        """By session."""
        self._held: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=20))

    async def ask(self, session: str, text: str, options: Sequence[str]) -> str | None:
        screen = self.dialogs.get(session)
        if not (screen and screen.attended):
            return None
        return await screen.select(f"⚠ {text}", options) or options[0]

    def tell(self, session: str, text: str) -> None:
        screen = self.dialogs.get(session)
        if screen and screen.attended:
            screen.warn(text)
        elif self.interactive:
            self._held[session].append(text)
        else:
            print("agentctl:", *map(escape_controls, text.split("\n")), file=sys.stderr)

    def hand_back(self) -> None:
        """The client has left the terminal: print the notices that it never showed."""
        self.interactive, self.dialogs = False, {}
        for session in list(self._held):
            for text in self._held.pop(session):
                self.tell(session, text)

    def held(self, session: str) -> list[str]:
        """Notices for the client to show, when it next calls."""
        return [escape_controls(text) for text in self._held.pop(session, ())]
