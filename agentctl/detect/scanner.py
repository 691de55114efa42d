"""The layers that need no model: rules, credentials and operators' patterns, less what is allowed."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agentctl.base import linear
from agentctl.base.errors import AgentctlError
from agentctl.detect import allowlist
from agentctl.detect.catalogue import MODEL, RANK, active_families, layer_of, unknown_rules
from agentctl.detect.matcher import Family, find
from agentctl.detect.merge import merge
from agentctl.detect.rules.assignments import CONFIG_FILE
from agentctl.detect.spans import Span, TooLarge
from agentctl.ledger.filtering import Pattern, PiiFilter


class Findings(NamedTuple):
    spans: list[Span]
    allowed: list[Span]
    """Matches that the allowlist or an exception leaves visible."""


class Scanner:
    def __init__(self, settings: PiiFilter) -> None:
        if faults := unknown_rules(settings):
            raise AgentctlError("the filter cannot start", cause="; ".join(text for _, text in faults))
        self._families = [Family(rules) for rules in active_families(settings) if rules]
        self._config_families = [
            Family(rules) for rules in active_families(settings, in_config=True) if rules
        ]
        self._patterns = [
            pattern for pattern in settings.patterns if pattern.id not in settings.disable_rules
        ]
        self._exceptions = {(entry.rule, entry.value) for entry in settings.exceptions}
        self._listed = allowlist.Allowlist(settings.allow)
        self._allowed = allowlist.Allowlist(
            settings.allow + (allowlist.DEFAULTS if settings.allow_defaults else ())
        )

    def scan(self, text: str) -> Findings:
        hidden, allowed = self.sift(text, self.matches(text))
        return Findings(merge(text, hidden), merge(text, allowed))

    def credentials(self, text: str, path: str | None = None) -> list[Span]:
        """Credentials alone. In a `.env`, `.ini`, `.properties` or `.cfg` file a value runs to the line's end."""
        families = self._config_families if path and CONFIG_FILE.search(path) else self._families
        patterns = [pattern for pattern in self._patterns if layer_of(pattern) == "credential"]
        return merge(text, self.sift(text, _matches(text, _of_credentials(families), patterns)).spans)

    def matches(self, text: str) -> list[Span]:
        """Every match, allowed or not, before the merge."""
        return _matches(text, self._families, self._patterns)

    def sift(self, text: str, spans: Iterable[Span]) -> Findings:
        findings = Findings([], [])
        for span in spans:
            (findings.allowed if self._allows(span, text[span.start : span.end]) else findings.spans).append(
                span
            )
        return findings

    def _allows(self, span: Span, value: str) -> bool:
        if (MODEL if span.layer in ("model", "known") else span.rule, value) in self._exceptions:
            return True
        return self._listed.names(value) if span.layer == "credential" else self._allowed.allows(value)


def _of_credentials(families: list[Family]) -> list[Family]:
    return [family for family in families if family.rules[0].layer == "credential"]


def _matches(text: str, families: list[Family], patterns: list[Pattern]) -> list[Span]:
    built_in = sorted(find(text, families), key=lambda span: (RANK[span.rule], span.start, span.end))
    return [*(span for pattern in patterns for span in _custom(pattern, text)), *built_in]


def _custom(pattern: Pattern, text: str) -> Iterator[Span]:
    """One search is linear, but `a.*b|a` reads to the end for each match. A budget keeps the sum linear."""
    deadline = time.thread_time() + 0.5 + len(text) * 10e-6
    for start, end in linear.extents(pattern.expression, linear.encoded(text)):
        if time.thread_time() > deadline:
            raise TooLarge(f"the pattern {pattern.id} takes too long on this text")
        yield Span(start, end, pattern.label, layer_of(pattern), pattern.id)
