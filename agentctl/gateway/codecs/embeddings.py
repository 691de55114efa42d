"""Embeddings and moderations: texts go in, and only numbers come back."""

import re
from collections.abc import Collection
from dataclasses import replace

from agentctl.gateway.codecs.codec import Codec
from agentctl.gateway.codecs.completions import Completions
from agentctl.gateway.codecs.google import Google
from agentctl.gateway.codecs.grammars.google import both_cases
from agentctl.gateway.refusal import not_understood
from agentctl.gateway.walk import Node, Walk, words


class NoConversation(Codec):
    """All of the body counts as instructions, which are never withheld: a note's vector would be wrong."""

    messages = ""
    needs_list = False
    converses = False

    def guide(self, body: Node, guidance: str) -> None:
        """No model reads the text as a prompt."""


def _holds_tokens(value: object) -> bool:
    items = value if isinstance(value, list) else ()
    return any(isinstance(item, int | float | list) for item in items)


def _visit_openai(node: Node, walk: Walk) -> Collection[str]:
    if _holds_tokens(node.get("input")):
        raise not_understood(
            "`input` holds token numbers, which cannot be checked without their tokenizer. Send strings: "
            "in LangChain, use `OpenAIEmbeddings(check_embedding_ctx_length=False)`"
        )
    walk.role = "user"
    return Completions.grammar.visit(node, walk)


def _visit_google(node: Node, walk: Walk) -> Collection[str]:
    walk.role = "user"
    return Google.grammar.visit(node, walk)


class OpenAIEmbeddings(NoConversation, Completions):
    """OpenAI's embeddings and moderations."""

    routes = re.compile(r"/embeddings|/moderations")
    grammar = replace(
        Completions.grammar,
        visit=_visit_openai,
        nested=Completions.grammar.nested | words("input"),
        names=Completions.grammar.names | words("encoding_format input_type"),
        takes_notes=False,
    )


class GoogleEmbeddings(NoConversation, Google):
    """Gemini's embeddings."""

    routes = re.compile(r"/v1(?:beta|alpha)?/models/[\w.-]+:(?:embedContent|batchEmbedContents)")
    grammar = replace(
        Google.grammar,
        visit=_visit_google,
        nested=Google.grammar.nested | both_cases("requests content embedContentConfig"),
        names=Google.grammar.names | both_cases("taskType"),
        takes_notes=False,
    )
