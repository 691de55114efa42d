"""From texts to spans with a built-in model: excerpt, tokens, logits, spans."""

import asyncio
import math
from collections.abc import Sequence

from agentctl.detect.decoder.decode import decode
from agentctl.detect.decoder.excerpt import EVERYTHING, Excerpt
from agentctl.detect.models.network import Scores
from agentctl.detect.models.runner import Runner
from agentctl.detect.spans import Span, TooLarge

MAX_TOKENS = 75_000
MAX_CHARACTERS = 4 * 2**20

_LONGEST_EXCERPT = 8 * MAX_TOKENS
"""In characters. Ordinary text has half as many for that many tokens."""
_FLOOR, _FLOOR_STEP = -16, 2
"""The log-odds below which a token skips the last layers, and how far each step of `recall` lowers them."""


class Inference:
    """Texts that are within the limits, cut down to what the model will read."""

    def __init__(self, runner: Runner, texts: Sequence[str], recall: int) -> None:
        """Blocks, for a time that is linear in the texts' length. Raises `TooLarge`."""
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise TooLarge(f"the text has more than {MAX_CHARACTERS:,} characters")
        self._runner, self._recall = runner, recall
        self._excerpts = [Excerpt(text, recall, _LONGEST_EXCERPT) for text in texts]
        self._tokens = runner.tokenize([excerpt.text for excerpt in self._excerpts], MAX_TOKENS)
        self.size = sum(map(Excerpt.count, self._excerpts, self._tokens))
        """In tokens, with their repeats."""
        if self.size > MAX_TOKENS:
            raise TooLarge(f"more than {MAX_TOKENS:,} tokens of the text need the model")

    async def spans(self, scope: str = "") -> list[list[Span]]:
        """For each text. Callers with the same `scope` share cached work."""
        if not self.size:
            return [[] for _ in self._excerpts]
        floor = -math.inf if self._recall >= EVERYTHING else _FLOOR - _FLOOR_STEP * max(self._recall, 0)
        texts = [excerpt.text for excerpt in self._excerpts]
        scores = await self._runner.score(texts, self._tokens, scope, floor)
        return await asyncio.to_thread(lambda: list(map(self._decoded, self._excerpts, scores)))

    def _decoded(self, excerpt: Excerpt, scores: Scores) -> list[Span]:
        return decode(excerpt.in_whole(scores), self._recall) if excerpt.text else []
