"""Signs of network use in an interpreter's source. There is no parser for it, so this errs on asking."""

import re

from agentctl.guards.exfiltration.addresses import UNKNOWN, URL, remote

_NETWORK = re.compile(
    r"""\b(?:urllib\d?|urlopen|httpx|aiohttp|smtplib|ftplib|paramiko|boto3|http\.client|websockets?|axios
        |XMLHttpRequest|M?LWP|fsockopen|curl_init|gethostbyname|getaddrinfo|curl|wget|scp|nslookup
        |Invoke-(?:WebRequest|RestMethod)|iwr|irm|WebClient|Resolve-DnsName|Send-MailMessage|open-uri)\b
    | \b(?:requests|socket|dns)\.[a-z]\w*\( | \b(?:import|from)\ (?:requests|socket)\b
    | \b(?:fetch|WebSocket|Deno\.connect)\( | \b(?:Net::|HTTP::|IO::Socket|TCPSocket|URI\.open)
    | ["'](?:node:)?(?:https?|net|dns|dgram|tls)["']\) | from\ ["'](?:node:)?(?:https?|net|dns|dgram|tls)["']
    | file_get_contents\(["']http | /inet/(?:tcp|udp)/ | ["'](?:nc|ssh|dig)["'\ ]""",
    re.VERBOSE,
)
_HOST_AND_PORT = re.compile(r"""\(\s*["']([\w.:-]+)["']\s*,\s*\d+""")
_LITERAL = re.compile(r"""(?<=["'\s@])[\w.~/$*{}-]++(?=["'\s])""")
_WHOLE_ENVIRONMENT = re.compile(
    r"\bos\.environ\b(?!\[|\.(?:get|setdefault)\b)|\bprocess\.env\b(?![.\[?])|%ENV\b|\bENV\.to_h|\bgetenv\(\)"
)
_VARIABLE = re.compile(r"""(?i:environ|env)(?:\.get)?[\[({.:]\s*["']?(\w+)""")
_LOGIN_HEADER = re.compile(r"""(?i)(?:authorization|x-api-key|private-token)["']?\s*:[^,\n]{0,100}""")


def destinations(code: str) -> tuple[str, ...]:
    """The remote addresses of code that seems to use the network."""
    if not _NETWORK.search(code):
        return ()
    return remote([*URL.findall(code), *_HOST_AND_PORT.findall(code)] or [UNKNOWN])


def paths(code: str) -> list[str]:
    """Words that may name a file. One without quotes or a slash, such as `row.key`, is more likely code."""
    quoted = (found for found in _LITERAL.finditer(code + " "))
    return [m[0] for m in quoted if m[0][0] in ".~/" or code[m.start() - 1] in "\"'@"]


def variables(code: str) -> list[str]:
    return _VARIABLE.findall(code)


def login_variables(code: str) -> list[str]:
    """Those of `variables` that are put into a header that logs in."""
    return [name for header in _LOGIN_HEADER.findall(code) for name in variables(header)[:1]]


def reads_environment(code: str) -> bool:
    return bool(_WHOLE_ENVIRONMENT.search(code))
