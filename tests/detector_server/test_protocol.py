import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentctl.base.errors import AgentctlError
from agentctl.detect.models.tuning import Tuning
from agentctl.detector_server.protocol import BadRequest, parse
from agentctl.detector_server.settings import ServerSettings, read_settings
from tests.support.detector import request_for

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)


def with_input(**changes):
    return json.dumps({"inputs": [request_for("a")["inputs"][0] | changes]}).encode()


def binary(tail, count):
    header = with_input(data=None, shape=[count], parameters={"binary_data_size": len(tail)})
    return header + tail, str(len(header))


@given(st.lists(st.text(), max_size=5))
def test_json_and_binary_tensors_give_the_same_texts(texts):
    tail = b"".join(len(text.encode()).to_bytes(4, "little") + text.encode() for text in texts)
    assert parse(*binary(tail, len(texts))).texts == texts
    assert parse(json.dumps(request_for(*texts)).encode(), None).texts == texts


def test_nested_data_and_lone_surrogates_are_taken():
    assert parse(with_input(shape=[2, 1], data=[["a"], ["\ud83e"]]), None).texts == ["a", "\ud83e"]


def test_an_output_s_own_wish_overrides_the_request_s():
    outputs = [{"name": "spans", "parameters": {"binary_data": False}}]
    message = request_for("a") | {"parameters": {"binary_data_output": True}}
    assert parse(json.dumps(message).encode(), None).binary_reply
    assert not parse(json.dumps(message | {"outputs": outputs}).encode(), None).binary_reply


@pytest.mark.parametrize(
    "request_",
    [
        (b"", None),
        (b"\xff", None),
        (b"[" * 100_000, None),
        (b'{"inputs": []}', None),
        (with_input(name="other"), None),
        (with_input(datatype="FP32"), None),
        (with_input(data=[7]), None),
        (with_input(shape=[2]), None),
        (with_input(shape=[10**30]), None),
        (with_input(), "nine"),
        (with_input(), "99999"),
        (with_input() + b"more", str(len(with_input()))),
        binary(b"\xff\xff\xff\xffa", 1),
        binary(b"\x01\x00\x00\x00\xff", 1),
        binary(b"\x01\x00\x00\x00a", 2),
        (json.dumps(request_for("a") | {"parameters": {"recall": 99}}).encode(), None),
        (json.dumps(request_for("a") | {"outputs": [{"name": "logits"}]}).encode(), None),
    ],
)
def test_a_malformed_request_is_refused(request_):
    with pytest.raises(BadRequest):
        parse(*request_)


@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from(["name", "datatype", "shape", "data", "parameters"]), JSON, max_size=2),
    st.dictionaries(st.sampled_from(["id", "parameters", "outputs", "inputs"]), JSON, max_size=1),
)
def test_fuzzed_fields_are_parsed_or_refused(tensor, message):
    with suppress(BadRequest):
        call = parse(json.dumps(json.loads(with_input(**tensor)) | message).encode(), None)
        assert all(isinstance(text, str) for text in call.texts)


@settings(max_examples=300)
@given(st.binary(max_size=24), st.integers(0, 3))
def test_fuzzed_binary_tensors_are_parsed_exactly_or_refused(tail, count):
    with suppress(BadRequest):
        assert sum(4 + len(text.encode()) for text in parse(*binary(tail, count)).texts) == len(tail)


def test_every_variable_is_read():
    values = {
        "SESSIONS": 4,
        "THREADS": 1,
        "MAX_BATCH": 2,
        "CALL_PASSES": 3,
        "MAX_QUEUE": 12,
        "DEADLINE_S": 0.5,
    }
    env = {f"PII_LOCAL_{name}": str(value) for name, value in values.items()}
    assert read_settings(env) == ServerSettings(Tuning(4, 1, 2, 3), 12, 0.5)


@pytest.mark.parametrize("name", ["PII_LOCAL_SESSIONS", "PII_LOCAL_DEADLINE_S"])
@pytest.mark.parametrize("value", ["0", "-1", "two", "nan", "inf"])
def test_a_wrong_variable_is_named(name, value):
    with pytest.raises(AgentctlError, match=name):
        read_settings({name: value})
