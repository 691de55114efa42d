"""What one conversation remembers between requests and across restarts."""

import hashlib
import random
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from agentctl.base.files import locked
from agentctl.detect.merge import merge, overlapping
from agentctl.detect.spans import Span
from agentctl.redact import tokens
from agentctl.redact.identity import FLOOR, LITERAL, SECRET, Identity, IdentityMap
from agentctl.redact.journal import Journal, Record
from agentctl.redact.known import Allows, KnownValues, surroundings
from agentctl.redact.session_files import numbers_file, session_file
from agentctl.redact.sidelog import UNFILTERED, new_record
from agentctl.redact.spellings.variants import stands_alone
from agentctl.redact.substitute import Extent, Swap, extents_of, wire_text

SHORTEST_KEY = 12
"""Local servers take words such as `ollama` or `none` for a key, and those are no secret."""


class Sent(NamedTuple):
    """How one copy of a text went out."""

    extents: tuple[Extent, ...]
    rules: str
    """Names the detector and settings that last checked it. The first release recorded none."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def short_digest(text: str) -> str:
    return digest(text)[:20]


@lru_cache(4096)
def _shared(sent: Sent) -> Sent:
    """A client that drops its oldest message makes every other one a fresh copy, with the same spans."""
    return sent


def _utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def masked(secret: str) -> str:
    """Enough to tell a vendor's keys apart from a password, and too little to use."""
    return f"{secret[:4] if len(secret) >= 20 else ''}… ({len(secret)} chars)"


def logged_spans(text: str, swaps: Iterable[Swap]) -> Iterator[Record]:
    """Offsets are UTF-16 units of the wire text, so that JavaScript's `slice` gives the placeholder."""
    done = end = 0
    for at, label, real, placeholder, rule in swaps:
        start = end + _utf16_length(text[done:at])
        done, end = at + len(real), start + len(placeholder)
        shown = {"real": masked(real), "masked": True} if label == SECRET else {"real": real}
        place = {"placeholder": placeholder, "start": start, "end": end}
        yield {"label": label, **shown, **place, **({"rule": rule} if rule else {})}


class Session:
    """One conversation's map, known values and history, kept in step with its files.

    A *copy* is one text at one place in one history. It goes out with the same bytes every time.
    """

    def __init__(self, folder: Path, name: str, secrets: Iterable[str] = ()) -> None:
        self.folder, self.name = folder, name
        self.map = IdentityMap()
        self.known = KnownValues()
        self.sent: dict[str, Sent] = {}
        """By copy."""
        self.withheld: dict[tuple[str, str], Record] = {}
        """By copy and model."""
        self.once_withheld: set[str] = set()
        """The digests of those texts."""
        self._log_says_unfiltered = False
        self.restored: dict[str, Sequence[Extent]] = {}
        """Where values were filled into a provider's text, by the digest of the result."""
        self.stale_thinking: set[str] = set()
        """Names the signed blocks that followed a text which has since been masked afresh."""
        self.is_upgraded = False
        """Whether the first release sent some of its history, under other keys and other guidance."""
        self._written: set[str] = set()
        """Names each text that a provider wrote, together with that provider."""
        self.logged: set[str] = set()
        """Digests of the outbound texts that the side-log holds."""
        self.faults: dict[str, str] = {}
        """Why a placeholder was left in a tool call, by its spelling there."""
        self._lock = folder / "lock"
        self._map_file = Journal(session_file(folder, "map", name))
        self._numbers_file = Journal(numbers_file(folder, name))
        self._sent_file = Journal(session_file(folder, "sent", name))
        self._withheld_file = Journal(session_file(folder, "withheld", name))
        self._log_file = Journal(session_file(folder, "log", name))
        self._unsaved: dict[Journal, list[Record]] = {
            self._numbers_file: [],
            self._sent_file: [],
            self._withheld_file: [],
            self._log_file: [],
        }
        for secret in secrets:
            self.hide(secret)
        with self.editing():
            pass

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Catch up with other processes, and save before anything is sent. Never await inside."""
        self._lock.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # people and tools clear caches
        with locked(self._lock):
            self._catch_up()
            yield
            if self.map.unsaved and (numbers := +self.map.numbers):
                self._unsaved[self._numbers_file].append(dict(numbers))
            # The map goes first. What a full disk leaves unsaved is tried again by the next edit.
            self._map_file.append(self.map.unsaved)
            self.map.unsaved.clear()
            for file, records in self._unsaved.items():
                file.append(records)
                records.clear()

    def _catch_up(self) -> None:
        for record in self._map_file.unread():
            if self.map.load(record) and "real" in record and "local" not in record:
                self.known.add(record["real"], record["label"])
        issued: Counter[str] = Counter()
        for record in self._numbers_file.unread():
            issued |= Counter({kind: n for kind, n in record.items() if isinstance(n, int) and n < 10**6})
        self.map.account_for(issued)
        for record in self._sent_file.unread():
            self._load_sent(record)
        for record in self._withheld_file.unread():
            self.withheld[record.get("copy", ""), record.get("model", "")] = record
            self.once_withheld.add(record.get("sha256", ""))

    def _load_sent(self, record: Record) -> None:
        extents = tuple(map(tuple, record.get("spans", ())))
        if "copy" in record:
            sent = Sent(extents, record.get("rules", ""))
            self.sent[record["copy"]] = _shared(sent) if len(extents) < 100 else sent
            self.is_upgraded |= not sent.rules
        elif "restored" in record:
            self.restored[record["restored"]] = extents
        elif "within" in record and (real := self.map.value_of(record["within"])):
            label = self.map.identities[self.map.values[tokens.canonical(record["within"])]].label
            self.known.add_restored(
                record["before"], real, record["after"], label, spreads="local" not in record
            )
        elif "written" in record:
            self._written.add(record["written"])
        elif "thinking" in record:
            self.stale_thinking.add(record["thinking"])
        elif "logged" in record:
            self.logged.add(record["logged"])

    def _note(self, record: Record) -> None:
        self._load_sent(record)
        self._unsaved[self._sent_file].append(record)

    def note_sent(self, copy: str, swaps: Sequence[Swap], rules: str) -> None:
        self._note({"copy": copy, "spans": extents_of(swaps, self.map), "rules": rules})

    def note_reply(self, provider: str, text: str, swaps: Sequence[Swap]) -> None:
        """`provider` wrote `text`, but for the values that `swaps` filled in."""
        trimmed, lead = text.strip(), len(text) - len(text.lstrip())
        for form, shift in {text: 0, trimmed: lead}.items():  # many clients trim what they keep
            if not self.is_written_by(provider, digest(form)):
                self._note({"written": short_digest(f"{provider} {digest(form)}")})
            own = [swap._replace(start=swap.start - shift) for swap in swaps]
            if own and own[0].start >= 0 and own[-1].start + len(own[-1].real) <= len(form):
                self._note({"restored": digest(form), "spans": extents_of(own, self.map)})
        if swaps:
            self._learn_restored(text, swaps)

    def _learn_restored(self, text: str, swaps: Sequence[Swap]) -> None:
        """A client may split or quote a text before it comes back, and a tool may print what it was given."""
        # A whole value that stands apart is known already. Most are, so the text is seldom searched.
        unsure = [
            s
            for s in swaps
            if s.real not in self.known or not stands_alone(text, s.start, s.start + len(s.real))
        ]
        found, words = merge(text, self.known.find(text, by_model=True) if unsure else ()), {}
        for start, label, written, spelling, _ in unsure:
            span = Span(start, start + len(written), label)
            if not any(s.start <= span.start and span.end <= s.end for s in overlapping(span, found)):
                words[spelling, surroundings(text, span.start, span.end, label)] = written
        for (spelling, (before, after)), written in words.items():
            # A doubtful name or one word of an address gains no reach by being written back.
            is_local = written.isalnum() and self.map.is_local(written)
            self._note(
                {"within": spelling, "before": before, "after": after} | ({"local": True} if is_local else {})
            )

    def is_written_by(self, provider: str, text_digest: str) -> bool:
        return short_digest(f"{provider} {text_digest}") in self._written

    def note_stale_thinking(self, name: str) -> None:
        if name not in self.stale_thinking:
            self._note({"thinking": name})

    def number_apart(self) -> None:
        """Before the first token: count from far above any number that a stranger's thread may hold."""
        with self.editing():
            if not +self.map.numbers:
                self.map.numbers[FLOOR] = random.randrange(10_000, 500_000, 100)
                self._unsaved[self._numbers_file].append(dict(self.map.numbers))

    def note_faults(self, faults: dict[str, str], written: Iterable[str]) -> None:
        """`written` are the values in the same call. One of them may be a token's own text, from a file."""
        for text in written if self.faults else ():
            self.faults.pop(text, None)
        self.faults |= faults

    def note_withheld(self, copy: str, model: str, text: str, sentinel: str) -> None:
        record = {
            "sha256": digest(text),
            "sentinel": sentinel,
            "copy": copy,
            "model": model,
            "ts": time.time(),
        }
        self.withheld[copy, model] = record
        self.once_withheld.add(digest(text))
        self._unsaved[self._withheld_file].append(record)

    def first_mention(self, text_digest: str) -> bool:
        """True once for each outbound text: history is sent again and again, and logged once."""
        new = text_digest not in self.logged
        if new:
            self._note({"logged": text_digest})
        return new

    def log(
        self, role: str, index: int, text: str, swaps: Sequence[Swap] = (), ms: int = 0, **more: object
    ) -> None:
        encoded = bytearray()  # span by span, since a table has too many to hold as dicts
        for span in logged_spans(text, swaps):
            encoded += b"," + msgspec.json.encode(span)
        spans = msgspec.Raw(b"[" + encoded[1:] + b"]")
        record = new_record(self.name, role, max(index, 0), wire_text(text, swaps), ms, spans=spans, **more)
        self._unsaved[self._log_file].append(record)
        self._log_says_unfiltered = role == UNFILTERED

    def note_unfiltered(self) -> None:
        """The conversation goes out as it is, so what the log says was hidden is hidden no longer."""
        if not self._log_says_unfiltered and self._log_file.path.exists():
            with self.editing():
                self.log(UNFILTERED, 0, "")

    def hide(self, secret: str) -> None:
        """Take `secret` for a credential wherever it appears, whatever the detector makes of it."""
        if len(secret) >= SHORTEST_KEY:
            self.known.add(secret, SECRET)

    def touch(self) -> None:
        """Mark the session as in use, so that its files do not expire."""
        self._sent_file.path.touch(mode=0o600)

    def values_in(self, text: str, allows: Allows | None = None) -> list[Identity]:
        """The hidden values that `text` holds: those that were restored into it, and any others."""
        spans = [*self.restored.get(digest(text), ()), *self.known.find(text, allows=allows)]
        found = {text[start:end]: label for start, end, label, *_ in spans if label != LITERAL}
        return [self.map.identities.get(real, Identity("", label, real)) for real, label in found.items()]

    def fault_in(self, text: str) -> str | None:
        """Why a tool call that holds `text` must not run, if the gateway could not restore it exactly."""
        # A bare spelling also begins those with a longer number.
        held = (s for s in self.faults if s in text and re.search(rf"{re.escape(s)}(?<!\d(?=\d))", text))
        return next(map(self.faults.get, held), None)

    def unresolved_in(self, text: str) -> list[str]:
        """Tokens in restored text that stand for nothing: neither issued nor ever seen in a file."""
        spellings = (match[0] for match in tokens.spellings_in(text))
        return [spelling for spelling in spellings if not self.map.stands_for_something(spelling)]
