"""Replies of Google's Gemini API."""

from typing import Any

from agentctl.gateway.nodes import dig, objects
from agentctl.gateway.restoring.restorer import ReplyRestorer, StoppedCall
from agentctl.gateway.walk import Node

_SIGNATURE = "thoughtSignature"


def is_thought(part: Node) -> bool:
    return part.get("thought") is True


class GoogleRestorer(ReplyRestorer):
    """A call comes whole in one part, so it waits only for its check."""

    _is_signed = staticmethod(is_thought)
    _signature: Any = None
    """That of a refused call. The API signs the first call of a turn, and wants it back there."""

    async def whole(self, reply: Node) -> Node:
        candidates = objects(reply.get("candidates"))
        contents = [candidate.pop("content", None) for candidate in candidates]
        restored: Node = self._restored(reply)
        for candidate, content in zip(objects(restored.get("candidates")), contents, strict=True):
            if parts := [await self._part(part) for part in objects(dig(content, "parts"))]:
                candidate["content"] = content | {"parts": parts}
            elif content is not None:
                candidate["content"] = content
        return restored

    async def _part(self, part: Node) -> Any:
        call = part.get("functionCall")
        if not isinstance(call, dict):
            return self._restored(part)
        arguments = await self._call(call.get("id"), call.get("name"), call.get("args") or {})
        if isinstance(arguments, StoppedCall):
            self._signature = part.get(_SIGNATURE) or self._signature
            return {"text": arguments.text}
        signed, self._signature = {_SIGNATURE: self._signature} if self._signature else {}, None
        return signed | part | {"functionCall": call | {"args": arguments} if arguments else call}

    async def event(self, event: Node) -> list[Node]:
        if event.get("error"):
            return [*self.abort(), event]
        candidates = objects(event.get("candidates"))
        all_held = [await self._restore_candidate(candidate) for candidate in candidates]
        # SDKs replay an empty part, which the API refuses, and take a chunk with no part for a failed reply.
        return [] if candidates and all(all_held) else [event]

    def abort(self) -> list[Node]:
        return [{"candidates": [candidate]} for candidate in self._end()]

    async def _restore_candidate(self, candidate: Node) -> bool:
        """True if nothing is left of it but text that is held."""
        index, received = candidate.get("index", 0), objects(dig(candidate.pop("content", None), "parts"))
        parts = [restored for part in received for restored in await self._streamed_part(index, part)]
        if candidate.get("finishReason"):
            parts += self._held_parts(index)
        candidate.update(self._restored(candidate))
        if parts:
            candidate["content"] = {"role": "model", "parts": parts}
        return bool(received) and not parts and candidate.keys() <= {"index", "safetyRatings"}

    async def _streamed_part(self, index: int, part: Node) -> list[Node]:
        if is_thought(part):
            return [part]
        if not isinstance(part.get("text"), str):
            return [*self._held_parts(index), await self._part(part)]

        def carrier(held: str) -> Node:
            return {"index": index, "content": {"role": "model", "parts": [{"text": held}]}}

        text = self._feed((index,), part["text"], carrier, json=self._json_reply)
        return [] if part["text"] and not text and len(part) == 1 else [part | {"text": text}]

    def _held_parts(self, index: int) -> list[Node]:
        return [part for candidate in self._end(index) for part in candidate["content"]["parts"]]
