"""Prometheus metrics. Every label's values come from this program or its model, never from a caller."""

from collections.abc import Callable, Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from agentctl.detect.spans import Span

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_PREFIX = "agentctl_detector_"
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class DetectorMetrics:
    """The counters of one service."""

    def __init__(self, max_queue: int, admitted: Callable[[], int]) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(_PREFIX + name, meaning, labels, registry=registry)

        self._calls = counter("requests", "Inference calls, by outcome.", "outcome")
        self._texts = counter("texts", "Strings checked.")
        self._tokens = counter("tokens", "Tokens of those strings that needed the model.")
        self._spans = counter("spans", "Spans found, by label.", "label")
        self._seconds = Histogram(
            _PREFIX + "request_duration_seconds", "Time to an answer.", buckets=_SECONDS, registry=registry
        )
        Gauge(_PREFIX + "queue_depth", "Calls running or waiting.", registry=registry).set_function(admitted)
        Gauge(_PREFIX + "queue_limit", "PII_LOCAL_MAX_QUEUE.", registry=registry).set(max_queue)

    def answered(self, outcome: str, seconds: float) -> None:
        self._calls.labels(outcome).inc()
        self._seconds.observe(seconds)

    def checked(self, tokens: int, found: Sequence[Sequence[Span]]) -> None:
        self._texts.inc(len(found))
        self._tokens.inc(tokens)
        for spans in found:
            for span in spans:
                self._spans.labels(span.label).inc()

    def render(self) -> bytes:
        return generate_latest(self._registry)
