"""Whom the guards ask and tell: a watcher of the control socket, or the person who ran `wrap`."""

import sys
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agentctl.base.terminal import escape_controls
from agentctl.bridge.events import Event, Events
from agentctl.runtimes.pi.screen import Screen


@dataclass
class Watchers:
    events: Events
    emit: Callable[[str, Event], None]

    async def ask(self, session: str, text: str, options: Sequence[str]) -> str | None:
        return await self.events.ask(session, text, options)

    def tell(self, session: str, text: str) -> None:
        self.emit(session, {"type": "notice", "text": text})


class Person:
    def __init__(self, interactive: bool) -> None:
        """`interactive`: the client draws on the terminal, and a line on stderr would garble it."""
        self.interactive = interactive
        self.screens: dict[str, Screen] = {}
        self._held: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=20))

    async def ask(self, session: str, text: str, options: Sequence[str]) -> str | None:
        screen = self.screens.get(session)
        if screen is None or screen.mode == "none":
            return None
        return await screen.select(f"⚠ {text}", options) or options[0]

    def tell(self, session: str, text: str) -> None:
        screen = self.screens.get(session)
        if screen and screen.mode != "none":
            screen.post("notify", text=text, level="warning")
        elif self.interactive:
            self._held[session].append(text)
        else:
            print("agentctl:", *map(escape_controls, text.split("\n")), file=sys.stderr)

    def held(self, session: str) -> list[str]:
        """Notices for the client to show, when it next calls."""
        return [escape_controls(text) for text in self._held.pop(session, ())]
