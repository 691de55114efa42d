"""The ledger's `guards` section."""

from agentctl.ledger.fields import Section


class Guards(Section):
    enabled: bool | None = None
    """Unset, guards are on exactly when a filter mode is set."""
