"""Logits to spans."""

from agentctl.detect.decoder import addresses, figures, strings
from agentctl.detect.decoder.calibration import calibration_for
from agentctl.detect.decoder.persons import persons
from agentctl.detect.decoder.words import Words
from agentctl.detect.merge import merge
from agentctl.detect.models.network import Scores
from agentctl.detect.spans import Span

_NAME_STEP = 0.7
"""One step of `recall` doubles a name's fitted odds."""


def decode(scores: Scores, recall: int = 0) -> list[Span]:
    """Ordered spans of whole words that do not overlap. Each step of `recall` raises every kind's odds."""
    words, calibration = Words(scores), calibration_for(scores.labels)
    bias = calibration.step * recall
    found = {
        "secret": strings.secrets(words, bias),
        "private_email": strings.emails(words),
        "private_url": strings.urls(words, calibration.home_page + bias),
        "private_address": addresses.addresses(words, calibration.address + bias),
        "private_date": figures.dates(words, calibration.date + bias),
    }
    spans = [Span(start, end, label) for label, extents in found.items() for start, end in extents]
    spans += persons(words, calibration.weights, _NAME_STEP * recall)
    spans += [Span(*number) for number in figures.numbers(words, calibration.number + bias)]
    return merge(scores.text, spans)
