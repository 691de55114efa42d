"""The shape of openai/privacy-filter, and how its compiled form is divided into files."""

LAYERS, WIDTH = 8, 640
KV_HEADS, HEAD_SIZE = 2, 64
GROUP = 7
"""Query heads that share one key-value head."""
REACH = 128
"""How many tokens attention sees each way."""
EXPERTS, EXPERTS_PER_TOKEN = 128, 4
SHARD = 16
"""Experts in one graph. A layer's shards can run on different cores."""

WEIGHTS, EMBEDDINGS, VOCABULARY = "weights.bin", "embeddings.bf16", "vocabulary.msgpack"
MIX, HEAD = "mix.onnx", "head.onnx"


def attention_file(layer: int, kv_head: int) -> str:
    return f"layer{layer}-attention{kv_head}.onnx"


def router_file(layer: int) -> str:
    return f"layer{layer}-router.onnx"


def shard_file(layer: int, first_expert: int) -> str:
    return f"layer{layer}-experts{first_expert}.onnx"
