"""OpenAI's Chat Completions API, and the servers that copy it."""

import re
from collections.abc import Collection

import msgspec

from agentctl.gateway.codecs.codec import with_guidance
from agentctl.gateway.codecs.openai import ROLES, SHARED_NAMES, SHARED_NESTED, OpenAI, replace_file
from agentctl.gateway.nodes import dig
from agentctl.gateway.restoring.completions import CompletionsRestorer, is_reasoning_detail
from agentctl.gateway.walk import Grammar, Node, Walk, split_data_url, words

_MEDIA = {"image_url": "image", "input_audio": "audio", "audio_url": "audio", "video_url": "video"}


def _visit(node: Node, walk: Walk) -> Collection[str]:
    kind = str(node.get("type"))
    walk.role = ROLES.get(str(node.get("role")), walk.role)
    if is_reasoning_detail(node) and (node.get("signature") or kind == "reasoning.encrypted"):
        walk.unread.append(str(node.get("text")))
        return ("text", "data", "signature")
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


class Completions(OpenAI):
    routes = re.compile(r"/chat/completions")
    messages = "messages"
    restorer = CompletionsRestorer
    grammar = Grammar(
        _visit,
        nested=words(
            f"{SHARED_NESTED} tool_calls function function_call functions custom file audio response_format "
            "json_schema prediction reasoning_content reasoning_details summary extra_content google "
            "thinking web_search_options allowed_tools"
        ),
        names=words(
            f"{SHARED_NAMES} tool_call_id file_id function_call reasoning_effort modalities voice "
            "thought_signature"
        ),
        tools=words("function function_call functions custom json_schema"),
        schemas=words("parameters schema"),
        encoded=words("arguments"),
    )

    def guide(self, body: Node, guidance: str) -> None:
        # Some chat templates allow a single system message.
        messages = body["messages"]
        first = msgspec.json.decode(messages[0]) if messages else None
        if dig(first, "role") in ("system", "developer") and first:
            messages[0] = first | {"content": with_guidance(first.get("content"), guidance)}
        else:
            messages.insert(0, {"role": "system", "content": guidance})

    def wants_json(self, body: Node) -> bool:
        return dig(body, "response_format", "type") in ("json_object", "json_schema")
