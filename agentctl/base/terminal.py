"""Other people's text, made unable to steer a terminal."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_controls(text: str) -> str:
    """One line, with each control character written as its escape."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
