"""For the decoder, until it imports this from `fields.names`."""

from agentctl.detect.fields.names import PASSWORDS

__all__ = ["PASSWORDS"]
