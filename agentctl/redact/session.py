"""What one conversation remembers between requests and across restarts."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from agentctl.base.files import locked
from agentctl.detect.spans import Span
from agentctl.redact import tokens
from agentctl.redact.identity import LITERAL, SECRET, Identity, IdentityMap
from agentctl.redact.journal import Journal, Record
from agentctl.redact.known import KnownValues, surroundings
from agentctl.redact.session_files import session_file
from agentctl.redact.sidelog import UNFILTERED, new_record
from agentctl.redact.substitute import Swap, wire_text

SHORTEST_KEY = 12
"""Local servers take words such as `ollama` or `none` for a key, and those are no secret."""

Extent = tuple[int, int, str]
"""The start, end and label of a span that was swapped."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _extents(swaps: Iterable[Swap]) -> list[Extent]:
    return [(swap.start, swap.start + len(swap.real), swap.label) for swap in swaps]


@lru_cache(4096)
def _shared(extents: tuple[Extent, ...]) -> tuple[Extent, ...]:
    """A client that drops its oldest message makes every other one a fresh copy, with the same spans."""
    return extents


def _utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def masked(secret: str) -> str:
    """Enough to tell a vendor's keys apart from a password, and too little to use."""
    return f"{secret[:4] if len(secret) >= 20 else ''}… ({len(secret)} chars)"


def logged_spans(text: str, swaps: Iterable[Swap]) -> list[Record]:
    """Offsets are UTF-16 units of the wire text, so that JavaScript's `slice` gives the placeholder."""
    spans, done, end = [], 0, 0
    for at, label, real, placeholder, rule in swaps:
        start = end + _utf16_length(text[done:at])
        done, end = at + len(real), start + len(placeholder)
        shown = {"real": masked(real), "masked": True} if label == SECRET else {"real": real}
        place = {"placeholder": placeholder, "start": start, "end": end}
        spans.append({"label": label, **shown, **place, **({"rule": rule} if rule else {})})
    return spans


class Session:
    """A *copy* is one text at one place in one history. It goes out with the same bytes every time."""

    def __init__(self, folder: Path, name: str, secrets: Iterable[str] = ()) -> None:
        self.name = name
        self.map = IdentityMap()
        self.known = KnownValues()
        self.sent: dict[str, Sequence[Extent]] = {}
        """What was swapped, by copy."""
        self.withheld: dict[tuple[str, str], Record] = {}
        """By copy and model."""
        self.once_withheld: set[str] = set()
        """The digests of those texts."""
        self._log_says_unfiltered = False
        self.restored: dict[str, list[Span]] = {}
        """Where values were filled into a provider's text, by the digest of the result."""
        self.logged: set[str] = set()
        """Digests of the outbound texts that the side-log holds."""
        self.faults: dict[str, str] = {}
        """Why a placeholder was left in a tool call, by its spelling there."""
        self._lock = folder / "lock"
        self._map_file = Journal(session_file(folder, "map", name))
        self._sent_file = Journal(session_file(folder, "sent", name))
        self._withheld_file = Journal(session_file(folder, "withheld", name))
        self._log_file = Journal(session_file(folder, "log", name))
        self._unsaved: dict[Journal, list[Record]] = {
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
            # The map goes first. What a full disk leaves unsaved is tried again by the next edit.
            for file, records in {self._map_file: self.map.unsaved, **self._unsaved}.items():
                file.append(records)
                records.clear()

    def _catch_up(self) -> None:
        for record in self._map_file.unread():
            self.map.load(record)
            if "real" in record:
                self.known.add(record["real"], record["label"])
        for record in self._sent_file.unread():
            self._load_sent(record)
        for record in self._withheld_file.unread():
            self.withheld[record.get("copy", ""), record.get("model", "")] = record
            self.once_withheld.add(record.get("sha256", ""))

    def _load_sent(self, record: Record) -> None:
        if "copy" in record:
            self.sent[record["copy"]] = _shared(tuple(map(tuple, record["spans"])))
        elif "restored" in record:
            self.restored[record["restored"]] = [
                Span(s, e, label, "known") for s, e, label in record["spans"]
            ]
        elif "within" in record and (real := self.map.values.get(record["within"])):
            self.known.add_restored(record["before"], real, record["after"], self.map.identities[real].label)
        elif "logged" in record:
            self.logged.add(record["logged"])

    def _note(self, record: Record) -> None:
        self._load_sent(record)
        self._unsaved[self._sent_file].append(record)

    def note_sent(self, copy: str, swaps: Sequence[Swap]) -> None:
        self._note({"copy": copy, "spans": _extents(swaps)})
        for swap in swaps:
            self.known.add(swap.real, swap.label)

    def note_restored(self, text: str, swaps: Sequence[Swap]) -> None:
        self._note({"restored": digest(text), "spans": _extents(swaps)})
        # A client may trim, split or quote the text before it comes back, and its digest is then no help.
        words = {(s.real, surroundings(text, s.start, s.start + len(s.real))) for s in swaps}
        for real, around in words:
            if around:
                self._note(
                    {"within": self.map.identities[real].placeholder, "before": around[0], "after": around[1]}
                )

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
        spans = logged_spans(text, swaps)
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

    def values_in(self, text: str) -> list[Identity]:
        """The hidden values that `text` holds: those that were restored into it, and any others."""
        spans = [*self.restored.get(digest(text), ()), *self.known.find(text)]
        found = {text[span.start : span.end]: span.label for span in spans if span.label != LITERAL}
        return [self.map.identities.get(real, Identity("", label, real)) for real, label in found.items()]

    def fault_in(self, text: str) -> str | None:
        """Why a tool call that holds `text` must not run, if the gateway could not restore it exactly."""
        return next((self.faults[m[0]] for m in tokens.spellings_in(text) if m[0] in self.faults), None)

    def unresolved_in(self, text: str) -> list[str]:
        """Tokens in restored text that stand for nothing: neither issued nor ever seen in a file."""
        spellings = (match[0] for match in tokens.spellings_in(text))
        return [
            spelling
            for spelling in spellings
            if not self.map.stands_for_something(tokens.canonical(spelling))
        ]
