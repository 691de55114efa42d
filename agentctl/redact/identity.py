"""One session's identity map: each exact spelling of a value has one token, for good."""

from collections import Counter
from typing import NamedTuple

from agentctl.redact import tokens
from agentctl.redact.journal import Record

LITERAL = "literal"
"""The label of text that looks like an issued token and so needs a token of its own."""
SECRET = "secret"


class Identity(NamedTuple):
    placeholder: str
    label: str
    real: str


class IdentityMap:
    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        """The real value of each issued token."""
        self.reserved: set[str] = set()
        """Tokens that stood in incoming text before they were issued. They stand for themselves."""
        self.invented: set[str] = set()
        """Those of them that a model wrote first. They stand for nothing."""
        self.stored: set[str] = set()
        """Issued tokens that were put into a tool's result. In any later text they stand for their value."""
        self.identities: dict[str, Identity] = {}
        """By real value."""
        self.unsaved: list[Record] = []
        self._counts: Counter[str] = Counter()

    def load(self, record: Record) -> None:
        if "real" in record:
            self._add(Identity(record["placeholder"], record["label"], record["real"]))
        elif record.get("stored"):
            self.stored.add(record["placeholder"])
        else:
            self.reserved.add(record["placeholder"])
            self.invented.update([record["placeholder"]] if record.get("invented") else ())

    def reserve(self, text: str, *, invented: bool = False) -> None:
        """Never issue a token that `text` already holds."""
        for match in tokens.spellings_in(text):
            token = tokens.canonical(match[0])
            if not self._is_taken(token):
                self.unsaved.append({"placeholder": token, **({"invented": True} if invented else {})})
                self.load(self.unsaved[-1])

    def note_stored(self, token: str) -> None:
        if token not in self.stored:
            self.unsaved.append({"placeholder": token, "stored": True})
            self.stored.add(token)

    def _is_taken(self, token: str) -> bool:
        return token in self.values or token in self.reserved

    def stands_for_something(self, token: str) -> bool:
        return self._is_taken(token) and token not in self.invented

    def identify(self, real: str, label: str) -> Identity:
        """The identity of `real`, minted under `label` if it has none."""
        if real not in self.identities:
            kind = tokens.kind_of(label)
            while self._is_taken(token := tokens.token(kind, self._counts[kind] + 1)):
                self._counts[kind] += 1
            self._add(Identity(token, label, real))
            self.unsaved.append(self.identities[real]._asdict())
        return self.identities[real]

    def _add(self, identity: Identity) -> None:
        self.values[identity.placeholder] = identity.real
        self.identities.setdefault(identity.real, identity)
