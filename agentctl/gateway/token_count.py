"""Reads from a reply, in any of the four wire formats, how many tokens its request used."""

import re

import msgspec
from msgspec import Struct

from agentctl.audit.events import TokenUsage
from agentctl.gateway import sse
from agentctl.gateway.refusal import MAX_BODY

_HAS_USAGE = re.compile(rb'"usage(?:Metadata)?"\s*:\s*\{')
_BLANK_LINES = (b"\n\n", b"\r\n\r\n", b"\r\r")
_Number = int | float | None


class _Details(Struct):
    cached_tokens: _Number = None


class _Usage(Struct):
    """The `usage` of Anthropic's format, and of both of OpenAI's."""

    input_tokens: _Number = None
    output_tokens: _Number = None
    cache_creation_input_tokens: _Number = None
    cache_read_input_tokens: _Number = None
    input_tokens_details: _Details | None = None
    prompt_tokens: _Number = None
    completion_tokens: _Number = None
    prompt_tokens_details: _Details | None = None

    def counts(self) -> dict[str, _Number]:
        details = self.input_tokens_details or self.prompt_tokens_details or _Details()
        # Anthropic's `input_tokens` leaves out what the cache took or gave. OpenAI's holds it.
        is_anthropic = self.prompt_tokens is None
        return {
            "prompt": self.input_tokens if is_anthropic else self.prompt_tokens,
            "cache written": self.cache_creation_input_tokens if is_anthropic else None,
            "cache read": self.cache_read_input_tokens if is_anthropic else None,
            "cached": self.cache_read_input_tokens or details.cached_tokens,
            "reply": self.output_tokens or self.completion_tokens,
        }


class _GoogleUsage(Struct, rename="camel"):
    prompt_token_count: _Number = None
    tool_use_prompt_token_count: _Number = None
    cached_content_token_count: _Number = None
    candidates_token_count: _Number = None
    thoughts_token_count: _Number = None

    def counts(self) -> dict[str, _Number]:
        return {
            "prompt": self.prompt_token_count,
            "tool prompts": self.tool_use_prompt_token_count,
            "cached": self.cached_content_token_count,
            "reply": self.candidates_token_count,
            "thoughts": self.thoughts_token_count,
        }


class _Inner(Struct):
    usage: _Usage | None = None


class _Reply(Struct):
    """A whole reply, or one event of a stream."""

    usage: _Usage | None = None
    google: _GoogleUsage | None = msgspec.field(default=None, name="usageMetadata")
    message: _Inner | None = None
    response: _Inner | None = None


_decoder = msgspec.json.Decoder(_Reply)


class TokenCounter:
    """Follows one reply. Only the events that hold a count are parsed."""

    def __init__(self) -> None:
        self.bytes = 0
        self._events = 0
        self._pending = bytearray()
        self._counts: dict[str, int] = {}

    def read_whole(self, body: bytes) -> None:
        self.bytes += len(body)
        self._read(body)

    def read_chunk(self, chunk: bytes) -> None:
        self.bytes += len(chunk)
        self._events += chunk.count(b"data:")
        searched = max(len(self._pending) - 3, 0)
        self._pending += chunk
        end = max(self._pending.rfind(blank, searched) for blank in _BLANK_LINES)
        if end >= 0 or len(self._pending) > MAX_BODY:
            self._read_events(end if end >= 0 else len(self._pending))

    def _read_events(self, end: int) -> None:
        if _HAS_USAGE.search(self._pending, 0, end):
            for event in sse.EventReader().feed(bytes(self._pending[:end]) + b"\n\n"):
                if event.data and _HAS_USAGE.search(event.data):
                    self._read(event.data)
        del self._pending[:end]

    def _read(self, data: bytes) -> None:
        try:
            reply = _decoder.decode(data)
        except (ValueError, RecursionError):
            return
        inner = reply.message or reply.response
        if usage := reply.usage or reply.google or (inner and inner.usage):
            # A stream's counts are running totals, and a later event may leave one out.
            for name, count in usage.counts().items():
                self._counts[name] = max(self._counts.get(name, 0), min(int(count or 0), 2**40))

    def tokens(self, bytes_sent: int) -> TokenUsage:
        """Where the provider gave no count, an estimate: an event of a stream is about one token."""
        self._read_events(len(self._pending))
        counts = self._counts
        if not any(counts.values()):
            output = self._events or self.bytes // TokenUsage.BYTES_EACH
            return TokenUsage(bytes_sent // TokenUsage.BYTES_EACH, output, estimated=True)
        output = counts["reply"] + counts.get("thoughts", 0)
        return TokenUsage(sum(counts.values()) - output - counts["cached"], output, counts["cached"])
