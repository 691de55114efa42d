"""A value inside a URL, whatever text the URL is in."""

import re
from functools import partial
from urllib.parse import quote

from agentctl.redact.syntax.places import Escape

_START = re.compile(r"""://([^\s"'`<>]*)\Z""")
_LONGEST = 500


def _encoded(special: str, value: str) -> str:
    return re.sub(rf'[\s%#"<>\\{special}]', lambda match: quote(match[0], safe=""), value)


in_query: Escape = partial(_encoded, "&+")
_in_login: Escape = partial(_encoded, r"@/?\[\]")
_in_path: Escape = partial(_encoded, "?")


def url_escape(text: str, start: int, end: int) -> Escape | None:
    """For `text[start:end]`, if that is a URL's login, a part of its path or the value of a parameter."""
    before = _START.search(text, max(start - _LONGEST, 0), start)
    if before is None:
        return None
    if "?" in before[1]:
        return in_query
    if "/" in before[1]:
        return _in_path
    return _in_login if re.match(r"""(?::[^\s"'/@]*)?@""", text[end : end + _LONGEST]) else None
