"""The ledger's `providers` section, and the providers that need no entry there."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from agentctl.ledger.schema.choices import Api
from agentctl.ledger.schema.fields import SecretName, Section, Url, refusal


def _check_no_login(url: str) -> str:
    if "@" in urlsplit(url).netloc:
        raise refusal("this URL holds a user name or a token", "take it out, and name a secret in key_secret")
    return url


class Provider(Section):
    """One model provider's endpoint."""

    base_url: Annotated[Url, AfterValidator(_check_no_login)]
    """The URL that the vendor's SDK takes."""
    api: Api
    """The wire format."""
    key_secret: SecretName | None = None
    """The name of the secret that holds the API key."""
    exempt: bool = False
    """Send real values, for as long as the provider is on-device or a verified enclave."""
    enforce_zdr: bool = False
    """Pin OpenRouter's zero-retention routing on every request."""


def _hosted(base_url: str, key_secret: str, api: Api = "openai-completions") -> Provider:
    return Provider(base_url=base_url, api=api, key_secret=key_secret)


BUILT_IN = {
    "anthropic": _hosted("https://api.anthropic.com", "ANTHROPIC_API_KEY", "anthropic-messages"),
    "openai": _hosted("https://api.openai.com/v1", "OPENAI_API_KEY", "openai-responses"),
    "google": _hosted("https://generativelanguage.googleapis.com", "GEMINI_API_KEY", "google-generative-ai"),
    "tinfoil": _hosted("https://inference.tinfoil.sh/v1", "TINFOIL_API_KEY"),
    "nearai": _hosted("https://cloud-api.near.ai/v1", "NEARAI_API_KEY"),
    "openrouter": _hosted("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "venice": _hosted("https://api.venice.ai/api/v1", "VENICE_API_KEY"),
    "fireworks": _hosted("https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"),
    "privateer": _hosted("https://api.privateer.pro/v1", "PRIVATEER_API_KEY"),
    "ollama": Provider(base_url="http://localhost:11434/v1", api="openai-completions"),
}
