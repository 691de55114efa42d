"""Requests to OpenAI's Chat Completions API."""

import re
from collections.abc import Collection

from agentctl.gateway.attachments.attachment import Picture
from agentctl.gateway.codecs.grammars.constraints import visit_constraint
from agentctl.gateway.codecs.grammars.openai import (
    ROLES,
    SHARED_NAMES,
    SHARED_NESTED,
    detail_of,
    replace_file,
)
from agentctl.gateway.nodes import dig
from agentctl.gateway.restoring.completions import is_reasoning_detail
from agentctl.gateway.walk import Grammar, Node, Walk, split_data_url, words

_TOKEN_NUMBER = re.compile(r"\d{1,7}")
_MEDIA = {"image_url": "image", "input_audio": "audio", "audio_url": "audio", "video_url": "video"}


def _picture(picture: Picture, original: Node) -> Node:
    return {"type": "image_url", "image_url": {"url": picture.url, **detail_of(original.get("image_url"))}}


def _visit(node: Node, walk: Walk) -> Collection[str]:
    kind = str(node.get("type"))
    walk.role = ROLES.get(str(node.get("role")), walk.role)
    if is_reasoning_detail(node) and (node.get("signature") or kind == "reasoning.encrypted"):
        walk.unread.append(str(node.get("text")))
        return ("text", "data", "signature")
    if visit_constraint(node, walk):
        return ("definition",)
    if isinstance(bias := node.get("logit_bias"), dict) and all(map(_TOKEN_NUMBER.fullmatch, bias)):
        return ("logit_bias",) if all(isinstance(value, int | float) for value in bias.values()) else ()
    if kind in _MEDIA:
        media_type, data = split_data_url(dig(node, kind, "url"), _MEDIA[kind])
        return tuple(node) if walk.attachment(node, media_type, data, becomes={"type": "text"}) else (kind,)
    if (
        kind == "file"
        and isinstance(node.get("file"), dict)
        and replace_file(node, node["file"], walk, "text")
    ):
        return tuple(node)
    return ("file_data",) if "file_data" in node and walk.passes_attachments else ()


GRAMMAR = Grammar(
    _visit,
    _picture,
    nested=words(
        f"{SHARED_NESTED} tool_calls function function_call functions custom file audio response_format "
        "json_schema prediction reasoning_content reasoning_details summary extra_content google thinking "
        "web_search_options allowed_tools grammar voice policy.input policy.output"
    ),
    names=words(
        f"{SHARED_NAMES} tool_call_id file_id function_call reasoning_effort modalities voice "
        "thought_signature reasoning_opaque"
    ),
    tools=words("function function_call functions custom json_schema"),
    schemas=words("parameters schema"),
    encoded=words("arguments"),
)
