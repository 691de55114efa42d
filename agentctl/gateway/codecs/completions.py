"""OpenAI's Chat Completions API, and the servers that copy it."""

import re

import msgspec

from agentctl.gateway.codecs.codec import with_guidance
from agentctl.gateway.codecs.grammars.completions import GRAMMAR
from agentctl.gateway.codecs.openai import OpenAI
from agentctl.gateway.nodes import dig
from agentctl.gateway.restoring.completions import CompletionsRestorer
from agentctl.gateway.walk import Node


class Completions(OpenAI):
    """The wire format `openai-completions`."""

    routes = re.compile(r"/chat/completions")
    messages = "messages"
    restorer = CompletionsRestorer
    grammar = GRAMMAR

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
