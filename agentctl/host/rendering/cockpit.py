"""The cockpit's part of a render: its operators and, where the ledger installs it, its units."""

from pathlib import Path

from pydantic import ValidationError

from agentctl.base.paths import Paths
from agentctl.host import layout
from agentctl.host.rendering.units import add_units
from agentctl.host.resources import PRIVATE_FILE, Desired, File
from agentctl.ledger.schema.cockpit import Cockpit


def add_cockpit(want: Desired, settings: Cockpit, host: str, paths: Paths, python: Path) -> None:
    if settings != Cockpit():
        # No unit restarts for it: the relay reads it for each request.
        data = settings.model_dump_json(indent=2, exclude={"hosts"}).encode() + b"\n"
        want.files[paths.cockpit_settings] = File(data, PRIVATE_FILE)
    if host in settings.hosts:
        add_units(want, layout.COCKPIT_UNITS, paths, python=python, host=host, port=settings.port)


def operators_in(settings: File | None) -> frozenset[str]:
    """The operators that a rendered settings file names. A damaged one signs nobody in."""
    try:
        return frozenset(Cockpit.model_validate_json(settings.data).operators if settings else ())
    except ValidationError:
        return frozenset()
