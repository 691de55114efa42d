"""A scripted reply, and its form in each wire format: whole, and as a stream of events."""

import json
import uuid
from dataclasses import dataclass, field

SIGNATURE = "c2lnbmVkIGJ5IHRoZSBzdGFuZC1pbiBwcm92aWRlcg9Zx81Q"


@dataclass
class Call:
    name: str
    arguments: dict
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:20]}")


@dataclass
class Reply:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    thinking: str = ""
    chunk: int = 7  # characters in each delta
    input_tokens: int = 10
    model: str = "m"

    def cut(self, text):
        return [text[i : i + self.chunk] for i in range(0, len(text), self.chunk)]

    def argument_pieces(self):
        """(call number, piece), with the calls interleaved."""
        pieces = [self.cut(json.dumps(call.arguments)) for call in self.calls]
        rounds = range(max(map(len, pieces), default=0))
        return [(n, parts[i]) for i in rounds for n, parts in enumerate(pieces) if i < len(parts)]


def anthropic(reply):
    blocks = [{"type": "thinking", "thinking": reply.thinking, "signature": SIGNATURE}] * bool(reply.thinking)
    blocks += [{"type": "text", "text": reply.text}] * bool(reply.text)
    blocks += [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in reply.calls]
    stop = {"stop_reason": "tool_use" if reply.calls else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 5}
    head = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": reply.model,
        "usage": usage,
    }
    events = [{"type": "message_start", "message": head | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(blocks):
        if block["type"] == "thinking":
            empty = {"thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in reply.cut(reply.thinking)]
            deltas.append({"type": "signature_delta", "signature": SIGNATURE})
        elif block["type"] == "text":
            empty, deltas = {"text": ""}, [{"type": "text_delta", "text": p} for p in reply.cut(reply.text)]
        else:
            pieces = reply.cut(json.dumps(block["input"]))
            empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in pieces]
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return head | stop | {"content": blocks}, events


def completions(reply):
    def call(c, arguments):
        return {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": arguments}}

    head = {"id": "chatcmpl-1", "created": 1, "model": reply.model}
    usage = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": 5,
        "total_tokens": reply.input_tokens + 5,
    }
    finish = "tool_calls" if reply.calls else "stop"
    message = {"role": "assistant", "content": reply.text or None}
    deltas = [{"role": "assistant"}]
    if reply.thinking:
        details = [{"type": "reasoning.text", "text": reply.thinking, "signature": SIGNATURE}]
        message["reasoning_details"] = details
        deltas.append({"reasoning_details": [details[0] | {"index": 0}]})
    if reply.calls:
        message["tool_calls"] = [call(c, json.dumps(c.arguments)) for c in reply.calls]
    deltas += [{"content": piece} for piece in reply.cut(reply.text)]
    deltas += [{"tool_calls": [call(c, "") | {"index": n}]} for n, c in enumerate(reply.calls)]
    deltas += [
        {"tool_calls": [{"index": n, "function": {"arguments": p}}]} for n, p in reply.argument_pieces()
    ]
    chunk = head | {"object": "chat.completion.chunk"}
    events = [chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    events.append(chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage})
    choices = [{"index": 0, "message": message, "finish_reason": finish}]
    return head | {"object": "chat.completion", "choices": choices, "usage": usage}, [*events, "[DONE]"]


def responses(reply):
    items, events = [], []

    def emit(kind, at, **fields):
        events.append({"type": f"response.{kind}", "output_index": at, "item_id": items[at]["id"], **fields})

    def begin(item, **empty):
        items.append({"id": f"item_{uuid.uuid4().hex}", "status": "completed"} | item)
        emit("output_item.added", len(items) - 1, item=items[-1] | empty)
        return len(items) - 1

    if reply.thinking:
        summary = [{"type": "summary_text", "text": reply.thinking}]
        at = begin({"type": "reasoning", "summary": summary, "encrypted_content": SIGNATURE}, summary=[])
        emit("output_item.done", at, item=items[at])
    if reply.text:
        part = {"type": "output_text", "text": reply.text, "annotations": []}
        at = begin({"type": "message", "role": "assistant", "content": [part]}, content=[])
        emit("content_part.added", at, content_index=0, part=part | {"text": ""})
        for piece in reply.cut(reply.text):
            emit("output_text.delta", at, content_index=0, delta=piece, logprobs=[])
        emit("output_text.done", at, content_index=0, text=reply.text, logprobs=[])
        emit("content_part.done", at, content_index=0, part=part)
        emit("output_item.done", at, item=items[at])
    calls = [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": json.dumps(c.arguments)}
        for c in reply.calls
    ]
    places = [begin(call, arguments="") for call in calls]
    for n, piece in reply.argument_pieces():
        emit("function_call_arguments.delta", places[n], delta=piece)
    for at in places:
        emit("function_call_arguments.done", at, arguments=items[at]["arguments"])
        emit("output_item.done", at, item=items[at])
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 5, "total_tokens": reply.input_tokens + 5}
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": reply.model, "tools": []}
    whole = head | {"status": "completed", "output": items, "usage": usage}
    events.insert(0, {"type": "response.created", "response": head | {"status": "in_progress", "output": []}})
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": n} for n, event in enumerate(events)]


def google(reply):
    def answer(parts, done):
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}}
        usage = {"promptTokenCount": reply.input_tokens, "candidatesTokenCount": 5}
        return {
            "candidates": [candidate | ({"finishReason": "STOP"} if done else {})],
            "usageMetadata": usage,
        }

    thoughts = [{"text": reply.thinking, "thought": True, "thoughtSignature": SIGNATURE}] * bool(
        reply.thinking
    )
    calls = [{"functionCall": {"name": c.name, "args": c.arguments}} for c in reply.calls]
    parts = [*thoughts, *({"text": piece} for piece in reply.cut(reply.text)), *calls]
    events = [answer([part], part is parts[-1]) for part in parts]
    return answer([*thoughts, *[{"text": reply.text}] * bool(reply.text), *calls], True), events


FORMS = {
    "anthropic-messages": anthropic,
    "openai-completions": completions,
    "openai-responses": responses,
    "google-generative-ai": google,
}
