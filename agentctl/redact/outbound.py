"""One pass over a request's texts: check what is new, swap values for tokens, record what is sent."""

import asyncio
import hashlib
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agentctl.detect.spans import Span, TooLarge, Unchecked
from agentctl.redact.detector_calls import DetectorBatch, shifted
from agentctl.redact.identity import LITERAL
from agentctl.redact.sentinels import SENTINELS, Reason
from agentctl.redact.session import Session, digest
from agentctl.redact.substitute import choose, outside_tokens, swaps_for, wire_text

INSTRUCTIONS = -1
"""The index of what is in no message: the system prompt, tool definitions and settings."""

LAPSE_SECONDS = 600
"""By then a prompt cache has lapsed, so a withheld text that no reply follows is checked again."""

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class RequestText:
    """One string of a request."""

    value: str
    role: str = "user"
    index: int = 0
    """Which message holds it."""
    context: str = ""
    """Shown to the detector before it, such as the name of its field."""
    detect: bool = True
    """False for a plain identifier, in which only known values are sought."""
    copy: str = ""
    wire: str = ""
    """What is sent in its place, once the pass is over."""


class HistoryKeys:
    """Names each copy of a text by all that comes before it.

    A request that repeats the one before gets the same names, and so the same bytes. The same words
    later on are a fresh copy, and are checked against all that is known by then.
    """

    def __init__(self, view: str) -> None:
        """A new `view`, such as another provider or other rules, makes every copy a fresh one."""
        self.head = self._view = hashlib.sha256(view.encode()).hexdigest()[:32]

    def name(self, text: RequestText) -> None:
        before = self._view if text.index == INSTRUCTIONS else self.head
        text.copy = hashlib.sha256(f"{before}{text.role}:{text.value}".encode()).hexdigest()[:32]
        if text.index != INSTRUCTIONS:
            self.head = text.copy


class FoundValue(NamedTuple):
    value: str
    span: Span


Found = dict[tuple[str, str], list[Span] | Unchecked]
"""What the detector made of each context and text."""

Review = Callable[[list[FoundValue]], Awaitable[Collection[str]]]
"""Given what was found in new text, returns the values that may be sent as they are."""


@dataclass
class Counts:
    """What the filter did to the texts that a request sends for the first time."""

    hidden: Counter[str] = field(default_factory=Counter)
    """By kind."""
    withheld: Counter[str] = field(default_factory=Counter)
    """Texts by reason, and attachments by kind."""
    message_withheld: str | None = None
    """The reason, if a user's message that awaits its reply is among them."""


@dataclass
class RequestRedaction:
    session: Session
    phase: DetectorBatch
    model: str = ""
    compaction: bool = False
    """The texts are to be summarised, so none may be withheld."""
    review: Review | None = None
    counts: Counts = field(default_factory=Counts)
    withheld: bool = False
    """Whether this pass withheld something new."""
    provisional: int | None = None
    """The first message that is withheld with no reply after it."""
    _answered: int = INSTRUCTIONS
    """The last message that the model wrote."""

    async def run(self, texts: Sequence[RequestText], unread: Sequence[str] = ()) -> None:
        """Set each text's `wire`. `unread` goes out as it is, as signed thinking does.

        Raises `Unchecked`, with nothing recorded, if a text that cannot be withheld cannot be checked.
        """
        self._answered = max((text.index for text in texts if text.role == "assistant"), default=INSTRUCTIONS)
        unanswered = [text for text in texts if text.index > self._answered]
        self._forget_lapsed(unanswered)
        new = [text for text in texts if not self._settled(text)]
        found = await self._check(new)
        clear = await self._review(new, found)
        with self.session.editing():
            for value in [*unread, *(t.value for t in new if isinstance(found[t.context, t.value], list))]:
                self.session.map.reserve(value)
            self._learn(new, found, clear)
            ms = self.phase.ms
            for text in texts:
                if is_new := not self._settled(text):
                    self._settle(text, found[text.context, text.value], clear, ms)
                text.wire = self._wire(text)
                if text.copy not in self.session.sent and (is_new or text.index > self._answered):
                    self._count_withheld(text)
        self.provisional = next((t.index for t in unanswered if t.copy not in self.session.sent), None)
        self.session.touch()

    def _forget_lapsed(self, texts: list[RequestText]) -> None:
        """Or one outage would withhold a script's fixed prompt for the life of its session."""
        for key in ((text.copy, self.model) for text in texts):
            if (
                key in self.session.withheld
                and self.session.withheld[key].get("ts", 0) < time.time() - LAPSE_SECONDS
            ):
                del self.session.withheld[key]

    def _settled(self, text: RequestText) -> bool:
        return text.copy in self.session.sent or (text.copy, self.model) in self.session.withheld

    def _essential(self, text: RequestText) -> bool:
        return self.compaction or text.index == INSTRUCTIONS or text.role == "system"

    async def _check(self, texts: list[RequestText]) -> Found:
        found: Found = {}
        for essential in (True, False):
            wanted = {(t.context, t.value) for t in texts if t.detect and self._essential(t) == essential}
            keys = sorted(wanted - found.keys(), key=lambda key: -len(key[1]))  # the longest starts first
            results = await asyncio.gather(*(self._spans(*key, essential) for key in keys))
            if essential and (failure := next((r for r in results if isinstance(r, Unchecked)), None)):
                raise failure
            found.update(zip(keys, results, strict=True))
        return {(text.context, text.value): [] for text in texts} | found

    async def _spans(self, context: str, value: str, essential: bool) -> list[Span] | Unchecked:
        try:
            spans = await (self.phase.check_sections if essential else self.phase.check)(context + value)
        except Unchecked as failure:
            return failure
        return outside_tokens(value, shifted(spans, -len(context)), self.session.map.stored)

    async def _review(self, texts: list[RequestText], found: Found) -> Collection[str]:
        findings = _findings(texts, found)
        return await self.review(findings) if self.review and findings else ()

    def _learn(self, texts: list[RequestText], found: Found, clear: Collection[str]) -> None:
        """Before any swap, so that a value found in one new text is hidden in all of them."""
        for value, span in _findings(texts, found):
            if value not in clear:
                self.session.known.add(value, span.label)

    def _settle(
        self, text: RequestText, found: list[Span] | Unchecked, clear: Collection[str], ms: int
    ) -> None:
        if isinstance(found, Unchecked):
            self._withhold(text, found, ms)
            return
        session, value, text_digest = self.session, text.value, digest(text.value)
        restored = session.restored.get(text_digest, []) if text.role == "assistant" else []
        # A summary's input quotes the model's own words and thinking, whose tokens are meant as tokens.
        by_model = text.role == "assistant" or self.compaction
        spans = [span for span in found if value[span.start : span.end] not in clear]
        spans += session.known.find(value, by_model=by_model)
        chosen = choose(value, spans, session.map, restored=restored, by_model=by_model)
        swaps = swaps_for(value, (span[:3] for span in chosen), session.map)
        session.note_sent(text.copy, swaps)
        hid, released = len(swaps) > len(restored), text_digest in session.once_withheld
        first = hid and session.first_mention(text_digest)
        # The log lists a text once. The cockpit also needs to know how each later message with it went out.
        if first or released or (hid and text.index > self._answered):
            filled_in = {span.start for span in restored}
            self.counts.hidden.update(
                s.label for s in swaps if s.label != LITERAL and s.start not in filled_in
            )
            named = [swap._replace(rule=s.rule or s.layer) for swap, s in zip(swaps, chosen, strict=True)]
            marks = self._marks(text, repeat=not first, sha256=released and text_digest)
            session.log(text.role, text.index, value if swaps else "", named, ms, **marks)

    def _marks(self, text: RequestText, **more: object) -> dict[str, object]:
        """What ties a side-log record to one message. `history` is a message that was answered before."""
        marks = {"key": text.copy, "history": text.index <= self._answered, **more}
        return {name: value for name, value in marks.items() if value}

    def _withhold(self, text: RequestText, failure: Unchecked, ms: int) -> None:
        reason: Reason = "size" if isinstance(failure, TooLarge) else "overload"
        _log.warning("withheld a text of %d characters: %s", len(text.value), failure)
        self.withheld = True
        self.session.note_withheld(text.copy, self.model, text.value, SENTINELS[reason])
        marks = self._marks(text, withheld=reason, sha256=digest(text.value))
        self.session.log(text.role, text.index, SENTINELS[reason], (), ms, **marks)

    def _count_withheld(self, text: RequestText) -> None:
        reason = "size" if text.wire == SENTINELS["size"] else "overload"
        self.counts.withheld[reason] += 1
        if text.role == "user" and text.index > self._answered:
            self.counts.message_withheld = reason

    def _wire(self, text: RequestText) -> str:
        extents = self.session.sent.get(text.copy)
        if extents is None:
            return str(self.session.withheld[text.copy, self.model]["sentinel"])
        return wire_text(text.value, swaps_for(text.value, extents, self.session.map))


def _findings(texts: list[RequestText], found: Found) -> list[FoundValue]:
    checked = ((text.value, found[text.context, text.value]) for text in texts)
    return [
        FoundValue(v[s.start : s.end], s) for v, spans in checked if isinstance(spans, list) for s in spans
    ]
