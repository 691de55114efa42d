"""Google's Gemini API."""

import re
from collections.abc import Collection
from typing import Any

from agentctl.gateway.codecs.codec import Codec
from agentctl.gateway.nodes import dig, objects
from agentctl.gateway.restoring.google import GoogleRestorer, is_thought
from agentctl.gateway.walk import Grammar, Node, Walk, words

_STATUSES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND"}


def _snake(name: str) -> str:
    return re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", name)


def _both_cases(text: str) -> frozenset[str]:
    """The API takes each field in camelCase and in snake_case."""
    return words(text) | words(_snake(text))


def _key(node: Any, name: str) -> str:
    return name if not isinstance(node, dict) or name in node or _snake(name) not in node else _snake(name)


def _get(node: Any, name: str) -> Any:
    return dig(node, _key(node, name))


def _visit(node: Node, walk: Walk) -> Collection[str]:
    if node.get("role") == "model":
        walk.role = "assistant"
    if is_thought(node) and _get(node, "thoughtSignature"):
        walk.unread.append(str(node.get("text")))
        return ("text",)
    if isinstance(result := _get(node, "functionResponse"), dict):
        walk.role = "toolResult"
        if result.get("parts") and not walk.passes_attachments:
            _move_files_into_response(result, walk)
            return (_key(node, "functionResponse"),)
    for name in ("inlineData", "fileData"):
        if isinstance(file := _get(node, name), dict):
            data = file["data"] if isinstance(file.get("data"), str) else None
            title, media_type = _get(file, "displayName"), str(_get(file, "mimeType"))
            replaced = walk.attachment(node, media_type, data, name=title, becomes={})
            return tuple(node) if replaced else (_key(node, name),)
    return ()


def _move_files_into_response(result: Node, walk: Walk) -> None:
    """A function response's `parts` can hold only files, so what stands for them goes into its data."""
    files = [result.pop("parts")]
    if not isinstance(result.get("response"), dict):
        result["response"] = {"output": result.get("response")}
    walk.protocol([result], 0, "functionResponse")
    walk.protocol(files, 0, "parts")
    result["response"]["attached_files"] = files[0]


class Google(Codec):
    routes = re.compile(
        r"/v1(?:beta|alpha)?/(?:models|tunedModels)/([\w.-]+):(?:generateContent|streamGenerateContent|countTokens)"
    )
    listings = re.compile(r"/v1(?:beta|alpha)?/models(?:/[\w.-]+)?")
    messages = "contents"
    needs_list = False
    restorer = GoogleRestorer
    grammar = Grammar(
        _visit,
        nested=_both_cases(
            "generateContentRequest contents systemInstruction parts text description functionCall "
            "functionResponse executableCode codeExecutionResult tools functionDeclarations toolConfig "
            "functionCallingConfig generationConfig thinkingConfig safetySettings"
        ),
        names=_both_cases(
            "role model id thoughtSignature cachedContent mode allowedFunctionNames category threshold "
            "language outcome responseMimeType responseModalities thinkingLevel mediaResolution serviceTier "
            "behavior scheduling continuationToken"
        ),
        tools=_both_cases("functionCall functionResponse functionDeclarations"),
        schemas=_both_cases("parameters parametersJsonSchema responseSchema responseJsonSchema"),
    )

    def key_header(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key}

    def error(self, status: int, message: str) -> Node:
        word = _STATUSES.get(status, "UNAVAILABLE" if status >= 500 else "INVALID_ARGUMENT")
        return {"error": {"code": status, "message": message, "status": word}}

    def model(self, path: str, body: Node) -> str:
        return path.rpartition("/")[2].partition(":")[0]

    def guide(self, body: Node, guidance: str) -> None:
        # Token counting, cached content and Gemma take no system instruction, so it is a part of its own.
        if parts := objects(dig(_get(body, "systemInstruction"), "parts")):
            _get(body, "systemInstruction")["parts"] = [*parts, {"text": guidance}]
        elif isinstance(body.get("contents"), list):
            body["contents"].insert(0, {"role": "user", "parts": [{"text": guidance}]})

    def wants_json(self, body: Node) -> bool:
        return bool(_get(_get(body, "generationConfig"), "responseMimeType") == "application/json")
