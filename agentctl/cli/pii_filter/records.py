"""`pii-filter log`, `stats` and `forget`: the side-log."""

import json
import re
import sys
import time
from collections import Counter
from typing import Annotated, Any

import typer

from agentctl.base.errors import UsageError
from agentctl.base.terminal import escape_controls
from agentctl.cli.context import options
from agentctl.cli.output.table import AsJson

Agent = Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent's.")]
Session = Annotated[str | None, typer.Option(metavar="ID", help="Only this session's.")]

_AROUND = 200
"""Characters shown on each side of a placeholder. `--json` has the whole text."""


def log(
    ctx: typer.Context,
    session: Session = None,
    agent: Agent = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the newest N records.")] = None,
    orphans: Annotated[bool, typer.Option("--orphans", help="Add the tokens that a model made up.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what providers saw, beside the real values."""
    import msgspec

    from agentctl.redact import sidelog
    from agentctl.redact.owners import record_folders

    records: list[dict[str, Any]] = [
        record | {"agent": name}
        for name, folder in record_folders(options(ctx).paths, agent)
        for record in sidelog.read(folder, session, limit=limit, orphans=orphans)
    ]
    records = sorted(records, key=lambda record: record["ts"])[-(limit or 0) :]
    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(records) + b"\n")
    else:
        _print_records(records)


def _excerpt(text: str) -> str:
    def shortened(gap: re.Match[str]) -> str:
        return gap[0] if len(gap[0]) < 3 * _AROUND else f"{gap[0][:_AROUND]} … {gap[0][-_AROUND:]}"

    return re.sub(r"(?:(?!\[PII_|\{\{REDACTED).)+", shortened, text, flags=re.DOTALL)


def _print_records(records: list[dict[str, Any]]) -> None:
    shown = None
    for record in records:
        if shown != (place := (record["agent"], record["session"])):
            started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(record["ts"] / 1000))
            print(escape_controls(f"{place[0] or 'wrap'}, session {place[1]}, {started}"))
            shown = place
        took = f"({record['ms']}ms) " if record["ms"] else ""
        print(escape_controls(f"  · [{record['role']}] {took}{_excerpt(record['redacted'])}"))
        for placeholder, real in dict.fromkeys(
            (span["placeholder"], span["real"]) for span in record["spans"]
        ):
            print(escape_controls(f"      {placeholder} = {real}"))
    if not records:
        print("Nothing is logged.")


def stats(ctx: typer.Context, session: Session = None, agent: Agent = None, as_json: AsJson = False) -> None:
    """Count what was hidden, by kind, rule, agent and day."""
    from agentctl.redact import sidelog
    from agentctl.redact.owners import record_folders
    from agentctl.redact.stats import Stats

    counts = Stats()
    for name, folder in record_folders(options(ctx).paths, agent):
        counts.add(name or "wrap", sidelog.every(folder, session))
    if as_json:
        print(json.dumps(vars(counts), indent=2, sort_keys=True))
        return
    print(f"{counts.hidden:,} values hidden")
    for title, counter in vars(counts).items():
        if isinstance(counter, dict) and counter:
            print(f"\n{title.replace('_', ' ')}")
            for name, count in (
                sorted(counter.items()) if title == "by_day" else Counter(counter).most_common()
            ):
                print(escape_controls(f"{count:>10,}  {name}"))


def forget(
    ctx: typer.Context,
    session: Session = None,
    agent: Agent = None,
    everything: Annotated[bool, typer.Option("--all", help="Every session that this user can see.")] = False,
    maps: Annotated[
        bool, typer.Option("--maps", help="Also the identity maps, which hold real values.")
    ] = False,
) -> None:
    """Delete side-log and guard records."""
    from agentctl.redact import session_files as records
    from agentctl.redact.owners import record_folders

    if not (session or agent or everything):
        raise UsageError("say which records to delete", next_step="add --session ID, --agent NAME or --all")
    forgotten = 0
    for _, folder in record_folders(options(ctx).paths, agent):
        for name in records.last_used(folder):
            if session in (None, name):
                records.forget(folder, name, records.KINDS if maps else records.LOGS)
                forgotten += 1
    print(
        f"Deleted the {'logs and maps' if maps else 'logs'} of {forgotten} session{'s' * (forgotten != 1)}."
    )
