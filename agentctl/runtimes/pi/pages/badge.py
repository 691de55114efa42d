"""What pi always shows: the model's tier, and that masking is off when it is."""

from agentctl.guards.live.session import GuardSession
from agentctl.posture.claims import capability
from agentctl.posture.result import PostureReport
from agentctl.posture.tiers import Posture, badge
from agentctl.runtimes.pi.pages.request import PiRequest
from agentctl.runtimes.pi.screen import Screen


def paint(watch: GuardSession, screen: Screen, posture: Posture | None) -> None:
    """None stands for a proof that is still running."""
    settings, text = watch.settings, badge(posture.tier if posture else None)
    if settings.badge and text != screen.badge:
        screen.badge = text
        screen.post("badge", text=text, sinks=settings.badge_sinks, key=settings.badge_key)


def paint_masking(watch: GuardSession, screen: Screen) -> None:
    off = "redact off" if watch.choice is None else "redact off (this session)"
    screen.post("status", key="pi-redact", text=None if watch.masking else off)


async def verified_in_view(visit: PiRequest) -> PostureReport:
    """The posture of the model in use, with the badge following the proof."""
    model, screen = visit.body["model"], visit.screen
    screen.model = model
    if capability(visit.provider(model), model["id"]) == "tee-verified":
        paint(visit.watch, screen, None)
    result = await visit.verified(model)
    if screen.model is model:  # a slow proof must not paint over a later model's badge
        paint(visit.watch, screen, result.posture)
    return result


async def prove(visit: PiRequest) -> None:
    if visit.body.get("model") and visit.screen.mode != "none":
        await verified_in_view(visit)
