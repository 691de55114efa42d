"""What every layer of detection returns, and the two ways in which a check can fail."""

from typing import NamedTuple, Protocol

DOUBTFUL = "doubtful"
"""The `rule` of a name that a model only just took for one."""


class Span(NamedTuple):
    """`text[start:end]` is sensitive. Offsets are code points."""

    start: int
    end: int
    label: str
    """What it is, as in the placeholder: `private_person`, `secret`, `CUSTOM_ENTITY`."""
    layer: str = "model"
    """`model`, `rule`, `credential`, `entity` or `known`."""
    rule: str = ""

    @property
    def is_doubtful(self) -> bool:
        """Hidden where it stands, but no reason to hide other mentions of the same word."""
        return self.rule == DOUBTFUL


class Unchecked(Exception):
    """The text could not be checked, so it must not be sent. The message never quotes the text."""


class Overloaded(Unchecked):
    """The detector was busy, slow, down or unreadable. The same text may pass later."""


class TooLarge(Unchecked):
    """The detector will never take this text."""


class Detector(Protocol):
    """A model, wherever it runs, or a whole pipeline around one.

    One that joins short texts into a call has `packed_texts`: how many it should be given at once.
    """

    @property
    def fingerprint(self) -> str:
        """Changes whenever the same text could get other spans."""

    async def detect(self, text: str) -> list[Span]:
        """Ordered spans that do not overlap. Raises `Unchecked`, and never blocks the event loop."""

    async def aclose(self) -> None: ...
