"""What happens in an agent, told to whoever listens on its control socket, and questions put to them.

Every event has `type` and `session`. The types and their further fields:

    user         text, background      a turn begins
    text         text                  more of the reply
    message_end  text                  one assistant message, whole
    tool_call    id, name, input
    tool_result  id, text, is_error
    notice       text                  from a guard or a command, and not from the model
    progress     state                 start, done or withheld; never in a background turn
    question     id, title, options
    answered     id, answer            null if nobody replied in time
    turn_end     reply, error
"""

import asyncio
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

Event = dict[str, Any]

ANSWER_SECONDS = 120
BACKLOG = 100_000
"""A listener that falls this many events behind is dropped."""


@dataclass(eq=False)
class Listener:
    answers: bool
    """A person is there, who can be asked."""
    queue: asyncio.Queue[Event | None] = field(default_factory=asyncio.Queue)
    """None ends the stream."""


class Events:
    def __init__(self) -> None:
        self._listeners: set[Listener] = set()
        self._open: dict[str, tuple[Event, asyncio.Future[str | None]]] = {}

    def publish(self, event: Event) -> None:
        for listener in list(self._listeners):
            if listener.queue.qsize() < BACKLOG:
                listener.queue.put_nowait(event)
            else:
                listener.queue.put_nowait(None)
                self._leave(listener)

    @contextmanager
    def listen(self, *, answers: bool = False) -> Iterator[Listener]:
        listener = Listener(answers)
        for question, _ in self._open.values():
            listener.queue.put_nowait(question)
        self._listeners.add(listener)
        try:
            yield listener
        finally:
            self._leave(listener)

    def _leave(self, listener: Listener) -> None:
        self._listeners.discard(listener)
        if not self.attended:
            for name in list(self._open):
                self.answer(name, None)

    @property
    def attended(self) -> bool:
        return any(listener.answers for listener in self._listeners)

    async def ask(self, session: str, title: str, options: Sequence[str]) -> str | None:
        """The option that was chosen. None when nobody is watching, or nobody replies in time."""
        if not self.attended:
            return None
        name, answer = secrets.token_hex(8), None
        question = {
            "type": "question",
            "session": session,
            "id": name,
            "title": title,
            "options": list(options),
        }
        reply: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._open[name] = question, reply
        self.publish(question)
        try:
            await asyncio.wait([reply], timeout=ANSWER_SECONDS)
            answer = reply.result() if reply.done() else None
            return answer
        finally:
            self._open.pop(name, None)
            self.publish({"type": "answered", "session": session, "id": name, "answer": answer})

    def answer(self, name: str, answer: str | None) -> bool:
        """False if that question is not open, or has no such option."""
        if name not in self._open or answer not in (None, *self._open[name][0]["options"]):
            return False
        self._open.pop(name)[1].set_result(answer)
        return True


@dataclass
class Watchers:
    """The guards' audience in an agent: whoever watches its control socket."""

    events: Events
    emit: Callable[[str, Event], None]

    async def ask(self, session: str, text: str, options: Sequence[str]) -> str | None:
        return await self.events.ask(session, text, options)

    def tell(self, session: str, text: str) -> None:
        self.emit(session, {"type": "notice", "text": text})
