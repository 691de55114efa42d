"""The graph of one key-value head of openai/privacy-filter's attention, and of the queries that share it."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx

from agentctl.detect.models.graph import FLOAT, INT32, Graph, shape
from agentctl.detect.models.moe_layout import HEAD_SIZE, HEADS, KV_HEADS
from agentctl.detect.models.network import Floats

_GROUP = HEADS // KV_HEADS
_SLOT = HEAD_SIZE + 1
"""A head and one more column. There a query holds its head's sink logit, and only the sink's key is 1."""


def save_attention(tensor: Callable[[str], Floats], kv_head: int, data: BinaryIO, path: Path) -> None:
    """From the stream and `moe_band`'s inputs to this head's part of the layer's output projection."""

    def own(name: str, axis: int = 0) -> Floats:
        return np.split(tensor(f"self_attn.{name}"), KV_HEADS, axis)[kv_head]

    graph = Graph(
        data, stream=FLOAT, cos=FLOAT, sin=FLOAT, queries=INT32, keys=INT32, masks=FLOAT, results=INT32
    )
    normal = graph.rms_norm("stream", tensor("input_layernorm.weight"))
    scale = HEAD_SIZE**-0.5
    query = _rotated(graph, normal, own("q_proj.weight") * scale, own("q_proj.bias") * scale, own("sinks"))
    key = _rotated(graph, normal, own("k_proj.weight"), own("k_proj.bias"), 0)
    value = graph.linear(normal, own("v_proj.weight"), own("v_proj.bias"))
    key = graph.op("Concat", key, np.eye(_SLOT, dtype=np.float32)[-1:], axis=0)
    value = graph.op("Concat", value, np.zeros((1, HEAD_SIZE), np.float32), axis=0)
    blocks = graph.op(
        "Scan", "queries", "keys", "masks", num_scan_inputs=3, body=_block(data, query, key, value)
    )
    attended = graph.op("Gather", graph.op("Reshape", blocks, shape(-1, _GROUP * HEAD_SIZE)), "results")
    graph.save(path, graph.linear(attended, own("o_proj.weight", axis=1)))


def _rotated(graph: Graph, normal: str, weight: Floats, bias: Floats, extra: Floats | float) -> str:
    heads = len(bias) // HEAD_SIZE
    ends = HEAD_SIZE * np.arange(1, heads + 1)
    slots = graph.linear(normal, np.insert(weight, ends, 0, axis=0), np.insert(bias, ends, extra))
    options = {"interleaved": 1, "num_heads": heads, "rotary_embedding_dim": HEAD_SIZE}
    rotated = graph.op("RotaryEmbedding", graph.op("Unsqueeze", slots, shape(0)), "cos", "sin", **options)
    return graph.op("Squeeze", rotated, shape(0))


def _block(data: BinaryIO, query: str, key: str, value: str) -> onnx.GraphProto:
    """One block of queries at a time, so that its scores stay in the processor's cache."""
    body = Graph(data, "block.", own_queries=INT32, own_keys=INT32, mask=FLOAT)
    queries = body.op("Reshape", body.op("Gather", query, "own_queries"), shape(-1, _GROUP, _SLOT))
    scores = body.op("com.microsoft.FusedMatMul", queries, body.op("Gather", key, "own_keys"), transB=1)
    weights = body.op("Softmax", body.op("Add", scores, "mask"))
    return body.as_body(body.op("MatMul", weights, body.op("Gather", value, "own_keys")), rank=3)
