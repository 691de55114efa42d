"""`doctor`."""

import json

import typer

from agentctl.cli.fleet import All, Limit, exit_if_unreached, scope
from agentctl.cli.output.table import AsJson

COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


def doctor(ctx: typer.Context, every: All = False, limit: Limit = None, as_json: AsJson = False) -> None:
    """Check this host with live calls, and name the fix for each fault. Exits with 1 if it finds one."""
    from agentctl.fleet.doctor import diagnose

    hosts = scope(ctx, every, limit)
    answers = hosts.call(diagnose)
    findings = [(host, finding) for host, found in answers.values.items() for finding in found]
    if as_json:
        print(json.dumps([finding.model_dump() | {"host": host} for host, finding in findings], indent=2))
    else:
        for host, finding in findings:
            level = typer.style(f"{finding.level:8}", fg=COLOURS[finding.level])
            fix = f"\n{'':8}fix: {finding.fix}" if finding.fix else ""
            typer.echo(f"{level}{f'{host}: ' * hosts.is_fleet}{finding.check}: {finding.detail}{fix}")
    exit_if_unreached(answers)
    if any(finding.level == "fault" for _, finding in findings):
        raise typer.Exit(1)
