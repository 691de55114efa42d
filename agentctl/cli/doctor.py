"""`doctor`."""

import json

import typer

from agentctl.cli.context import options
from agentctl.cli.output.table import AsJson

COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


def doctor(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Check this host with live calls, and name the fix for each fault. Exits with 1 if it finds one."""
    from agentctl.fleet.health import bridge_answers
    from agentctl.fleet.validate import load_validated
    from agentctl.host.reconcile import ReconcileJob
    from agentctl.host.reporting.doctor import examine

    given, findings = options(ctx), []
    for finding in examine(
        ReconcileJob(given.paths, given.host, load_validated(given.paths)), bridge_answers(given.paths)
    ):
        findings.append(finding)
        if not as_json:
            level = typer.style(f"{finding.level:8}", fg=COLOURS[finding.level])
            fix = f"\n{'':8}fix: {finding.fix}" if finding.fix else ""
            typer.echo(f"{level}{finding.check}: {finding.detail}{fix}")
    if as_json:
        print(json.dumps([finding.model_dump() for finding in findings], indent=2))
    if any(finding.level == "fault" for finding in findings):
        raise typer.Exit(1)
