"""Every layer of detection around one model, and the one merge."""

import asyncio
import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.detect.entities import Entities
from agentctl.detect.entity_list import patterns_of
from agentctl.detect.merge import merge, overlapping
from agentctl.detect.scanner import Findings, Scanner
from agentctl.detect.spans import Detector, Span
from agentctl.ledger.applied import Policy
from agentctl.ledger.filtering import PiiFilter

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
        self._entities = Entities(patterns_of(entities)) if entities is not None else None
        header = entities.partition(b"\n")[0] if entities else b""
        self._inputs = (
            policy.pii_filter.model_dump_json(),
            sorted(policy.fleet_names),
            sorted(own_paths),
            header,
        )

    @cached_property
    def _own_fingerprint(self) -> str:
        digest = hashlib.sha256(repr(self._inputs).encode())
        for source in sorted(Path(__file__).parent.rglob("*.py")):
            digest.update(source.read_bytes())
        return digest.hexdigest()

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(
            f"{self._own_fingerprint} {self._model and self._model.fingerprint}".encode()
        ).hexdigest()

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
        hidden, allowed = self.scanner.sift(text, [*self.scanner.matches(text), *guesses])
        listed = self._entities.find(text) if self._entities else []
        spans = merge(text, hidden + listed)
        return Findings(spans, [span for span in merge(text, allowed) if not any(overlapping(span, spans))])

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
        model or model_for(policy.pii_filter, paths, env),
        entities=installed_entities(paths),
        own_paths=own_paths,
    )


def model_for(settings: PiiFilter, paths: Paths, env: Mapping[str, str]) -> Detector:
    """Imported here, so that each mode loads only its own libraries."""
    if settings.mode == "local-js":
        from agentctl.detect.rampart import RampartDetector

        return RampartDetector(paths.local_js_weights, parameters=model_parameters(settings))
    url = env.get("AGENTCTL_PII_BASE_URL") or settings.infer_url
    if url is None:
        raise AgentctlError(
            "the filter is off", next_step="run `agentctl pii-filter set --local`, then apply"
        )
    from agentctl.detect.kserve import KServeDetector

    return KServeDetector(
        url, key=env.get("AGENTCTL_PII_API_KEY"), env=env, parameters=model_parameters(settings)
    )
