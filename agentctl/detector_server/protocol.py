"""KServe v2 inference requests and replies, with JSON or binary tensors."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct, field

from agentctl.detect.kserve.client import INPUT, OUTPUT
from agentctl.detect.spans import Span
from agentctl.detector_server.settings import MAX_STRINGS

HEADER_LENGTH = "Inference-Header-Content-Length"
_Size = Annotated[int, Meta(ge=0)]


class BadRequest(Exception):
    """The message says what is wrong, and never quotes a text."""


class _TensorParameters(Struct):
    binary_data_size: _Size | None = None
    binary_data: bool | None = None


class _Input(Struct):
    name: str
    datatype: Literal["BYTES"]
    shape: Annotated[list[_Size], Meta(max_length=2)]
    data: list[str | list[str]] | None = None
    parameters: _TensorParameters | None = None


class _Output(Struct):
    name: str
    parameters: _TensorParameters | None = None


class _Parameters(Struct):
    binary_data_output: bool = False
    recall: Annotated[int, Meta(ge=-3, le=3)] = 0
    cache_scope: Annotated[str, Meta(max_length=128)] = ""
    long_texts: bool = False


class _Request(Struct):
    inputs: list[_Input]
    id: str | None = None
    parameters: _Parameters | None = None
    outputs: list[_Output] | None = field(default_factory=list)


class InferCall(NamedTuple):
    """A checked inference request."""

    texts: list[str]
    recall: int = 0
    cache_scope: str = ""
    id: str | None = None
    binary_reply: bool = False
    long_texts: bool = False
    """Whether only the tokens that the model must read count towards the limit."""


def parse(body: bytes, header_length: str | None) -> InferCall:
    header, tail = _split(body, header_length)
    try:
        # The standard parser, because JavaScript's strings may hold lone surrogates.
        request = msgspec.convert(json.loads(header), _Request)
    except msgspec.ValidationError as error:
        raise BadRequest(f"not an inference request: {error}") from None
    except (ValueError, RecursionError):
        raise BadRequest("the body is not valid JSON") from None
    if [tensor.name for tensor in request.inputs] != [INPUT]:
        raise BadRequest(f"there must be one input, named {INPUT!r}")
    parameters = request.parameters or _Parameters()
    binary = _wants_binary(request.outputs or [], parameters.binary_data_output)
    return InferCall(
        _texts(request.inputs[0], tail),
        parameters.recall,
        parameters.cache_scope,
        request.id,
        binary,
        parameters.long_texts,
    )


def reply(call: InferCall, model: str, found: Sequence[Sequence[Span]]) -> tuple[bytes, int | None]:
    """The body, and the length of its JSON part if a binary tensor follows that."""
    arrays = [json.dumps(list(map(_as_json, spans))) for spans in found]
    tensor: dict[str, Any] = {"name": OUTPUT, "datatype": "BYTES", "shape": [len(arrays)]}
    message = {"model_name": model, "outputs": [tensor], **({} if call.id is None else {"id": call.id})}
    if not call.binary_reply:
        tensor["data"] = arrays
        return json.dumps(message).encode(), None
    tail = b"".join(len(array).to_bytes(4, "little") + array.encode("ascii") for array in arrays)
    tensor["parameters"] = {"binary_data_size": len(tail)}
    header = json.dumps(message).encode()
    return header + tail, len(header)


def _as_json(span: Span) -> dict[str, Any]:
    doubt = {"doubtful": True} if span.is_doubtful else {}
    return {"start": span.start, "end": span.end, "label": span.label, **doubt}


def _split(body: bytes, header_length: str | None) -> tuple[bytes, bytes]:
    try:
        length = len(body) if header_length is None else int(header_length)
    except ValueError:
        length = -1
    if not 0 <= length <= len(body):
        raise BadRequest(f"{HEADER_LENGTH} must be a length within the body")
    return body[:length], body[length:]


def _wants_binary(outputs: list[_Output], default: bool) -> bool:
    if [output.name for output in outputs] not in ([], [OUTPUT]):
        raise BadRequest(f"the only output is {OUTPUT!r}")
    chosen = outputs[0].parameters.binary_data if outputs and outputs[0].parameters else None
    return default if chosen is None else chosen


def _texts(tensor: _Input, tail: bytes) -> list[str]:
    count = math.prod(tensor.shape)
    if count > MAX_STRINGS:
        raise BadRequest(f"a call may hold at most {MAX_STRINGS} strings")
    size = tensor.parameters.binary_data_size if tensor.parameters else None
    if (tensor.data is None) == (size is None) or len(tail) != (size or 0):
        raise BadRequest("the input must have either data, or a binary_data_size that matches the body")
    rows = _binary_strings(tail, count) if tensor.data is None else tensor.data
    texts = [text for row in rows for text in ([row] if isinstance(row, str) else row)]
    if len(texts) != count:
        raise BadRequest("the input's shape does not match its number of strings")
    return texts


def _binary_strings(data: bytes, count: int) -> Iterator[str]:
    end = 0
    for _ in range(count):
        start = end + 4
        end = start + int.from_bytes(data[end:start], "little")
        try:
            yield data[start:end].decode()
        except UnicodeDecodeError:
            raise BadRequest("a binary string is not UTF-8") from None
    if end != len(data):
        raise BadRequest("the binary strings do not match the input's shape and size")
