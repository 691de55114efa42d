"""Logits to spans."""

from agentctl.detect.decoder import addresses, figures, strings
from agentctl.detect.decoder.calibration import calibration_for
from agentctl.detect.decoder.persons import persons
from agentctl.detect.decoder.words import Words
from agentctl.detect.merge import merge
from agentctl.detect.models.network import Scores
from agentctl.detect.spans import Span


def decode(scores: Scores, recall: int = 0) -> list[Span]:
    """Ordered spans of whole words that do not overlap. Each step of `recall` raises every kind's odds."""
    words, weights = Words(scores), calibration_for(scores.labels)
    bias = weights.step * recall
    found = {
        "secret": strings.secrets(words, bias),
        "private_email": strings.emails(words),
        "private_url": strings.urls(words, weights.home_page + bias),
        "private_address": addresses.addresses(words, weights.address + bias),
        "private_date": figures.dates(words, weights.date + bias),
        "private_person": persons(words, weights, bias),
    }
    spans = [Span(start, end, label) for label, extents in found.items() for start, end in extents]
    return merge(
        scores.text, [*spans, *(Span(*number) for number in figures.numbers(words, weights.number + bias))]
    )
