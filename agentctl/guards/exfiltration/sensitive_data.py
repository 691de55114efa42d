"""The personal data and credentials in a load."""

import base64
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from agentctl.guards.calls import ToolCall, fields_of
from agentctl.guards.exfiltration import credential_stores
from agentctl.guards.exfiltration.outflow import Outflow
from agentctl.guards.exfiltration.routes import EgressRoute
from agentctl.guards.findings import Finding, distinct, of_spans, summary
from agentctl.guards.verdicts import CallContext

_ENCODED = re.compile(r"[A-Za-z0-9+/]{16,}+")
_MAX_UPLOADS = 64


class SensitiveData(NamedTuple):
    findings: list[Finding]
    sources: list[str]
    """Credentials known by where they come from, in words."""

    @property
    def grave(self) -> bool:
        """It must not leave unless somebody says so."""
        return bool(self.sources) or any(finding.credential or finding.restored for finding in self.findings)

    @property
    def described(self) -> str:
        return ", ".join(filter(None, [*self.sources, summary(self.findings)]))


def sensitive_data_in(
    call: ToolCall, outflow: Outflow, routes: Collection[EgressRoute], scene: CallContext
) -> SensitiveData:
    load = outflow.load(routes)
    text = "\n".join(_readings("\n".join(load.texts)))
    # A short value glued into a word is found only in the very string into which it was restored.
    in_call = (finding for _, value in fields_of(call.input) for finding in _hidden(value, scene))
    findings = [finding for finding in in_call if finding.value in text or outflow.breaks_up(finding.value)]
    findings += _hidden(text, scene) + _by_rule(text, routes, scene)
    for path in list(dict.fromkeys(load.uploads))[:_MAX_UPLOADS]:
        if not credential_stores.is_credential_file(path) and (content := scene.read(path)):
            findings += _hidden(content, scene) + of_spans(content, scene.scanner.credentials(content, path))
    files = filter(credential_stores.is_credential_file, dict.fromkeys([*load.paths, *load.uploads]))
    sources = [
        *(f"the credential file {path}" for path in files),
        *(
            f"the credential in ${name}"
            for name in load.variables
            if credential_stores.is_credential_variable(name)
        ),
        *load.dumps,
    ]
    return SensitiveData(distinct(findings), list(dict.fromkeys(sources))[:5])


def _readings(text: str) -> Iterator[str]:
    """The text, and what a receiver could decode from it."""
    yield from dict.fromkeys([text, unquote(text), unquote_plus(text), unquote(unquote(text))])
    for run in _ENCODED.findall(text):
        with suppress(ValueError):
            yield bytes.fromhex(run).decode()
        with suppress(ValueError):
            yield base64.b64decode(run + "==").decode()


def _hidden(text: str, scene: CallContext) -> list[Finding]:
    return [Finding(value.real, value.label, restored=True) for value in scene.hidden.values_in(text)]


def _by_rule(text: str, routes: Collection[EgressRoute], scene: CallContext) -> list[Finding]:
    """An address that the provider already knows, such as `git@host` or an IP, is not what is sent to it."""
    starts = [start for route in routes for a in route.addresses for start in (a, a.partition("://")[2])]
    found = distinct(of_spans(text, scene.scanner.scan(text).spans))
    return [f for f in found if f.credential or not any(start.startswith(f.value) for start in starts)]
