"""Units that read nothing but their own file."""

from collections.abc import Iterable

from agentctl.base.paths import Paths
from agentctl.host import layout
from agentctl.host.resources import Desired, File, Service
from agentctl.host.templating import fill


def add_units(want: Desired, units: Iterable[str], paths: Paths, **values: object) -> None:
    """Write each from its template, enable it and keep it running."""
    for unit in units:
        file = paths.units / unit
        want.files[file] = File(fill(unit, paths=paths, **values))
        want.links[layout.wants_link(paths, unit)] = file
        want.services[unit] = Service((file,))
