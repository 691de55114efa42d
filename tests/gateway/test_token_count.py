import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentctl.audit.events import TokenUsage
from agentctl.gateway.token_count import TokenCounter

ANTHROPIC = {"input_tokens": 10, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 70}
COMPLETIONS = {"prompt_tokens": 100, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 70}}
RESPONSES = {"input_tokens": 100, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 70}}
GOOGLE = {"promptTokenCount": 100, "cachedContentTokenCount": 70, "thoughtsTokenCount": 4}
STREAMS = {
    "anthropic": [
        {"message": {"usage": ANTHROPIC | {"output_tokens": 1}}},
        {"delta": {"text": '"usage": {"input_tokens": 999}'}},
        {"usage": {"output_tokens": 9}},
    ],
    "completions": [{"usage": None}, {"choices": [], "usage": COMPLETIONS}],
    "responses": [{"response": {"usage": None}}, {"response": {"usage": RESPONSES}}],
    "google": [{"usageMetadata": GOOGLE | {"candidatesTokenCount": n}} for n in (2, 5)],
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("events", STREAMS.values(), ids=STREAMS)
def test_each_format_gives_the_same_count_wherever_its_stream_is_cut(events, newline):
    stream = "".join(f"data: {json.dumps(event)}{newline * 2}" for event in events).encode()
    for data in (stream, stream.rstrip()):
        for cut in range(len(data)):
            counter = TokenCounter()
            counter.read_chunk(data[:cut])
            counter.read_chunk(data[cut:])
            assert (counter.tokens(1), counter.bytes) == (TokenUsage(100, 9, 70), len(data))


def test_a_reply_with_no_count_is_estimated():
    counter = TokenCounter()
    counter.read_chunk(b'data: {"a": 1}\n\n' * 3)
    assert counter.tokens(400) == TokenUsage(100, 3, estimated=True)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from([*ANTHROPIC, *COMPLETIONS]), st.integers() | st.floats() | st.text()))
def test_no_count_is_negative_or_an_error(usage):
    counter = TokenCounter()
    counter.read_whole(json.dumps({"usage": usage}).encode())
    tokens = counter.tokens(8)
    assert min(tokens.input, tokens.output, tokens.cached) >= 0
