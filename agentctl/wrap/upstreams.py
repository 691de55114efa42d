"""Which providers a wrapped client gets, and the variables that lead it to the gateway and nowhere else."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import ValidationError

from agentctl.base.errors import AgentctlError
from agentctl.gateway.codecs import CODECS
from agentctl.gateway.server import Gateway
from agentctl.gateway.upstream import Upstream
from agentctl.ledger.schema.providers import BUILT_IN, Provider
from agentctl.redact.session import SHORTEST_KEY
from agentctl.runtimes.registry import CLIENTS


class Vendor(NamedTuple):
    """The variables that a vendor's SDKs read."""

    url: str
    keys: tuple[str, ...]


class ChosenProvider(NamedTuple):
    """A provider that the ledger or `--provider` names, with its key."""

    name: str
    provider: Provider
    key: str | None


VENDORS = {
    "anthropic": Vendor("ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",)),
    "openai": Vendor("OPENAI_BASE_URL", ("OPENAI_API_KEY",)),
    "google": Vendor("GOOGLE_GEMINI_BASE_URL", ("GOOGLE_API_KEY", "GEMINI_API_KEY")),
}
_BEARERS = ("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN")
_OTHER_ROUTES = (
    *(name for client in CLIENTS.values() for name in client.other_routes),
    "GOOGLE_GENAI_USE_VERTEXAI",
    "GOOGLE_GENAI_USE_ENTERPRISE",
)
KEY_VARIABLES = (
    *_BEARERS,
    *(name for vendor in VENDORS.values() for name in vendor.keys),
    *(provider.key_secret for provider in BUILT_IN.values() if provider.key_secret),
)


def vendor_of(provider: Provider) -> str:
    """The vendor whose SDKs speak the provider's format."""
    return next(name for name in VENDORS if CODECS[BUILT_IN[name].api] == CODECS[provider.api])


def _from_environment(name: str, env: Mapping[str, str]) -> Upstream:
    usual, vendor = BUILT_IN[name], VENDORS[name]
    try:
        provider = Provider(
            base_url=env.get(vendor.url) or usual.base_url, api=usual.api, key_secret=usual.key_secret
        )
    except ValidationError as error:
        raise AgentctlError(f"{vendor.url} cannot be used", cause=error.errors()[0]["msg"]) from None
    source = next(
        (key for key in (*vendor.keys, *(_BEARERS if name == "anthropic" else ())) if env.get(key)), ""
    )
    key, bearer = env.get(source), source in _BEARERS
    return Upstream(name, provider, key, env, bearer=bearer, takes_login=True, stands_for=(usual.base_url,))


def choose_upstreams(chosen: list[ChosenProvider], env: Mapping[str, str]) -> dict[str, Upstream]:
    """By vendor: the ledger's provider, or else the environment's. Then the other built-in providers."""
    if route := next(
        (name for name in _OTHER_ROUTES if env.get(name, "").lower() not in ("", "0", "false")), None
    ):
        raise AgentctlError(
            "the client would go round the gateway",
            cause=f"{route} sends it to a cloud platform whose format the gateway does not filter",
            next_step=f"unset {route}",
        )
    upstreams = {}
    for name, provider, key in chosen:
        usual = BUILT_IN[vendor_of(provider)].base_url
        upstreams[vendor_of(provider)] = Upstream(name, provider, key, env, stands_for=(usual,))
    taken = {upstream.name for upstream in upstreams.values()}
    for name, provider in BUILT_IN.items():
        if name in VENDORS and name not in upstreams:
            upstreams[name] = _from_environment(name, env)
            upstreams[name].name += "-env" * (name in taken)
        elif name not in {*VENDORS, *taken}:
            upstreams[name] = Upstream(
                name, provider, env.get(provider.key_secret or ""), env, takes_login=True
            )
    return upstreams


def child_variables(
    env: Mapping[str, str], upstreams: Mapping[str, Upstream], gateway: Gateway, token: str
) -> dict[str, str]:
    """`env` with the run's token in place of every key."""
    keys = {upstream.key for upstream in upstreams.values() if len(upstream.key or "") >= SHORTEST_KEY}
    child = {name: value for name, value in env.items() if name not in KEY_VARIABLES and value not in keys}
    child |= {name: token for name in KEY_VARIABLES if env.get(name) and name not in _BEARERS}
    for name, vendor in VENDORS.items():
        child |= {vendor.url: gateway.base_url(upstreams[name].name), vendor.keys[-1]: token}
    if "OPENAI_API_BASE" in env:  # the name that older libraries read
        child["OPENAI_API_BASE"] = child["OPENAI_BASE_URL"]
    return child
