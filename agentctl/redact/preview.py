"""What a provider would see of one text, as the first of a session that nothing records."""

from typing import NamedTuple

from agentctl.detect.scanner import Findings
from agentctl.detect.spans import Span
from agentctl.redact.identity import IdentityMap
from agentctl.redact.known import KnownValues
from agentctl.redact.substitute import choose, outside_tokens, swaps_for, wire_text


class Preview(NamedTuple):
    redacted: str
    spans: list[Span]
    placeholders: list[str]
    """One for each span."""
    allowed: list[Span]


def preview(text: str, findings: Findings) -> Preview:
    identities, known = IdentityMap(), KnownValues()
    identities.reserve(text)
    found = outside_tokens(text, findings.spans, ())
    for span in found:
        known.add(text[span.start : span.end], span.label)
    extents = {span[:2] for span in found}
    again = [span for span in known.find(text) if span[:2] not in extents]
    spans = choose(text, found + again, identities, restored=(), by_model=False)
    swaps = swaps_for(text, [span[:3] for span in spans], identities)
    return Preview(wire_text(text, swaps), spans, [swap.placeholder for swap in swaps], findings.allowed)
