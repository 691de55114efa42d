"""Which parts of one text become tokens, and the text with them swapped in."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from agentctl.detect.merge import merge, outside, overlapping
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


def outside_tokens(text: str, spans: Iterable[Span], stored: Container[str]) -> list[Span]:
    """Without the spans in which a detector took a token for a name. A password may look like one.

    A token in `stored` already hides a value, so no span covers it.
    """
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
    hiding = [literal for literal in literals if text[literal.start : literal.end] in stored]
    return [piece for span in kept for piece in outside(text, span, hiding)]


def lookalikes(text: str, identities: IdentityMap) -> list[Span]:
    """A file can hold the text of an issued token. Sent as it is, it would come back as a name."""
    issued = (m for m in tokens.spellings_in(text) if tokens.canonical(m[0]) in identities.values)
    return [Span(*match.span(), LITERAL, "known") for match in issued]


def choose(
    text: str, found: Iterable[Span], identities: IdentityMap, *, restored: Sequence[Span], by_model: bool
) -> list[Span]:
    """The spans to swap. `restored` are those that we filled in, if a provider wrote this very text."""
    spans = [s for s in outside_tokens(text, found, identities.stored) if not any(overlapping(s, restored))]
    if not by_model:
        spans += [s for s in lookalikes(text, identities) if text[s.start : s.end] not in identities.stored]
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


def swaps_to_store(text: str, spans: Iterable[Span], identities: IdentityMap) -> list[Swap]:
    """The swaps for a tool's result, which the client stores with its tokens and sends back that way."""
    identities.reserve(text)
    chosen = merge(text, [*spans, *lookalikes(text, identities)])
    swaps = swaps_for(text, (span[:3] for span in chosen), identities)
    for swap in swaps:
        identities.note_stored(swap.placeholder)
    return [swap._replace(rule=span.rule) for swap, span in zip(swaps, chosen, strict=True)]


def wire_text(text: str, swaps: Iterable[Swap]) -> str:
    pieces: list[str] = []
    done = 0
    for swap in swaps:
        pieces += text[done : swap.start], swap.placeholder
        done = swap.start + len(swap.real)
    return "".join([*pieces, text[done:]])
