"""The base of every ledger section, and the value types that sections share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Api = Literal["anthropic-messages", "openai-completions", "openai-responses", "google-generative-ai"]
Runtime = Literal["pi", "claude"]
Tier = Literal["tee-verified", "local", "zdr-enforced", "tee-unverified", "zdr-policy", "standard"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
