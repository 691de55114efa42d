"""Credentials that their place gives away: a header, a URL, a command line, a sentence."""

import re
from collections.abc import Callable

from agentctl.detect.rules.field_names import PASSWORDS
from agentctl.detect.rules.rule import Rule
from agentctl.detect.rules.values import is_name, is_stand_in, is_wordy, looks_generated

_QUOTE = r"""\\*["'`]?"""
_TOKEN = r"[\w+/=.~:|-]*[\w+/=]"
_ARGUMENT = r"""[^\s"'`\\<-][^\s"'`\\]*"""
_SLASH = r"\\?/"
_SENSITIVE = (
    rf"(?i:{PASSWORDS}|secret|api[_-]?key|(?:access|auth|api)[_-]?token|(?:secret|access|private)[_-]?key)"
)
_SCHEMES = "basic|bearer|token|api-?key|key|bot|negotiate|ntlm|oauth|jwt|ssws|splunk|dpop"
_IS = "is|was|to|ist|lautet|est|es|era|è|é|luidt"
_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|[\w.-]+\.office\.com/webhook\w*|hooks\.zapier\.com/hooks/catch"
)


def _literal(value: str) -> bool:
    return not is_stand_in(value) and not re.fullmatch(r"(?i)pass(?:w(?:or)?d)?|pwd?|secret|token", value)


def _unlike_a_word(value: str) -> bool:
    is_term = re.fullmatch(r"(?i)(?:sha|md|utf|argon|pbkdf|base|aes)-?\d+\w*(?:-\w+)?|\d+-\w+", value)
    return _literal(value) and not is_term and bool(re.search(r"\d|\w[!#$%&*+@^]", value))


def _rule(id_: str, about: str, pattern: str, check: Callable[[str], bool] = _literal) -> Rule:
    return Rule(f"credential.{id_}", "secret", about, pattern, check=check, layer="credential")


RULES = [
    _rule(
        "authorization",
        "Authorization header",
        rf"""(?i:authorization)(?:{_QUOTE}\]? ?[:=]|["'],) *{_QUOTE}(?:(?i:{_SCHEMES}) +)?(?P<secret>{_TOKEN})""",
        lambda value: len(value) >= 6 and _literal(value) and not is_name(value.rstrip("=")),
    ),
    _rule(
        "bearer",
        "bearer token",
        rf"\b(?i:bearer) +(?P<secret>{_TOKEN})",
        lambda value: _literal(value) and looks_generated(value),
    ),
    _rule(
        "url-password",
        "password in a URL",
        rf"""\w:{_SLASH}{_SLASH}[^\s:/"'<>]*:(?P<secret>[^\s/"'<>]+)@[\w\[$]""",
    ),
    _rule(
        "url-signature",
        "signature or session in a URL",
        r"[?&;](?i:sig|signature|x-(?:amz|goog)-signature|key|code|j?sessionid)=(?P<secret>[\w%+/=.~-]{20,})",
        looks_generated,
    ),
    _rule(
        "webhook-url",
        "webhook address",
        rf"(?:{_WEBHOOKS})/(?P<secret>[\w/@-]{{16,}})".replace("/", _SLASH).replace(
            rf"\w{_SLASH}@", r"\w\\/@"
        ),
    ),
    _rule("webhook-url", "", r"https?://[\w.:/-]*/(?:web)?hooks?/(?P<secret>[\w-]{16,})", looks_generated),
    _rule(
        "cookie",
        "Cookie header",
        rf"""\b(?i:cookie){_QUOTE}: *{_QUOTE}(?P<secret>[\w.-]+=[^\s"';\\]+(?:; ?[\w.-]+=[^\s"';\\]+)*)""",
        lambda value: any(looks_generated(pair.partition("=")[2]) for pair in value.split(";")),
    ),
    _rule(
        "command-line",
        "password given to a command",
        rf"--(?:[a-z]+-)*(?:password|passphrase|token|api-key|secret) +{_QUOTE}(?P<secret>{_ARGUMENT})",
        _unlike_a_word,
    ),
    _rule("command-line", "", rf"\bcurl\b.* (?:-u|--user) ?{_QUOTE}[^\s:]*:(?P<secret>{_ARGUMENT})"),
    _rule("command-line", "", rf"\b(?:mysql\w*|mariadb)(?: [\w=.:-]+)* -p{_QUOTE}(?P<secret>{_ARGUMENT})"),
    _rule("command-line", "", rf"\b(?:sshpass|docker login(?: \S+)*) -p ?{_QUOTE}(?P<secret>{_ARGUMENT})"),
    _rule("netrc", "password in .netrc", r"\bmachine\s+\S+\s+login\s+\S+\s+password\s+(?P<secret>\S+)"),
    _rule(
        "sql",
        "password in SQL",
        r"\b(?:IDENTIFIED BY|PASSWORD|with password|['\d] identified by) '(?P<secret>[^'\n]+)'",
    ),
    _rule("element", "sensitive XML element", rf"<[\w:-]*{_SENSITIVE}>(?P<secret>[^<\s]+)</"),
    _rule(
        "name-value",
        "value beside a sensitive name",
        rf"""(?:{_SENSITIVE}|_TOKEN){_QUOTE},?\s+{_QUOTE}[Vv]alue{_QUOTE}[:=] *{_QUOTE}(?P<secret>{_ARGUMENT})""",
    ),
    _rule(
        "password-hash",
        "password hash",
        r"\$(?:2[aby]|[156y]|apr1|argon2(?:id|[id]))\$[\w./$=,+]{28,}",
        looks_generated,
    ),
    _rule(
        "phrase",
        "password in a sentence",
        rf"""\b(?i:{PASSWORDS})(?: (?:for|für|pour|para|de|voor|per) \S+(?: \S+)?)? (?:{_IS}):? """
        r"""["'`“„«]?(?P<secret>[^\s"'`“”»]{4,}[^\s"'`“”».,;:)?])""",
        _unlike_a_word,
    ),
    _rule(
        "phrase",
        "",
        rf"""\b(?i:{PASSWORDS}) (?P<secret>[^\s"'`]{{7,}}[^\s"'`.,;:)?])""",
        lambda value: (
            _unlike_a_word(value)
            and bool(re.match(r"(?=.*[a-z])(?=.*[A-Z\d])[^\[<{(]", value))
            and not is_wordy(value)
        ),
    ),
]
