"""Requests to OpenAI's Responses API."""

from collections.abc import Collection

from agentctl.gateway.attachments.attachment import Picture, Slot
from agentctl.gateway.codecs.grammars.constraints import visit_constraint
from agentctl.gateway.codecs.grammars.openai import (
    ROLES,
    SHARED_NAMES,
    SHARED_NESTED,
    detail_of,
    replace_file,
)
from agentctl.gateway.refusal import not_understood
from agentctl.gateway.walk import Grammar, Node, Walk, split_data_url, words

_TEXT = {"type": "input_text"}
_MEDIA = {"input_image": "image", "input_audio": "audio"}
_PAYLOAD = ("image_url", "input_audio", "file_data", "file_url")


def _picture(picture: Picture, original: Node) -> Node:
    return {"type": "input_image", "image_url": picture.url, "detail": "auto"} | detail_of(original)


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
    if visit_constraint(node, walk):
        return ("definition",)
    if "domain_secrets" in node:  # like the next, a credential that the provider is to use
        return ("domain_secrets",)
    if kind == "mcp":  # a server that the provider is to call
        return ("server_url", "authorization", "headers")
    if kind == "image_generation_call":
        node["result"] = node.get("result") if walk.passes_attachments else None
        return ("result",)
    return _visit_attachment(node, kind, walk)


def _visit_attachment(node: Node, kind: str, walk: Walk) -> Collection[str]:
    if kind == "computer_screenshot":
        if walk.paints_pictures:
            node.pop("file_id", None)
            node.setdefault("image_url", None)
            walk.inline_file(node, "image_url", Slot.PICTURE)
            return ("image_url",)
        if not walk.passes_attachments:  # the format has no place for a note here
            raise not_understood(
                "a screenshot cannot be checked; `--attachments redact` would paint over its personal data, "
                "and `--attachments pass` would let it through"
            )
        return _PAYLOAD
    if kind == "input_file":
        return tuple(node) if replace_file(node, dict(node), walk, "input_text") else _PAYLOAD
    if kind in _MEDIA:
        media_type, data = split_data_url(node.get("image_url"), _MEDIA[kind])
        return tuple(node) if walk.attachment(node, media_type, data, becomes=_TEXT) else _PAYLOAD
    return ()


GRAMMAR = Grammar(
    _visit,
    _picture,
    nested=words(
        f"{SHARED_NESTED} instructions output summary annotations action operation caller outcome "
        "context_management conversation container environment prompt replace experimental access_programs "
        "acknowledged_safety_checks pending_safety_checks actions background_options allowed_tools "
        "require_approval always never network_policy skills definition reference remove filters "
        "ranking_options results sources outputs svg svg_usage moderation_details image persistent "
        "storage_routing error policy.input"
    ),
    names=words(
        f"{SHARED_NAMES} call_id caller_id approval_request_id file_id container_id vector_store_ids "
        "namespace server_label previous_response_id conversation encrypted_content fingerprint include "
        "truncation summary phase execution allowed_tools require_approval button keys action quality "
        "output_format size background environment moderation version reasoning_deadline.reason "
        "cyber completion_window container "
        "continuation_id tool_names file_ids memory_limit video_id allowed_callers complexity connector_id "
        "input_fidelity search_content_types tunnel_id context_compression modalities moderation_stage "
        "categories deadline comparison_response_id ranker reasoning.context generate_summary skill_id "
        "routing_key error.code pending_safety_checks.code acknowledged_safety_checks.code"
    ),
    tools=words(
        "tools tool_choice format function_call function_call_output custom_tool_call mcp_call "
        "mcp_approval_request definition reference remove"
    ),
    schemas=words("parameters schema input_schema output_schema"),
    encoded=words("arguments"),
)
