"""What a provider would see of one text, as the first of a session that nothing records."""

from itertools import chain
from typing import NamedTuple

from agentctl.detect.scanner import Findings
from agentctl.detect.spans import Span
from agentctl.redact.identity import IdentityMap
from agentctl.redact.known import KnownValues
from agentctl.redact.substitute import choose, outside_tokens, spreads, swaps_of, wire_text


class Preview(NamedTuple):
    """A text as it would be sent, and what was hidden in it."""

    redacted: str
    spans: list[Span]
    placeholders: list[str]
    """What stands for each span: a token, or several with the span's commas and quotes between them."""
    allowed: list[Span]


def preview(text: str, findings: Findings) -> Preview:
    identities, known = IdentityMap(), KnownValues()
    identities.reserve(text)
    found = outside_tokens(text, findings.spans, ())
    for span in found:
        if spreads(text, span):
            known.add(text[span.start : span.end], span.label)
    spans = choose(text, [*found, *known.find(text, besides=found)], identities, restored=(), by_model=False)
    swaps = [swaps_of(text, span, identities) for span in spans]
    placeholders = [
        wire_text(text[span.start : span.end], (swap._replace(start=swap.start - span.start) for swap in own))
        for span, own in zip(spans, swaps, strict=True)
    ]
    return Preview(wire_text(text, chain.from_iterable(swaps)), spans, placeholders, findings.allowed)
