"""OpenAI's Responses API."""

import re
from collections.abc import Collection

from agentctl.gateway.codecs.codec import dig, with_guidance
from agentctl.gateway.codecs.openai import ROLES, SHARED_NAMES, SHARED_NESTED, OpenAI, replace_file
from agentctl.gateway.refusal import not_understood
from agentctl.gateway.reply_streams import ReplyStreams
from agentctl.gateway.walk import Grammar, Node, Walk, split_data_url, words

_TEXT = {"type": "input_text"}
_MEDIA = {"input_image": "image", "input_audio": "audio"}
_PAYLOAD = ("image_url", "input_audio", "file_data", "file_url")
_PLACE = ("output_index", "content_index", "command_index")
_ENDINGS = ("response.completed", "response.incomplete", "response.failed", "error")


def _from_provider(node: Node) -> bool:
    return node.get("type") in ("reasoning", "reasoning_text", "summary_text") or "logprob" in node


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

    def restore(self, reply: Node, lanes: ReplyStreams) -> Node:
        """All but `output` repeats the request, and is no news to the side-log."""
        return {
            key: value
            if key == "error"
            else lanes.whole(value, signed=_from_provider, record=key == "output")
            for key, value in reply.items()
        }

    def restore_event(self, event: Node, lanes: ReplyStreams) -> list[Node]:
        kind = str(event.get("type"))
        held = []
        if kind.endswith(".delta") and isinstance(event.get("delta"), str):
            self._restore_delta(event, kind, lanes)
        elif isinstance(event.get("response"), dict):
            held = lanes.end() if kind in _ENDINGS else []
            event["response"] = self.restore(event["response"], lanes)
        elif kind == "error":
            held = lanes.end()
        elif not kind.startswith("response.reasoning"):
            held = (
                lanes.end(*(event[key] for key in _PLACE if key in event)) if kind.endswith(".done") else []
            )
            event = lanes.whole(event, signed=_from_provider)
        return self._renumbered([*held, event], lanes)

    def _restore_delta(self, event: Node, kind: str, lanes: ReplyStreams) -> None:
        if kind.startswith("response.reasoning") or kind == "response.audio.delta":
            return
        lane = (*(event[key] for key in _PLACE if key in event), kind)
        is_json = "arguments" in kind or (lanes.json_reply and "output_text" in kind)
        event["delta"] = lanes.feed(lane, event["delta"], lambda held: event | {"delta": held}, json=is_json)

    def _renumbered(self, events: list[Node], lanes: ReplyStreams) -> list[Node]:
        if isinstance(number := events[-1].get("sequence_number"), int):
            for offset, event in enumerate(events):
                event["sequence_number"] = number + lanes.added + offset
            lanes.added += len(events) - 1
        return events
