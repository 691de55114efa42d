"""Every layer of detection around one model, and the one merge."""

import asyncio
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.detect.decoder.refine import PERSON, is_person, other_mentions, refined, whole_addresses
from agentctl.detect.entities.compiled import patterns_of
from agentctl.detect.entities.search import Entities
from agentctl.detect.merge import merge, outside, overlapping
from agentctl.detect.revision import revision
from agentctl.detect.scanner import Findings, Scanner
from agentctl.detect.spans import Detector, Span
from agentctl.ledger.applied import Policy
from agentctl.ledger.schema.pii_filter import DETECTOR_KEY, Mode, PiiFilter

_INLINE = 4096
"""Characters that the rules scan in less time than a thread takes to wake."""


class Pipeline:
    def __init__(
        self,
        policy: Policy,
        model: Detector | None,
        *,
        entities: bytes | None = None,
        own_paths: Sequence[str] = (),
    ) -> None:
        """`entities` is the content of `automaton.bin`."""
        self.scanner = Scanner(policy.pii_filter)
        self._model = model
        listed = [*(patterns_of(entities) if entities is not None else ()), *policy.pii_filter.hide]
        self._entities = Entities(listed) if listed else None
        header = entities.partition(b"\n")[0] if entities else b""
        self._fleet_names = frozenset(name.lower() for name in policy.fleet_names)
        self._own_paths = sorted({path.rstrip("/") for path in own_paths} - {""})
        self._inputs = repr(
            (policy.pii_filter, sorted(self._fleet_names), self._own_paths, header, revision())
        )

    @property
    def fingerprint(self) -> str:
        model = self._model.fingerprint if self._model else ""
        return hashlib.sha256(f"{self._inputs} {model}".encode()).hexdigest()

    async def detect(self, text: str) -> list[Span]:
        return (await self.inspect(text)).spans

    async def inspect(self, text: str) -> Findings:
        """What is hidden, and what would be but for the allowlist. Raises `Unchecked`."""
        if not text.strip():
            return Findings([], [])
        guesses = await self._model.detect(text) if self._model else []
        if len(text) <= _INLINE:
            return self.combine(text, guesses)
        return await asyncio.to_thread(self.combine, text, guesses)

    def combine(self, text: str, guesses: Sequence[Span]) -> Findings:
        """The other layers' findings, merged with the model's `guesses`."""
        matches = self.scanner.matches(text)
        candidates = [*matches, *refined(text, guesses, merge(text, matches))]
        hidden, allowed = self.scanner.sift(text, self._believable(text, candidates))
        hidden += whole_addresses(text, hidden)
        hidden += self._entities.find(text) if self._entities else []
        spans = merge(text, hidden)
        if mentions := self.scanner.sift(text, self._believable(text, other_mentions(text, spans))).spans:
            spans = merge(text, spans + mentions)
        return Findings(spans, [span for span in merge(text, allowed) if not any(overlapping(span, spans))])

    def _believable(self, text: str, spans: Iterable[Span]) -> Iterator[Span]:
        """Without fleet names and software taken for people, and without the agent's own paths."""
        found = (
            found for path in self._own_paths for found in re.finditer(rf"{re.escape(path)}(?![\w-])", text)
        )
        own = merge(text, [Span(*path.span(), "path") for path in found])
        for span in spans:
            if span.layer == "credential":
                yield span
            elif span.label != PERSON or is_person(text, span, self._fleet_names):
                yield from outside(text, span, own)

    async def aclose(self) -> None:
        if self._model:
            await self._model.aclose()


def installed_entities(paths: Paths) -> bytes | None:
    try:
        return paths.automaton.read_bytes()
    except FileNotFoundError:
        return None


def model_parameters(settings: PiiFilter) -> dict[str, int]:
    """What the ledger tells the model. Empty by default, since an external service may refuse any."""
    return {"recall": settings.recall} if settings.recall else {}


def open_pipeline(
    policy: Policy,
    paths: Paths,
    env: Mapping[str, str],
    *,
    model: Detector | None = None,
    own_paths: Sequence[str] = (),
) -> Pipeline:
    """The pipeline of the applied mode. Closing it closes `model` too. `own_paths` stay readable."""
    return Pipeline(
        policy,
        model or open_detector(policy.pii_filter, paths, env),
        entities=installed_entities(paths),
        own_paths=own_paths,
    )


def open_detector(settings: PiiFilter, paths: Paths, env: Mapping[str, str]) -> Detector:
    """Imported here, so that each mode loads only its own libraries."""
    if settings.mode is Mode.LOCAL_JS:
        from agentctl.detect.rampart import RampartDetector

        return RampartDetector(paths.local_js_weights, parameters=model_parameters(settings))
    url = env.get("AGENTCTL_PII_BASE_URL") or settings.infer_url
    if url is None:
        raise AgentctlError(
            "the filter is off", next_step="run `agentctl pii-filter set --local`, then apply"
        )
    from agentctl.detect.kserve.client import KServeDetector

    return KServeDetector(url, key=env.get(DETECTOR_KEY), env=env, parameters=model_parameters(settings))
