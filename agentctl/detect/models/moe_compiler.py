"""Compiles the openai/privacy-filter checkpoint into ONNX graphs, one tensor at a time.

Each expert is a plain 8-bit matrix product over the tokens routed to it, which ONNX Runtime runs more
than twice as fast as its fused mixture-of-experts operator. Attention and embeddings keep their
precision: rounding them changes far more labels than rounding the experts does.
"""

import shutil
from pathlib import Path
from typing import BinaryIO

import numpy as np

from agentctl.detect.models import moe_layout as layout
from agentctl.detect.models.bpe import write_vocabulary
from agentctl.detect.models.checkpoint import Checkpoint
from agentctl.detect.models.graph import FLOAT, INT32, INT64, UINT8, Graph, scalar, shape
from agentctl.detect.models.moe_layout import HEAD_SIZE, HEADS, KV_HEADS, WIDTH
from agentctl.detect.models.network import Floats

_GROUP = HEADS // KV_HEADS
_SLOT = HEAD_SIZE + 1
"""A head, and one more column through which a query meets its head's attention sink."""
_STREAM = {"residual": FLOAT, "shares": FLOAT, "answers": FLOAT}
_BAND = {"cos": FLOAT, "sin": FLOAT, "queries": INT32, "keys": INT32, "mask": FLOAT, "results": INT32}


def compile_checkpoint(source: Path, target: Path) -> None:
    checkpoint = Checkpoint(source / "model.safetensors")
    shutil.copyfile(source / "config.json", target / "config.json")
    write_vocabulary(source / "tokenizer.json", target / layout.VOCABULARY)
    with (target / layout.EMBEDDINGS).open("wb") as file:
        file.writelines(checkpoint.raw("model.embed_tokens.weight"))
    with (target / layout.WEIGHTS).open("wb") as data:
        for number in range(layout.LAYERS):
            _Layer(checkpoint, number, data).save(target)
        graph = Graph(data, **_STREAM)
        normal = _normalize(graph, _add_answers(graph), checkpoint.tensor("model.norm.weight"))
        logits = _linear(graph, normal, checkpoint.tensor("score.weight"), checkpoint.tensor("score.bias"))
        graph.save(target / layout.HEAD, logits)


def _linear(graph: Graph, rows: str, weight: Floats, bias: Floats) -> str:
    return graph.op("Gemm", rows, weight.T, bias)


def _normalize(graph: Graph, rows: str, weight: Floats) -> str:
    return graph.op("RMSNormalization", rows, weight, epsilon=1e-5)


def _add_answers(graph: Graph) -> str:
    """The residual stream, plus the previous layer's experts' answers in the router's shares."""
    mixed = graph.op("MatMul", graph.op("Unsqueeze", "shares", shape(1)), "answers")
    return graph.op("Add", "residual", graph.op("Squeeze", mixed, shape(1)))


def _widen_heads(array: Floats, extra: Floats | float = 0) -> Floats:
    heads = array.reshape(-1, HEAD_SIZE, *array.shape[1:])
    wide = np.insert(heads, HEAD_SIZE, extra, axis=1)
    return wide.reshape(-1, *array.shape[1:])


class _Layer:
    def __init__(self, checkpoint: Checkpoint, number: int, data: BinaryIO) -> None:
        self._checkpoint, self._number, self._data = checkpoint, number, data

    def save(self, folder: Path) -> None:
        self._save_attention(folder / layout.attention_file(self._number))
        for first in range(0, layout.EXPERTS, layout.SHARD):
            self._save_shard(
                folder / layout.shard_file(self._number, first), range(first, first + layout.SHARD)
            )

    def _tensor(self, name: str, index: int | None = None) -> Floats:
        return self._checkpoint.tensor(f"model.layers.{self._number}.{name}", index)

    def _pair(self, name: str) -> tuple[Floats, Floats]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _save_attention(self, path: Path) -> None:
        """From the stream to the stream after attention, the router's choice and the experts' input."""
        graph = Graph(self._data, **(_STREAM if self._number else {"residual": FLOAT}), **_BAND)
        stream = _add_answers(graph) if self._number else "residual"
        attended = self._attend(graph, _normalize(graph, stream, self._tensor("input_layernorm.weight")))
        stream = graph.op("Add", stream, _linear(graph, attended, *self._pair("self_attn.o_proj")))
        normal = _normalize(graph, stream, self._tensor("post_attention_layernorm.weight"))
        votes = _linear(graph, normal, *self._pair("mlp.router"))
        best, chosen = graph.multi("TopK", 2, votes, shape(layout.EXPERTS_PER_TOKEN))
        graph.save(path, stream, graph.op("Softmax", best), chosen, *graph.quantize_rows(normal))

    def _attend(self, graph: Graph, normal: str) -> str:
        """Attention within blocks, which `moe_band` describes by rows of (token, key-value head)."""
        weight, bias = (part / HEAD_SIZE**0.5 for part in self._pair("self_attn.q_proj"))
        query = self._rotated(graph, normal, weight, _widen_heads(bias, self._tensor("self_attn.sinks")))
        query = graph.op("Gather", graph.op("Reshape", query, shape(-1, _GROUP * _SLOT)), "queries")
        weight, bias = self._pair("self_attn.k_proj")
        key = self._rotated(graph, normal, weight, _widen_heads(bias))
        key = self._in_blocks(graph, key, sink=np.eye(_SLOT, dtype=np.float32)[-1:])
        value = _linear(graph, normal, *self._pair("self_attn.v_proj"))
        value = self._in_blocks(graph, value, sink=np.zeros((1, HEAD_SIZE), np.float32))

        query = graph.op("Reshape", query, shape(0, 0, -1, _SLOT))
        scores = graph.op("com.microsoft.FusedMatMul", query, key, transB=1)
        by_token = graph.op("Concat", shape(0, 0, -1, _GROUP), graph.op("Shape", scores, start=3), axis=0)
        masked = graph.op("Add", graph.op("Reshape", scores, by_token), "mask")
        weights = graph.op("Reshape", graph.op("Softmax", masked), graph.op("Shape", scores))
        mixed = graph.op("Reshape", graph.op("MatMul", weights, value), shape(-1, _GROUP * HEAD_SIZE))
        return graph.op("Reshape", graph.op("Gather", mixed, "results"), shape(0, -1))

    @staticmethod
    def _rotated(graph: Graph, normal: str, weight: Floats, wide_bias: Floats) -> str:
        heads = graph.op("Unsqueeze", _linear(graph, normal, _widen_heads(weight), wide_bias), shape(0))
        options = {"interleaved": 1, "num_heads": len(wide_bias) // _SLOT, "rotary_embedding_dim": HEAD_SIZE}
        return graph.op("RotaryEmbedding", heads, "cos", "sin", **options)

    @staticmethod
    def _in_blocks(graph: Graph, heads: str, sink: Floats) -> str:
        rows = graph.op("Reshape", heads, shape(-1, sink.size))
        return graph.op("Gather", graph.op("Concat", rows, sink, axis=0), "keys")

    def _save_shard(self, path: Path, experts: range) -> None:
        """The answers for `tokens`, which are sorted by expert: `counts` of each."""
        graph = Graph(self._data, rows=UINT8, scales=FLOAT, tokens=INT64, experts=INT64, counts=INT64)
        own = graph.op("Sub", "experts", shape(experts.start))

        def split(rows: str) -> list[str]:
            return graph.multi("Split", len(experts), rows, "counts")

        def project(parts: list[str], scales: str, name: str, columns: slice) -> str:
            weights = (self._tensor(f"mlp.experts.{name}", expert)[:, columns] for expert in experts)
            products = graph.op("Concat", *map(graph.integer_product, parts, weights), axis=0)
            biases = self._tensor(f"mlp.experts.{name}_bias")[experts, columns]
            return graph.op("Add", graph.op("Mul", products, scales), graph.op("Gather", biases, own))

        parts, scales = split(graph.op("Gather", "rows", "tokens")), graph.op("Gather", "scales", "tokens")
        gate = graph.op("Clip", project(parts, scales, "gate_up_proj", slice(WIDTH)), "", scalar(7))
        up = graph.op(
            "Clip", project(parts, scales, "gate_up_proj", slice(WIDTH, None)), scalar(-7), scalar(7)
        )
        gate = graph.op("com.microsoft.QuickGelu", gate, alpha=1.702)
        hidden, scales = graph.quantize_rows(graph.op("Mul", gate, graph.op("Add", up, scalar(1))))
        graph.save(path, project(split(hidden), scales, "down_proj", slice(None)))
