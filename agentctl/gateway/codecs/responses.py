"""OpenAI's Responses API."""

import re
from collections.abc import Collection

from agentctl.gateway.codecs.codec import with_guidance
from agentctl.gateway.codecs.openai import ROLES, SHARED_NAMES, SHARED_NESTED, OpenAI, replace_file
from agentctl.gateway.nodes import dig
from agentctl.gateway.refusal import not_understood
from agentctl.gateway.restoring.responses import ResponsesRestorer
from agentctl.gateway.walk import Grammar, Node, Walk, split_data_url, words

_TEXT = {"type": "input_text"}
_MEDIA = {"input_image": "image", "input_audio": "audio"}
_PAYLOAD = ("image_url", "input_audio", "file_data", "file_url")


def _visit(node: Node, walk: Walk) -> Collection[str]:
    kind = str(node.get("type"))
    walk.role = ROLES.get(str(node.get("role")), walk.role)
    if kind.endswith(("_call", "reasoning", "program")):
        walk.role = "assistant"
    elif kind.endswith("_output"):
        walk.role = "toolResult"
    if kind == "reasoning" and node.get("encrypted_content"):
        walk.unread.append(str([node.get("summary"), node.get("content")]))
        return ("summary", "content")
    if kind == "mcp":  # a server that the provider is to call
        return ("server_url", "authorization", "headers")
    if kind == "image_generation_call":
        node["result"] = node.get("result") if walk.passes_attachments else None
        return ("result",)
    return _visit_attachment(node, kind, walk)


def _visit_attachment(node: Node, kind: str, walk: Walk) -> Collection[str]:
    if kind == "computer_screenshot":
        if not walk.passes_attachments:  # the format has no place for a note here
            raise not_understood("a screenshot cannot be checked; `--attachments pass` would let it through")
        return _PAYLOAD
    if kind == "input_file":
        return tuple(node) if replace_file(node, dict(node), walk, "input_text") else _PAYLOAD
    if kind in _MEDIA:
        media_type, data = split_data_url(node.get("image_url"), _MEDIA[kind])
        return tuple(node) if walk.attachment(node, media_type, data, becomes=_TEXT) else _PAYLOAD
    return ()


class Responses(OpenAI):
    routes = re.compile(r"/responses(?:/compact|/input_tokens)?")
    messages = "input"
    needs_list = False
    restorer = ResponsesRestorer
    grammar = Grammar(
        _visit,
        nested=words(
            f"{SHARED_NESTED} instructions output summary annotations action operation caller outcome "
            "context_management conversation container environment prompt"
        ),
        names=words(
            f"{SHARED_NAMES} call_id caller_id approval_request_id file_id container_id vector_store_ids "
            "namespace server_label previous_response_id conversation encrypted_content fingerprint include "
            "truncation summary phase execution allowed_tools require_approval button keys action quality "
            "output_format size background environment moderation version"
        ),
        tools=words(
            "tools tool_choice format function_call function_call_output custom_tool_call mcp_call "
            "mcp_approval_request"
        ),
        schemas=words("parameters schema input_schema output_schema"),
        encoded=words("arguments"),
    )

    def guide(self, body: Node, guidance: str) -> None:
        body["instructions"] = with_guidance(body.get("instructions"), guidance)

    def wants_json(self, body: Node) -> bool:
        return dig(body, "text", "format", "type") in ("json_object", "json_schema")

    def continues_thread(self, body: Node) -> bool:
        return bool(body.get("previous_response_id") or body.get("conversation"))

    def compacts(self, path: str, body: Node) -> bool:
        return path.endswith("/compact")
