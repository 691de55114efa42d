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


def _egress(request: PiRequest) -> list[ObservedEgress]:
    return observed(log.read(request.guards.context.records, request.guards.session.name))


async def verify(request: PiRequest) -> None:
    if not request.body.get("model"):
        return await request.screen.notify("No model is selected.", "warning")
    result = await verified_in_view(request)
    # The report is long, so the verdict comes after it, where it stays in view.
    lines = [f"Attestation report:\n{result.report()}"] if result.posture.report else []
    lines.append(result.text())
    if request.guards.settings.tool_surface != "off":
        hosts = counted(len({row.host for row in _egress(request)}), "host")
        tools = headline(list(request.guards.tools.values()))
        lines.append(f"{tools} · egress observed to {hosts} (/{request.guards.settings.surface_command})")
    return await request.screen.notify("\n".join(lines))


async def surface(request: PiRequest) -> None:
    await request.screen.notify("\n".join(report(list(request.guards.tools.values()), _egress(request))))


async def pick(request: PiRequest) -> None:
    screen, current = request.screen, request.body.get("model")
    tiers = [
        (capability(request.provider(model), model["id"]), model)
        for model in filter(request.has_key, request.body["models"])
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
