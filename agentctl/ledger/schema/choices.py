"""Values that the command line offers too. This module imports no pydantic, so `--help` stays quick."""

from typing import Literal

Api = Literal["anthropic-messages", "openai-completions", "openai-responses", "google-generative-ai"]
Runtime = Literal["pi", "claude"]
LOCAL_PORT = 8737
