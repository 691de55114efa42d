"""Which names hold credentials, and how surely."""

import re
from functools import lru_cache
from typing import Literal

Strength = Literal["password", "key", "weak"]

PASSWORDS = (
    "password|passwd|passphrase|passcode|passwort|kennwort|wachtwoord|contraseña|senha|mot[_ ]?de[_ ]?passe"
)
ENDINGS = (
    rf"(?i:{PASSWORDS}|secret|token|credentials?|pwd|key[_-]?(?:id|base|data)|[_.-]key"
    r"|(?:api|access|secret|private|auth|account|license|master)[ ]?key"
    r"|(?:\b|_)(?:pass|auth|pw)|_salt|dockerconfigjson)"
    r"|[a-z](?:Key|Pass)|(?:GH|GITHUB|GITLAB|DEVOPS|EXT)_PAT"
)
"""RE2 for how a sensitive name ends."""
QUALIFIER = r"(?:_?\d{1,2}|(?i:_(?:prod|production|dev|staging|test|live|old|new|b64|base64|confirmation)))?"

_PASSWORD = re.compile(
    rf"(?i:{PASSWORDS})$|(?i:\w[_.-]?pwd|(?:db|smtp|user|admin|mail)[_.-]?pass)$|_P(?:ASS|W)$|^[Pp]wd$"
)
_NOT_SECRET = re.compile(
    r"(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|resume|scroll|delta|marker"
    r"|forward|backward|starting|idempotency|cancellation|[be]os|pad|unk|sep|cls|mask|start|end|stop|per)token$"
    r"|(?:public|pub|publishable|primary|foreign|sort|partition|cache|idempotency|hash|range|row|object|s3"
    r"|project|issue|dedup|lookup|group|index|unique|host|gpg|site|translation|short|hot|kms)key(?:id)?$"
    r"|^(?:old)?pwd$|^keyid$|(?:existing|pull)secret$"
)
_PUBLIC = re.compile(
    r"(?i:cursor|hash|digest|checksum|etag|integrity|nonce)$|(?<!(?i:session_))(?:\bid|_id|(?<!ession)Id)$"
)
_ASSIGNED_TO = re.compile(r"""([\w-]+)\\?["']? ?[:= ] *\\?["']?$""")
_KEY = re.compile(
    r"(?:secret|(?:api|access|secret|private|auth|account|license|master|encryption|signing)key(?:id|base)?"
    r"|(?:api|access|auth|refresh|bearer|session|bot|private|secret|security)token)$"
)


def folded(name: str) -> str:
    """Names are compared by their letters and digits, ignoring case."""
    return "".join(filter(str.isalnum, name)).lower()


@lru_cache(maxsize=4096)
def strength_of(name: str) -> Strength | None:
    """`token` and `STORAGE_KEY` are weak: only a value that looks generated is a secret there."""
    if name not in ("PWD", "OLDPWD") and _PASSWORD.search(name):
        return "password"
    if _NOT_SECRET.search(folded(name)):
        return None
    return "key" if _KEY.search(folded(name)) else "weak"


def is_sensitive(name: str) -> bool:
    """Whether a variable or field of this name may hold a credential."""
    return re.search(rf"(?:{ENDINGS}){QUALIFIER}$", name) is not None and strength_of(name) is not None


def names_no_secret(text: str, position: int) -> bool:
    """Whether the value at `position` is given to a name such as `nextPageToken` or `checksum`."""
    named = _ASSIGNED_TO.search(text, max(0, position - 48), position)
    return named is not None and bool(_NOT_SECRET.search(folded(named[1])) or _PUBLIC.search(named[1]))
