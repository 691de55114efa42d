"""What OpenAI's two formats share."""

import re

from agentctl.gateway.codecs.codec import Codec
from agentctl.gateway.walk import Node


class OpenAI(Codec):
    """The key header, error shape and model listing of OpenAI's API."""

    listings = re.compile(r"/models(?:/[\w.:-]+){0,3}")

    def key_header(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"}

    def error(self, status: int, message: str) -> Node:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        code = "invalid_api_key" if status == 401 else None
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}
