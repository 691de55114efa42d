"""`/redact`: the state of masking, and its two switches."""

from collections import Counter

from agentctl.base.errors import AgentctlError
from agentctl.guards import log
from agentctl.guards.findings import counted
from agentctl.guards.live.results import GUARD
from agentctl.guards.live.session import GuardSession
from agentctl.guards.pi_settings.settings_file import SettingsFile
from agentctl.runtimes.pi.pages import analytics, badge
from agentctl.runtimes.pi.pages.request import PiRequest
from agentctl.runtimes.pi.screen import Page

_CLOSE = "Close"
_LOCKED = "The ledger keeps masking on. An operator can set guards.allow_loosening."


async def show(visit: PiRequest) -> None:
    watch, screen = visit.watch, visit.screen
    if screen.mode != "tui":
        await screen.notify("\n".join(_state(watch)))
    row, problem = 0, list[str]()
    while (chosen := await _choose(visit, row, problem)) is not None:
        row, problem = chosen, []
        try:
            await (_switch_default(visit) if row else _switch_session(visit))
        except AgentctlError as error:
            problem = [f"⚠ {error.message}"]
        badge.paint_masking(watch, screen)


async def _choose(visit: PiRequest, row: int, problem: list[str]) -> int | None:
    watch = visit.watch
    rows = [
        f"This session    {_on(watch.masking)}",
        f"Global default  {_on(watch.setup.preferences.masking)}",
    ]
    if visit.screen.mode == "tui":
        hint = "Enter or Space switches · Esc closes"
        pressed = await visit.screen.page(
            Page("Masking", [*_state(watch), *problem], rows, hint, ("enter", "space"), row)
        )
        return pressed.row if pressed else None
    chosen = await visit.screen.select("\n".join(["Switch masking", *problem]), [*rows, _CLOSE])
    return rows.index(chosen) if chosen in rows else None


def _on(state: bool) -> str:
    return "on" if state else "off"


def _state(watch: GuardSession) -> list[str]:
    preferences, records = watch.setup.preferences, watch.setup.records
    outcomes = Counter(r["outcome"] for r in log.read(records, watch.session.name) if r["guard"] == GUARD)
    why = "this session follows the global default" if watch.choice is None else "this session's own choice"
    sources = ["the ledger" if preferences.ledgered else "defaults", *map(str, preferences.used)]
    masked = counted(outcomes["redacted"], "tool result")
    return [
        f"Masking is {_on(watch.masking)} ({why}).",
        f"Settings: {', '.join(sources)}",
        *(f"Skipped: {note}" for note in preferences.notes),
        f"This session: {masked} masked, {outcomes['withheld']} withheld",
        f"Analytics: {counted(len(analytics.records_of(watch, everywhere=False)), 'record')} of this session",
    ]


async def _switch_session(visit: PiRequest) -> None:
    watch = visit.watch
    if not watch.setup.preferences.may_loosen:
        raise AgentctlError(_LOCKED)
    watch.choice, watch.answers.always_redact = not watch.masking, False
    watch.record("masking", _on(watch.choice), by="answer", reason="The session's switch.")
    await visit.screen.do("remember", enabled=watch.choice)


async def _switch_default(visit: PiRequest) -> None:
    setup = visit.watch.setup
    if setup.preferences.files is None:
        raise AgentctlError("An agent's default is the ledger's.")
    if not setup.preferences.may_loosen:
        raise AgentctlError(_LOCKED)
    file = SettingsFile(setup.preferences, project=False)
    file.save({**file.read(), "enabled": not setup.preferences.masking})
    visit.watch.record("masking", _on(setup.reload().masking), by="answer", reason="The global default.")
