"""`/verify`, `/surface` and `/models`."""

from agentctl.guards import log
from agentctl.guards.findings import counted
from agentctl.guards.surface import ObservedEgress, headline, observed, report
from agentctl.posture.claims import capability
from agentctl.posture.tiers import capability_badge, rank
from agentctl.runtimes.pi.pages.badge import verified_in_view
from agentctl.runtimes.pi.pages.request import Model, PiRequest
from agentctl.runtimes.pi.screen import Page

_PICK = "Pick a model, strongest privacy first (◆ is verified when you select it)"


def _egress(visit: PiRequest) -> list[ObservedEgress]:
    return observed(log.read(visit.watch.setup.records, visit.watch.session.name))


async def verify(visit: PiRequest) -> None:
    if not visit.body.get("model"):
        return await visit.screen.notify("No model is selected.", "warning")
    result = await verified_in_view(visit)
    # The report is long, so the verdict comes after it, where it stays in view.
    lines = [f"Attestation report:\n{result.report()}"] if result.posture.report else []
    lines.append(result.text())
    if visit.watch.settings.tool_surface != "off":
        hosts = counted(len({row.host for row in _egress(visit)}), "host")
        tools = headline(list(visit.watch.tools.values()))
        lines.append(f"{tools} · egress observed to {hosts} (/{visit.watch.settings.surface_command})")
    return await visit.screen.notify("\n".join(lines))


async def surface(visit: PiRequest) -> None:
    await visit.screen.notify("\n".join(report(list(visit.watch.tools.values()), _egress(visit))))


async def pick(visit: PiRequest) -> None:
    screen, current = visit.screen, visit.body.get("model")
    tiers = [
        (capability(visit.provider(model), model["id"]), model)
        for model in filter(visit.has_key, visit.body["models"])
    ]
    tiers.sort(key=lambda pair: (rank(pair[0]), _name(pair[1])))
    rows = [
        f"{capability_badge(tier):<18} · {_name(model)}" + "  (current)" * (model == current)
        for tier, model in tiers
    ]
    if screen.mode == "none" or not rows:
        return await screen.notify(
            "\n".join(["Models, strongest privacy first:", *(rows or ["none has a key"])])
        )
    if screen.mode == "tui":
        pressed = await screen.page(
            Page(_PICK, rows=rows, search=True, hint="Type to search · Enter selects · Esc closes")
        )
        chosen = rows[pressed.row] if pressed else None
    else:
        chosen = await screen.select(_PICK, rows)
        if chosen is None:
            await screen.notify("\n".join(rows))
    if chosen:
        screen.post("set_model", model=dict(tiers[rows.index(chosen)][1]))
    return None


def _name(model: Model) -> str:
    return f"{model['provider']}/{model['id']}"
