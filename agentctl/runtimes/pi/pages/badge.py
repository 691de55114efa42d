"""What pi always shows: the model's tier, and that masking is off when it is."""

from agentctl.guards.live.session import GuardSession
from agentctl.posture.claims import capability
from agentctl.posture.result import PostureReport
from agentctl.posture.tiers import Posture, badge
from agentctl.runtimes.pi.pages.request import PiRequest
from agentctl.runtimes.pi.screen import Screen


def paint(guards: GuardSession, screen: Screen, posture: Posture | None) -> None:
    """None stands for a proof that is still running."""
    settings, text = guards.settings, badge(posture.tier if posture else None)
    if settings.badge and text != screen.badge:
        screen.badge = text
        screen.post("badge", text=text, sinks=settings.badge_sinks, key=settings.badge_key)


def paint_masking(guards: GuardSession, screen: Screen) -> None:
    off = "redact off" if guards.choice is None else "redact off (this session)"
    screen.post("status", key="pi-redact", text=None if guards.masking else off)


async def verified_in_view(request: PiRequest) -> PostureReport:
    """The posture of the model in use, with the badge following the proof."""
    model, screen = request.body["model"], request.screen
    screen.model = model
    if capability(request.provider(model), model["id"]) == "tee-verified":
        paint(request.guards, screen, None)
    result = await request.verified(model)
    if screen.model is model:  # a slow proof must not paint over a later model's badge
        paint(request.guards, screen, result.posture)
    return result


async def prove(request: PiRequest) -> None:
    if request.body.get("model") and request.screen.mode != "none":
        await verified_in_view(request)
