"""The table of commands. A command's module is imported only when it is run or listed."""

import importlib
from typing import Any, NamedTuple

import typer
from typer.core import TyperGroup


class Group(NamedTuple):
    help: str
    commands: "dict[str, str | Group]"
    """Each command's name, and its function in this package as `module.function`."""


NO_PROXY = Group(
    "Hosts that are reached without the proxy.",
    {"add": "proxy.add_exception", "remove": "proxy.remove_exception"},
)
PROXY = Group(
    "The proxy for downloads, agents and detector calls.",
    {"set": "proxy.set_proxy", "clear": "proxy.clear_proxy", "no-proxy": NO_PROXY},
)
COMMANDS: dict[str, str | Group] = {
    "init": "ledger.init",
    "validate": "ledger.validate",
    "schema": "ledger.schema",
    "host": Group(
        "The machines of the fleet.",
        {"add": "host.add", "list": "host.list_hosts", "remove": "host.remove", "proxy": PROXY},
    ),
    "provider": Group(
        "Model providers.",
        {
            "add": "provider.add",
            "list": "provider_posture.list_providers",
            "verify": "provider_posture.verify",
        },
    ),
    "agent": Group(
        "The agents of the fleet.",
        {
            "add": "agent.add",
            "list": "agent.list_agents",
            "move": "agent.move",
            "remove": "agent.remove",
            "run": "agent_bridge.run",
            "send": "agent_bridge.send",
            "logs": "agent_unit.logs",
            "restart": "agent_unit.restart",
        },
    ),
    "secret": Group(
        "Keys and passwords, which never enter the ledger.",
        {"set": "secret.set_secret", "list": "secret.list_secrets", "unset": "secret.unset"},
    ),
    "plan": "reconcile.plan",
    "apply": "reconcile.apply",
    "rollback": "reconcile.rollback",
    "status": "status.status",
    "doctor": "doctor.doctor",
    "bundle": "bundle.bundle",
    "pii-filter": Group(
        "What providers see in place of personal data.",
        {
            "set": "filter_mode.set_mode",
            "clear": "filter_mode.clear",
            "status": "status.filter_status",
            "scan": "filter_scan.scan",
            "rules": "filter_scan.rules",
            "log": "filter_log.log",
            "stats": "filter_log.stats",
            "forget": "filter_log.forget",
        },
    ),
    "detector": Group(
        "The KServe v2 detector service.", {"serve": "detector.serve", "fetch": "detector.fetch"}
    ),
    "wrap": "wrap.wrap",
    "guard": Group(
        "Verdicts on tool calls.",
        {"check": "guard.check", "log": "guard.log", "surface": "guard.surface"},
    ),
    "cockpit": Group(
        "The web page.",
        {
            "serve": "cockpit.serve",
            "link": "cockpit.link",
            "revoke": "cockpit.revoke",
            "relay": "cockpit.relay",
        },
    ),
}


class LazyGroup(TyperGroup):
    table = COMMANDS

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.table)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        entry = self.table.get(cmd_name)
        if entry is None:
            return None
        if isinstance(entry, Group):
            group = LazyGroup(name=cmd_name, help=entry.help, no_args_is_help=True, rich_markup_mode=None)
            group.table = entry.commands
            return group
        module, function = entry.split(".")
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(cmd_name)(getattr(importlib.import_module(f"agentctl.cli.{module}"), function))
        return typer.main.get_command(single)
