"""The table of pi's commands."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from agentctl.ledger.schema.guards import Guards
from agentctl.runtimes.pi.pages import analytics, masking, posture, rules
from agentctl.runtimes.pi.pages.request import PiRequest


class SlashCommand(NamedTuple):
    """A command that the extension adds to pi."""

    description: str
    run: Callable[[PiRequest], Awaitable[None]]


def offered(settings: Guards) -> dict[str, SlashCommand]:
    commands = {
        "verify": SlashCommand("Prove the current model's privacy tier", posture.verify),
        "redact": SlashCommand("Show the state of masking, and switch it", masking.show),
        "redact-custom": SlashCommand("Edit your own masking rules", rules.edit),
        "redact-analytics": SlashCommand("Show what was masked, before and after", analytics.show),
    }
    if settings.tool_surface != "off":
        commands[settings.surface_command] = SlashCommand(
            "List tools by who supplied them, and egress", posture.surface
        )
    if settings.model_picker:
        commands[settings.model_picker_command] = SlashCommand(
            "Pick a model, strongest privacy first", posture.pick
        )
    return commands
