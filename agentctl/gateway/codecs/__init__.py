"""One small codec for each wire format. Codecs take values and return values."""

from agentctl.gateway.codecs.anthropic import Anthropic
from agentctl.gateway.codecs.code_assist import CodeAssist, CodeAssistAccount
from agentctl.gateway.codecs.codec import Codec
from agentctl.gateway.codecs.completions import Completions
from agentctl.gateway.codecs.embeddings import GoogleEmbeddings, OpenAIEmbeddings
from agentctl.gateway.codecs.google import Google
from agentctl.gateway.codecs.responses import Responses
from agentctl.ledger.schema.choices import Api

_OPENAI = (Completions(), Responses(), OpenAIEmbeddings())

CODECS: dict[Api, tuple[Codec, ...]] = {
    "anthropic-messages": (Anthropic(),),
    # One base URL and one SDK serve both of OpenAI's formats.
    "openai-completions": _OPENAI,
    "openai-responses": _OPENAI,
    "google-generative-ai": (Google(), GoogleEmbeddings(), CodeAssist(), CodeAssistAccount()),
}
CONVERSATION_ROUTES = "|".join(dict.fromkeys(c.routes.pattern for codecs in CODECS.values() for c in codecs))
"""Matches the end of every path that a codec filters. It is also a JavaScript regular expression."""
