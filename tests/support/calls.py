"""Restores one tool call, with no session and no gateway."""

from agentctl.redact.calls import CallRestorer
from agentctl.redact.identity import IdentityMap
from agentctl.redact.shown import Shown
from tests.support.gateways import S1


class Stopped(Exception):
    pass


def restored(tool, arguments, secret, *, shown=(), schema=None, label="secret"):
    """`§` in `arguments` and in `shown`, a list of roles and texts, stands for the value's placeholder."""
    identities = IdentityMap()
    token = identities.identify(secret, label).placeholder
    texts = [(role, text.replace("§", token)) for role, text in shown]
    restorer = CallRestorer(identities, Shown(lambda: texts), tool, schema)
    result = restorer.restore(_with_token(arguments, token))
    if restorer.faults:
        raise Stopped(*restorer.faults.values())
    return result


def _with_token(node, token=S1):
    if isinstance(node, dict):
        return {key: _with_token(value, token) for key, value in node.items()}
    if isinstance(node, list):
        return [_with_token(item, token) for item in node]
    return node.replace("§", token) if isinstance(node, str) else node
