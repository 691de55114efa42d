"""A plan for its reviewer: as text, as Markdown for a pull request, or as JSON."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from agentctl.cli.output.plan import change_lines, print_lines, printable, summary
from agentctl.cli.scope import print_failure, tally
from agentctl.fleet.task import HostResult
from agentctl.host.planning.changes import PlanResult

MOST_NAMED = 10


def _fenced(lines: list[str], language: str = "") -> str:
    """A code block that none of its lines can end."""
    text = "\n".join(map(printable, lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _sign_first(line: str) -> str:
    """GitHub colours a line of a diff by its first character."""
    return f"{line[4:5]}     {line[5:]}" if line[:5] in ("    +", "    -", "    ~") else line


class Review(NamedTuple):
    results: list[HostResult]
    weakenings: list[str]
    is_fleet: bool

    def _alike(self) -> Iterator[PlanResult]:
        """One outcome for all the hosts that share it, so that a large fleet's plan can be read."""
        groups: dict[str, list[PlanResult]] = {}
        for outcome in filter(None, (result.outcome for result in self.results)):
            groups.setdefault(outcome.model_dump_json(exclude={"host"}), []).append(outcome)
        for group in groups.values():
            more = f" and {len(group) - MOST_NAMED} more" if len(group) > MOST_NAMED else ""
            yield group[0].model_copy(update={"host": ", ".join(o.host for o in group[:MOST_NAMED]) + more})

    def print_text(self) -> None:
        for outcome in self._alike():
            heading = [f"== {outcome.host}"] if self.is_fleet and outcome.changes else []
            print_lines(
                [*heading, *change_lines(outcome.changes), summary(outcome, applied=False), *outcome.notes]
            )
        for result in self.results:
            print_failure(result)
        if self.is_fleet:
            print(tally(self.results, "to change"))
        print_weakenings(self.weakenings)

    def print_markdown(self) -> None:
        blocks = ["## agentctl plan", tally(self.results, "to change")]
        if self.weakenings:
            blocks += ["> [!WARNING]\n> This change weakens privacy.", _fenced(self.weakenings)]
        for outcome in self._alike():
            blocks.append(f"### {summary(outcome, applied=False)}")
            if outcome.changes:
                blocks.append(_fenced(list(map(_sign_first, change_lines(outcome.changes))), "diff"))
            if outcome.notes:
                blocks.append(_fenced(outcome.notes))
        for result in self.results:
            if result.error:
                blocks += [f"### {result.host}: failed", _fenced(result.error.splitlines())]
        print("\n\n".join(blocks))

    def print_json(self) -> None:
        hosts = [
            result.outcome.model_dump() if result.outcome else {"host": result.host, "error": result.error}
            for result in self.results
        ]
        whole = {"hosts": hosts} if self.is_fleet else hosts[0]
        print(json.dumps(whole | {"weakenings": self.weakenings}, indent=2))


def print_weakenings(weakenings: list[str]) -> None:
    if weakenings:
        print_lines(["", "This change weakens privacy:", *(f"! {line}" for line in weakenings)])
