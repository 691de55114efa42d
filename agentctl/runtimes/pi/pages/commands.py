"""The table of pi's commands."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from agentctl.ledger.schema.guards import Guards
from agentctl.runtimes.pi.pages import analytics, masking, posture, rules
from agentctl.runtimes.pi.pages.request import Visit


class Command(NamedTuple):
    description: str
    run: Callable[[Visit], Awaitable[None]]


def offered(settings: Guards) -> dict[str, Command]:
    commands = {
        "verify": Command("Prove the current model's privacy tier", posture.verify),
        "redact": Command("Show the state of masking, and switch it", masking.show),
        "redact-custom": Command("Edit your own masking rules", rules.edit),
        "redact-analytics": Command("Show what was masked, before and after", analytics.show),
    }
    if settings.tool_surface != "off":
        commands[settings.surface_command] = Command(
            "List tools by who supplied them, and egress", posture.surface
        )
    if settings.model_picker:
        commands[settings.model_picker_command] = Command(
            "Pick a model, strongest privacy first", posture.pick
        )
    return commands
