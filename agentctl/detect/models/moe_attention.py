"""The graph of one key-value head of openai/privacy-filter's attention, and of the queries that share it."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx

from agentctl.detect.models.graph import FLOAT, INT32, Graph, shape
from agentctl.detect.models.moe_layout import GROUP, HEAD_SIZE, KV_HEADS
from agentctl.detect.models.network import Floats

_SLOT = HEAD_SIZE + 1
"""A head and one more column. There a query holds its head's sink logit, and only the sink's key is 1."""
_LOUD = [14, 47, 98, 121, 132, 276, 466, 510, 608]
"""Columns of the stream that run up to 185 times the median, and would set every row's rounding step."""


def save_attention(
    tensor: Callable[[str], Floats], kv_head: int, data: BinaryIO, path: Path, *, rounded: bool
) -> None:
    """From the stream and `moe_band`'s inputs to this head's part of the layer's output projection."""

    def own(name: str, axis: int = 0) -> Floats:
        return np.split(tensor(f"self_attn.{name}"), KV_HEADS, axis)[kv_head]

    graph = Graph(
        data, stream=FLOAT, cos=FLOAT, sin=FLOAT, queries=INT32, keys=INT32, masks=FLOAT, results=INT32
    )
    normal = graph.rms_norm("stream", tensor("input_layernorm.weight"))
    scale = HEAD_SIZE**-0.5
    query_weights = _slots(own("q_proj.weight") * scale, own("q_proj.bias") * scale, own("sinks"))
    query = (
        _rounded_linear(graph, normal, *query_weights) if rounded else graph.linear(normal, *query_weights)
    )
    query = _rotated(graph, query, GROUP)
    key = _rotated(graph, graph.linear(normal, *_slots(own("k_proj.weight"), own("k_proj.bias"), 0)), 1)
    value = graph.linear(normal, own("v_proj.weight"), own("v_proj.bias"))
    key = graph.op("Concat", key, np.eye(_SLOT, dtype=np.float32)[-1:], axis=0)
    value = graph.op("Concat", value, np.zeros((1, HEAD_SIZE), np.float32), axis=0)
    blocks = graph.op(
        "Scan", "queries", "keys", "masks", num_scan_inputs=3, body=_block(data, query, key, value)
    )
    attended = graph.op("Gather", graph.op("Reshape", blocks, shape(-1, HEAD_SIZE)), "results")
    attended, output = graph.op("Flatten", attended), own("o_proj.weight", axis=1)
    graph.save(path, graph.rounded_product(attended, output.T) if rounded else graph.linear(attended, output))


def _slots(weight: Floats, bias: Floats, extra: Floats | float) -> tuple[Floats, Floats]:
    """A projection that follows each head with a constant."""
    ends = np.arange(HEAD_SIZE, len(bias) + 1, HEAD_SIZE)
    return np.insert(weight, ends, 0, axis=0), np.insert(bias, ends, extra)


def _rounded_linear(graph: Graph, rows: str, weight: Floats, bias: Floats) -> str:
    quiet = np.ones(weight.shape[1], np.float32)
    quiet[_LOUD] = 0
    exact = graph.linear(graph.op("Gather", rows, np.array(_LOUD), axis=1), weight[:, _LOUD], bias)
    return graph.op("Add", graph.rounded_product(graph.op("Mul", rows, quiet), (weight * quiet).T), exact)


def _rotated(graph: Graph, slots: str, heads: int) -> str:
    """One row for each token and head."""
    options = {"interleaved": 1, "num_heads": heads, "rotary_embedding_dim": HEAD_SIZE}
    rotated = graph.op("RotaryEmbedding", graph.op("Unsqueeze", slots, shape(0)), "cos", "sin", **options)
    return graph.op("Reshape", rotated, shape(-1, _SLOT))


def _block(data: BinaryIO, query: str, key: str, value: str) -> onnx.GraphProto:
    """One block of queries at a time, so that its scores stay in the processor's cache."""
    body = Graph(data, "block.", own_queries=INT32, own_keys=INT32, mask=FLOAT)
    queries = body.op("Gather", query, "own_queries")
    scores = body.op("com.microsoft.FusedMatMul", queries, body.op("Gather", key, "own_keys"), transB=1)
    weights = body.op("Softmax", body.op("Add", scores, "mask"))
    return body.as_body(body.op("MatMul", weights, body.op("Gather", value, "own_keys")), rank=3)
