"""Which parts of one text become tokens, and the text with them swapped in."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentctl.detect.merge import merge, overlapping
from agentctl.detect.spans import Span
from agentctl.redact import tokens
from agentctl.redact.identity import LITERAL, SECRET, IdentityMap


class Swap(NamedTuple):
    """`real` stands at `start` of the real text, and `placeholder` in its place on the wire."""

    start: int
    label: str
    real: str
    placeholder: str
    rule: str = ""
    """The rule, or else the layer, that found it."""


def outside_tokens(text: str, spans: Iterable[Span]) -> list[Span]:
    """Without the spans in which a detector took a token for a name. A password may look like one."""
    literals = [Span(*match.span(), LITERAL) for match in tokens.spellings_in(text)]
    if not literals:
        return list(spans)
    kept = []
    for span in spans:
        touched = list(overlapping(span, literals)) or [span]
        first, last = touched[0], touched[-1]
        inside = first is not span and first.start <= span.start and span.end <= first.end
        if span.layer == "credential" or not inside:
            kept.append(span._replace(start=min(span.start, first.start), end=max(span.end, last.end)))
    return kept


def choose(
    text: str, found: Iterable[Span], identities: IdentityMap, *, restored: Sequence[Span], by_model: bool
) -> list[Span]:
    """The spans to swap. `restored` are those that we filled in, if a provider wrote this very text."""
    spans = [span for span in outside_tokens(text, found) if not any(overlapping(span, restored))]
    if not by_model:
        # A file can hold the text of an issued token. Sent as it is, it would come back as a name.
        lookalikes = (m for m in tokens.spellings_in(text) if tokens.canonical(m[0]) in identities.values)
        spans += [Span(*match.span(), LITERAL, "known") for match in lookalikes]
    secrets = merge(text, [span for span in spans if span.label == SECRET])
    merged = merge(text, [*spans, *restored])
    return [span._replace(label=SECRET) if any(overlapping(span, secrets)) else span for span in merged]


def swaps_for(text: str, spans: Iterable[tuple[int, int, str]], identities: IdentityMap) -> list[Swap]:
    swaps = []
    for start, end, label in spans:
        identity = identities.identify(text[start:end], label)
        # What was once taken for a credential stays masked in the side-log, and so does the reverse.
        swaps.append(
            Swap(start, SECRET if label == SECRET else identity.label, identity.real, identity.placeholder)
        )
    return swaps


def wire_text(text: str, swaps: Iterable[Swap]) -> str:
    pieces: list[str] = []
    done = 0
    for swap in swaps:
        pieces += text[done : swap.start], swap.placeholder
        done = swap.start + len(swap.real)
    return "".join([*pieces, text[done:]])
