"""What the requests of OpenAI's two formats share."""

import mimetypes

from agentctl.gateway.nodes import dig
from agentctl.gateway.walk import Node, Walk, split_data_url

ROLES = {
    "assistant": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "toolResult",
    "function": "toolResult",
}
SHARED_NAMES = (
    "type role model id status detail mode ttl format service_tier verbosity prompt_cache_retention effort "
    "tool_choice search_context_size syntax data_collection provider.order provider.only provider.ignore "
    "provider.sort provider.quantizations models"
)
SHARED_NESTED = (
    "content text refusal description tools tool_choice format reasoning stream_options cache_control "
    "prompt_cache_options prompt_cache_breakpoint provider moderation policy user_location"
)


def detail_of(image: object) -> Node:
    """How closely the model is to look, where the client said so."""
    detail = dig(image, "detail")
    return {"detail": detail} if detail in ("auto", "low", "high", "original") else {}


def replace_file(part: Node, file: Node, walk: Walk, text_type: str) -> bool:
    """`file` holds `file_data`, as a data URL or bare base64, or only refers to an upload."""
    name, content = str(file.get("filename") or ""), file.get("file_data")
    media_type, data = split_data_url(content, mimetypes.guess_type(name)[0] or "")
    data = data or (content if isinstance(content, str) else None)
    return walk.attachment(part, media_type, data, name=name, becomes={"type": text_type})
