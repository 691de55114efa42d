"""The cockpit's part of a render: its operators and, where the ledger installs it, its units."""

from pathlib import Path

from pydantic import ValidationError

from agentctl.base.paths import Paths
from agentctl.host import layout
from agentctl.host.resources import PRIVATE_FILE, Desired, File, Service
from agentctl.host.templating import fill
from agentctl.ledger.schema.cockpit import Cockpit


def add_cockpit(want: Desired, settings: Cockpit, host: str, paths: Paths, python: Path) -> None:
    if settings != Cockpit():
        # No unit restarts for it: the relay reads it for each request.
        data = settings.model_dump_json(indent=2, exclude={"hosts"}).encode() + b"\n"
        want.files[paths.cockpit_settings] = File(data, PRIVATE_FILE)
    if host not in settings.hosts:
        return
    for unit in layout.COCKPIT_UNITS:
        file = paths.units / unit
        want.files[file] = File(fill(unit, paths=paths, python=python, host=host, port=settings.port))
        want.links[layout.wants_link(paths, unit)] = file
        want.services[unit] = Service((file,))


def operators_in(settings: File | None) -> frozenset[str]:
    """The operators that a rendered settings file names. A damaged one signs nobody in."""
    try:
        return frozenset(Cockpit.model_validate_json(settings.data).operators if settings else ())
    except ValidationError:
        return frozenset()
