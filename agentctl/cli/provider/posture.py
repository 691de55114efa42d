"""`provider list` and `provider verify`."""

import json
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from agentctl.base.errors import AgentctlError, UsageError
from agentctl.cli.context import Options, options
from agentctl.cli.output.table import AsJson, print_rows

if TYPE_CHECKING:
    from agentctl.ledger.schema.ledger import Ledger
    from agentctl.posture.result import PostureReport


def _ledger(chosen: Options) -> "Ledger":
    """The ledger. A machine that has none, such as a laptop with only `wrap`, has the built-in providers."""
    from agentctl.ledger.reading.load import load
    from agentctl.ledger.schema.ledger import VERSION, Ledger

    if chosen.paths.ledger_override or chosen.paths.ledger_file.exists():
        return load(chosen.paths.ledger)
    return Ledger(version=VERSION)


def list_providers(ctx: typer.Context, as_json: AsJson = False) -> None:
    """List the providers by the best privacy that each can reach. Nothing is contacted."""
    from agentctl.posture.claims import capability
    from agentctl.posture.tiers import capability_badge, rank

    ledger = _ledger(options(ctx))
    users = Counter(ledger.agent(name).provider for name in ledger.agents)
    best = {name: capability(provider) for name, provider in ledger.all_providers.items()}
    ranked = sorted(ledger.all_providers.items(), key=lambda item: (rank(best[item[0]]), item[0]))
    rows = [
        {"name": name, "privacy": capability_badge(best[name]), "agents": users[name]}
        | ({"capability": best[name]} if as_json else {})
        | provider.model_dump(include=None if as_json else {"base_url", "api", "exempt"})
        for name, provider in ranked
    ]
    print_rows(rows, as_json, "")


def verify(
    ctx: typer.Context,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="By default, every provider that an agent uses.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="By default, each model that an agent uses there.")
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Print only the attestation report, as JSON.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check a provider's privacy now. Exits 1 if it falls short of what it can reach."""
    chosen = options(ctx)
    ledger = _ledger(chosen)
    results = [
        _check(chosen, ledger, *target, agent) for target, agent in _targets(ledger, name, model).items()
    ]
    if as_json:
        print(json.dumps([result.fields() for result in results], indent=2))
    else:
        print("\n".join(result.report() if raw else result.text() for result in results))
    if faults := [f"{r.label} is {r.posture.tier}: {r.posture.reason}" for r in results if r.falls_short]:
        raise AgentctlError("\n".join(faults))


def _check(chosen: Options, ledger: "Ledger", name: str, model: str, agent: str | None) -> "PostureReport":
    import asyncio

    from agentctl.host.needed_secrets import own_environment
    from agentctl.host.secrets import find_secret
    from agentctl.posture import channel
    from agentctl.posture.result import PostureReport

    provider = ledger.all_providers[name]
    key = find_secret(chosen.paths, provider.key_secret, agent) if provider.key_secret else None
    env = own_environment(chosen.paths, ledger, chosen.host)
    return PostureReport(name, model, provider, asyncio.run(channel.verify(provider, model, key, env)))


def _targets(ledger: "Ledger", name: str | None, model: str | None) -> dict[tuple[str, str], str | None]:
    """Each provider and model to check, with an agent whose key would do."""
    if name is not None and name not in ledger.all_providers:
        raise AgentctlError(f"there is no provider {name!r}", next_step="see `agentctl provider list`")
    agents = [agent for agent in map(ledger.agent, ledger.agents) if name in (None, agent.provider)]
    if agents:
        return {(agent.provider, model or agent.model): agent.name for agent in agents}
    if name is None:
        raise UsageError("no agent uses a provider yet", next_step="name one from `agentctl provider list`")
    return {(name, model or ""): None}
