"""The layers that need no model: rules, credentials and operators' patterns, less what is allowed."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agentctl.base import re2_patterns
from agentctl.base.errors import AgentctlError
from agentctl.detect import allowlist
from agentctl.detect.merge import merge
from agentctl.detect.rules.assignments import CONFIG_FILE
from agentctl.detect.rules.catalogue import (
    MODEL,
    RANK,
    credential_rules,
    layer_of,
    personal_rules,
    unknown_rules,
)
from agentctl.detect.rules.matcher import Family, find
from agentctl.detect.rules.rule import Rule
from agentctl.detect.spans import Span, TooLarge
from agentctl.ledger.schema.pii_filter import Pattern, PiiFilter


class Findings(NamedTuple):
    spans: list[Span]
    allowed: list[Span]
    """Matches that the allowlist or an exception leaves visible."""


class Scanner:
    def __init__(self, settings: PiiFilter) -> None:
        if faults := unknown_rules(settings):
            raise AgentctlError("the filter cannot start", cause="; ".join(text for _, text in faults))
        # One automaton for all would need a state for each mix of the families' partial matches.
        self._credentials = Family(credential_rules(settings, in_config=False))
        self._config_credentials = Family(credential_rules(settings, in_config=True))
        self._personal = [Family(group) for group in _by_kind_of_trigger(personal_rules(settings))]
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
        """Credentials alone. `path` names the text's file: in some, a value runs to the end of its line."""
        family = self._config_credentials if path and CONFIG_FILE.search(path) else self._credentials
        patterns = [pattern for pattern in self._patterns if layer_of(pattern) == "credential"]
        return merge(text, self.sift(text, _matches(text, [family], patterns)).spans)

    def matches(self, text: str) -> list[Span]:
        """Every match, allowed or not, before the merge."""
        return _matches(text, [self._credentials, *self._personal], self._patterns)

    def sift(self, text: str, spans: Iterable[Span]) -> Findings:
        findings = Findings([], [])
        for span in spans:
            is_allowed = self._allows(span, text[span.start : span.end])
            (findings.allowed if is_allowed else findings.spans).append(span)
        return findings

    def _allows(self, span: Span, value: str) -> bool:
        if (MODEL if span.layer in ("model", "known") else span.rule, value) in self._exceptions:
            return True
        return self._listed.names(value) if span.layer == "credential" else self._allowed.allows(value)


def _by_kind_of_trigger(rules: list[Rule]) -> list[list[Rule]]:
    """Context words, cues for names, other cues, and bare shapes."""
    groups = defaultdict(list)
    for rule in rules:
        kind = "context" if rule.context else "shape" if not rule.cue else "cue"
        groups[kind, rule.id == "PERSON"].append(rule)
    return list(groups.values())


def _matches(text: str, families: list[Family], patterns: list[Pattern]) -> list[Span]:
    built_in = sorted(find(text, families), key=lambda span: (RANK[span.rule], span.start, span.end))
    return [*(span for pattern in patterns for span in _custom(pattern, text)), *built_in]


def _custom(pattern: Pattern, text: str) -> Iterator[Span]:
    """One search is linear, but `a.*b|a` reads to the end for each match. A budget keeps the sum linear."""
    deadline = time.thread_time() + 0.5 + len(text) * 10e-6
    data = re2_patterns.encoded(text)
    # RE2's `$` knows only `\n`.
    readings = {data, data.replace(b"\r\n", b"\n\n")} if "m" in pattern.flags else [data]
    for start, end in (
        extent for each in readings for extent in re2_patterns.extents(pattern.expression, each)
    ):
        if time.thread_time() > deadline:
            raise TooLarge(f"the pattern {pattern.id} takes too long on this text")
        ends_line = end - start > 1 and text[end - 1] == "\r"
        yield Span(start, end - ends_line, pattern.label, layer_of(pattern), pattern.id)
