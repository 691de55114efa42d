"""OpenAI's Chat Completions API, and the servers that copy it."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import msgspec

from agentctl.gateway.codecs.codec import dig, objects, with_guidance
from agentctl.gateway.codecs.openai import ROLES, SHARED_NAMES, SHARED_NESTED, OpenAI, replace_file
from agentctl.gateway.reply_streams import Key, ReplyStreams
from agentctl.gateway.walk import Grammar, Node, Walk, split_data_url, words

_MEDIA = {"image_url": "image", "input_audio": "audio", "audio_url": "audio", "video_url": "video"}
_REASONING = ("reasoning", "reasoning_content")
_PROSE = (("content",), ("refusal",), ("reasoning",), ("reasoning_content",), ("audio", "transcript"))


def _is_reasoning_detail(node: Node) -> bool:
    """OpenRouter's wrapping of another vendor's thinking, which may be signed."""
    return str(node.get("type")).startswith("reasoning.")


def _visit(node: Node, walk: Walk) -> Collection[str]:
    kind = str(node.get("type"))
    walk.role = ROLES.get(str(node.get("role")), walk.role)
    if _is_reasoning_detail(node) and (node.get("signature") or kind == "reasoning.encrypted"):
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


def _pieces(delta: Node, json_reply: bool) -> Iterator[tuple[Key, Node, str, bool]]:
    """Each streamed text in a delta: its lane, the object and key that hold it, and whether it is JSON."""
    places: list[tuple[Key, Any, str]] = [(path, dig(delta, *path[:-1]), path[-1]) for path in _PROSE]
    places += [(("content",), part, "text") for part in objects(delta.get("content"))]
    places.append((("function_call", "arguments"), delta.get("function_call"), "arguments"))
    for call in objects(delta.get("tool_calls")):
        for kind, key in (("function", "arguments"), ("custom", "input")):
            places.append((("tool_calls", call.get("index"), kind, key), call.get(kind), key))
    for lane, holder, key in places:
        if isinstance(holder, dict) and isinstance(holder.get(key), str):
            yield lane, holder, key, key == "arguments" or (json_reply and lane == ("content",))


def _delta(lane: Key, text: str) -> Node:
    if lane[0] == "tool_calls":
        return {"tool_calls": [{"index": lane[1], lane[2]: {lane[3]: text}}]}
    return {lane[0]: {lane[1]: text} if len(lane) == 2 else text}


class Completions(OpenAI):
    routes = re.compile(r"/chat/completions")
    messages = "messages"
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

    def restore(self, reply: Node, lanes: ReplyStreams) -> Node:
        restored: Node = lanes.whole(
            reply, signed=lambda node: _is_reasoning_detail(node) or "logprob" in node
        )
        return restored

    def restore_event(self, event: Node, lanes: ReplyStreams) -> list[Node]:
        if event.get("error"):
            return [*lanes.end(), event]
        finished = []
        for choice in objects(event.get("choices")):
            self._restore_choice(event, choice, lanes)
            if choice.get("finish_reason") and (held := lanes.end(choice.get("index"))):
                # The held text follows this chunk's own, and the finish must follow both.
                last = {"index": choice.get("index"), "delta": {}, "finish_reason": choice["finish_reason"]}
                choice["finish_reason"] = None
                finished += [*held, event | {"choices": [last]}]
        if finished:
            event.pop("usage", None)
        return [event, *finished]

    def _restore_choice(self, event: Node, choice: Node, lanes: ReplyStreams) -> None:
        delta, index = choice.get("delta"), choice.get("index")
        if not isinstance(delta, dict):
            return
        for lane, holder, key, is_json in _pieces(delta, lanes.json_reply):

            def carrier(held: str, lane: Key = lane) -> Node:
                head = {name: event[name] for name in ("id", "object", "created", "model") if name in event}
                return head | {
                    "choices": [{"index": index, "delta": _delta(lane, held), "finish_reason": None}]
                }

            holder[key] = lanes.feed((index, *lane), holder[key], carrier, json=is_json)
        # Clients keep reasoning, prose and calls as blocks in that order, so held text cannot wait.
        calls = delta.get("tool_calls") or delta.get("function_call")
        over = (*_REASONING, "content") if calls else _REASONING if delta.get("content") else ()
        for name in (name for name in over if not isinstance(delta.get(name), list)):
            for held in lanes.end(index, name):
                delta[name] = (delta.get(name) or "") + held["choices"][0]["delta"][name]
        if "annotations" in delta:
            delta["annotations"] = lanes.whole(delta["annotations"])
