"""Walks the request types of the vendors' SDKs, so that a field which an SDK gains is noticed.

Each string field must either be excused by its format's grammar or be listed here as free text.
"""

import enum
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
from anthropic.types.beta.message_create_params import MessageCreateParamsBase
from google.genai import types as google
from openai.types import EmbeddingCreateParams, ModerationCreateParams
from openai.types.chat.completion_create_params import CompletionCreateParamsBase
from openai.types.responses.response_create_params import ResponseCreateParamsBase
from typing_extensions import TypedDict, is_typeddict

from agentctl.gateway.codecs.anthropic import Anthropic
from agentctl.gateway.codecs.completions import Completions
from agentctl.gateway.codecs.embeddings import GoogleEmbeddings, OpenAIEmbeddings
from agentctl.gateway.codecs.google import Google
from agentctl.gateway.codecs.responses import Responses
from agentctl.gateway.walk import Walk, words

PROBE = "Probe_Value"
NOT_IN_THE_BODY = words(
    "betas user_profile_id workspace_id http_options automatic_function_calling should_return_http_response"
)
MOVED_TO_THE_TOP = words("tools system_instruction")
VERTEX_ONLY = words(
    "retrieval enterprise_web_search parallel_ai_search exa_ai_search auth_config model_armor_config "
    "routing_config model_selection_config generation_output_config partial_args"
)
PAYLOADS = words(
    "source image_url input_audio file_data file_url audio_url inline_data result input_image_mask"
)
"""Files, which `attachments/` covers."""


class GoogleRequest(TypedDict):
    """The SDK takes these apart from the settings, and moves them to the top of the body."""

    contents: list[google.ContentDict]
    system_instruction: google.ContentDict
    tools: list[google.ToolDict]
    generation_config: google.GenerateContentConfigDict


class GoogleEmbeddingRequest(google.EmbedContentConfigDict):
    content: google.ContentDict


LOCATION = "city country region timezone allowed_domains blocked_domains"
OPENAI = (
    f"{LOCATION} content text refusal description filename arguments input user prompt_cache_key "
    "safety_identifier"
)
GOOGLE = (
    "text description title enum pattern code output stop_sequences speaker speaker_label style word "
    "adaptation_phrases custom_vocabulary source_text metadata_filter exclude_domains visible_cells"
)
FREE_TEXT = {
    Anthropic: (
        f"{LOCATION} system content text thinking instructions description stop_sequences cited_text title "
        "document_title context error error_message lines page_age stderr stdout path user_id "
        "citations.url content.url state_changes.url tabs.url"
    ),
    Completions: f"{OPENAI} stop messages.name grammar.definition",
    Responses: (
        f"{OPENAI} instructions output message param command commands pattern query queries url "
        "working_directory title key filters.value input.code error reason current_time revised_prompt "
        "token diff path stderr stdout logs caption snippet source_website_url thumbnail_url skills.name "
        "server_description format.definition"
    ),
    Google: GOOGLE,
    OpenAIEmbeddings: OPENAI,
    GoogleEmbeddings: GOOGLE,
}
REQUESTS = [
    (Anthropic, MessageCreateParamsBase),
    (Completions, CompletionCreateParamsBase),
    (Responses, ResponseCreateParamsBase),
    (Google, GoogleRequest),
    (OpenAIEmbeddings, EmbeddingCreateParams),
    (OpenAIEmbeddings, ModerationCreateParams),
    (GoogleEmbeddings, GoogleEmbeddingRequest),
]


def alternatives(hint):
    """The members of a union or a list, however nested."""
    if get_origin(hint) in (None, Literal, dict):
        return [hint]
    return [member for argument in get_args(hint) for member in alternatives(argument)]


def fixed_words(hint):
    if isinstance(hint, type) and issubclass(hint, enum.Enum):
        return [member.value for member in hint]
    return [word for word in get_args(hint) if isinstance(word, str)] if get_origin(hint) is Literal else []


def samples(shape, seen, under=""):
    """For each string field: its name, its value, and an object that holds only it and its tags."""
    if (shape, under) in seen:
        return
    seen.add((shape, under))
    fields = {key: alternatives(hint) for key, hint in get_type_hints(shape).items()}
    skipped = (
        NOT_IN_THE_BODY
        | VERTEX_ONLY
        | PAYLOADS
        | (MOVED_TO_THE_TOP if under == "generation_config" else set())
    )
    tags = {
        key: found[0]
        for key in ("type", "role")
        for hint in fields.get(key, ())
        if (found := fixed_words(hint))
    }
    for key, hints in fields.items():
        if key in skipped:
            continue
        for hint in hints:
            if is_typeddict(hint):
                yield from ((name, v, tags | {key: inner}) for name, v, inner in samples(hint, seen, key))
            for value in [PROBE] if hint is str else fixed_words(hint):
                yield f"{under}.{key}", value, tags | {key: value}


@pytest.mark.parametrize(("codec", "request_type"), REQUESTS)
def test_each_field_is_either_protocol_or_free_text(codec, request_type):
    free_text, corruptible, unscanned = words(FREE_TEXT[codec]), set(), set()
    for name, value, body in samples(request_type, set()):
        walk = Walk(codec.grammar, "pass")
        walk.protocol([body.get(codec.messages, body)], 0)
        scanned = any(text.value == value for text in walk.texts)
        is_free = value == PROBE and bool({name, name.partition(".")[2]} & free_text)
        if scanned != is_free:
            (corruptible if scanned else unscanned).add(name)
    assert not corruptible, "add each to the grammar's names, or to FREE_TEXT"
    assert not unscanned
