"""Anthropic's Messages API."""

import re
from collections.abc import Collection

from agentctl.gateway.codecs.codec import Codec, with_guidance
from agentctl.gateway.nodes import dig
from agentctl.gateway.restoring.anthropic import AnthropicRestorer, is_signed
from agentctl.gateway.walk import Grammar, Node, Walk, words

_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
}
_TEXT_SOURCE = {"type": "text", "media_type": "text/plain"}


def _visit(node: Node, walk: Walk) -> Collection[str]:
    kind, source = node.get("type"), node.get("source")
    if node.get("role") in ("assistant", "system"):
        walk.role = node["role"]
    if str(kind).endswith("tool_result"):
        walk.role = "toolResult"
    if kind == "redacted_thinking":
        return ("data",)
    if is_signed(node) and (node.get("signature") or node.get("encrypted_content")):
        walk.unread.append(str(node.get("thinking") or node.get("content")))
        return ("thinking", "content", "signature")
    if kind == "url" and "authorization_token" in node:  # an MCP server, which the provider is to call
        return ("url", "authorization_token")
    if (
        kind in ("image", "document")
        and isinstance(source, dict)
        and source.get("type") not in ("text", "content")
    ):
        media_type = str(source.get("media_type") or ("image" if kind == "image" else ""))
        data = source["data"] if isinstance(source.get("data"), str) else None
        if kind == "document":  # it stays one, since citations and fetch results count on that
            walk.attachment(source, media_type, data, becomes=_TEXT_SOURCE, key="data")
            return ("source",)
        replaced = walk.attachment(node, media_type, data, becomes={"type": "text"})
        return tuple(node) if replaced else ("source",)
    if kind == "container_upload" and walk.attachment(node, "", None, becomes={"type": "text"}):
        return tuple(node)
    return ()


class Anthropic(Codec):
    routes = re.compile(r"/v1/messages(?:/count_tokens)?")
    listings = re.compile(r"/v1/models(?:/[\w.:-]+)?")
    messages = "messages"
    restorer = AnthropicRestorer
    grammar = Grammar(
        _visit,
        nested=words(
            "system content text source description thinking tools tool tool_choice tool_references "
            "citations cache_control caller metadata context_management edits keep trigger clear_at_least "
            "output_config format output_format compaction thread container skills mcp_servers "
            "tool_configuration diagnostics fallbacks to resumption"
        ),
        names=words(
            "type role model id tool_use_id tool_id tool_name toolset_name server_name mcp_server_name "
            "file_id media_type ttl scope display effort keep service_tier speed inference_geo status "
            "allowed_callers allowed_tools exclude_tools container skill_id version previous_message_id "
            "fallback_credit_token encrypted_content encrypted_index encrypted_stdout error_code "
            "stop_reason retrieved_at"
        ),
        tools=words("tools tool tool_choice mcp_servers tool_use server_tool_use mcp_tool_use"),
        schemas=words("input_schema schema"),
    )

    def key_header(self, key: str) -> dict[str, str]:
        return {"x-api-key": key}

    def error(self, status: int, message: str) -> Node:
        # A 503 is no `overloaded_error`: Claude Code would show its own words in place of the cause.
        return {"type": "error", "error": {"type": _ERRORS.get(status, "api_error"), "message": message}}

    def guide(self, body: Node, guidance: str) -> None:
        if "system" in body or not self.continues_thread(body):
            body["system"] = with_guidance(body.get("system"), guidance)

    def wants_json(self, body: Node) -> bool:
        return bool(dig(body, "output_config", "format") or body.get("output_format"))

    def continues_thread(self, body: Node) -> bool:
        return bool(dig(body, "thread", "previous_message_id"))

    def compacts(self, path: str, body: Node) -> bool:
        return bool(body.get("compaction"))
