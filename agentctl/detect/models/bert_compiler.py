"""Rebuilds Rampart's graph on 8-bit matrix products, which run twice as fast as its 4-bit ones."""

import shutil
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx
from onnx import numpy_helper

from agentctl.detect.models.bert import GRAPH
from agentctl.detect.models.graph import INT32, Graph, shape
from agentctl.detect.models.network import Floats

_LAYERS, _HEADS = 6, 12


def compile_checkpoint(source: Path, target: Path) -> None:
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(source / name, target / name)
    with (target / "weights.bin").open("wb") as data:
        _Bert(onnx.load(source / "onnx/model_q4.onnx").graph, data).save(target / GRAPH)


class _Bert:
    def __init__(self, published: onnx.GraphProto, data: BinaryIO) -> None:
        self._tensors = {tensor.name: numpy_helper.to_array(tensor) for tensor in published.initializer}
        self._products = {
            node.name.removesuffix("/MatMul_Q4").strip("/").replace("/", "."): node.input[1:]
            for node in published.node
            if node.op_type == "MatMulNBits"
        }
        self._graph = Graph(data, ids=INT32)

    def save(self, path: Path) -> None:
        graph, streams = self._graph, [self._embed()]
        for number in range(_LAYERS):
            streams.append(self._layer(streams[-1], f"bert.encoder.layer.{number}"))
        logits = graph.op("Gemm", streams[-1], self._weight("classifier"), self._tensors["classifier.bias"])
        graph.save(path, logits, graph.op("Concat", streams[1], streams[_LAYERS // 2], axis=1))

    def _embed(self) -> str:
        graph = self._graph

        def look_up(table: str, indices: str) -> str:
            parts = ("quantized", "scale", "zero_point")
            rows, scale, zero = (self._tensors[f"bert.embeddings.{table}.weight_{part}"] for part in parts)
            return graph.op("DequantizeLinear", graph.op("Gather", rows, indices), scale, zero)

        start, step = np.array(0), np.array(1)
        positions = look_up("position_embeddings", graph.op("Range", start, graph.op("Size", "ids"), step))
        kind = look_up("token_type_embeddings", graph.op("Identity", shape(0)))
        words = graph.op("Add", look_up("word_embeddings", "ids"), kind)
        return self._add_and_normalize(words, positions, "bert.embeddings")

    def _layer(self, stream: str, name: str) -> str:
        graph = self._graph
        parts = self._linear(stream, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        batched = (graph.op("Unsqueeze", part, shape(0)) for part in parts)
        attended = graph.op("com.microsoft.MultiHeadAttention", *batched, num_heads=_HEADS)
        stream = self._output(stream, graph.op("Squeeze", attended, shape(0)), f"{name}.attention.output")
        hidden = graph.op("Gelu", *self._linear(stream, f"{name}.intermediate.dense"))
        return self._output(stream, hidden, f"{name}.output")

    def _output(self, stream: str, rows: str, name: str) -> str:
        return self._add_and_normalize(stream, self._linear(rows, f"{name}.dense")[0], name)

    def _add_and_normalize(self, first: str, second: str, name: str) -> str:
        weight, bias = (self._tensors[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total = self._graph.op("Add", first, second)
        return self._graph.op("LayerNormalization", total, weight, bias, epsilon=1e-12)

    def _linear(self, rows: str, *names: str) -> list[str]:
        graph = self._graph
        quantized, scales = graph.quantize_rows(rows)
        products = {name: graph.integer_product(quantized, self._weight(name)) for name in names}
        return [
            graph.op("Add", graph.op("Mul", product, scales), self._tensors[f"{name}.bias"])
            for name, product in products.items()
        ]

    def _weight(self, name: str) -> Floats:
        """`MatMulNBits` holds each column in blocks with one scale: two values a byte, offset by eight."""
        packed, scales = (self._tensors[tensor] for tensor in self._products[name])
        values = np.stack([packed & 15, packed >> 4], axis=-1).reshape(*packed.shape[:2], -1)
        blocks: Floats = (values.astype(np.float32) - 8) * scales.reshape(*packed.shape[:2], 1)
        return blocks.reshape(len(packed), -1).T
