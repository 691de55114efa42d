"""The ledger's `providers` section."""

from agentctl.ledger.fields import Api, Section


class Provider(Section):
    base_url: str
    """The URL that the vendor's SDK takes."""
    api: Api
    """The wire format."""
    key_secret: str | None = None
    """The name of the secret that holds the API key."""
    exempt: bool = False
    """Send real values, for as long as the provider is on-device or a verified enclave."""
    enforce_zdr: bool = False
    """Pin OpenRouter's zero-retention routing on every request."""
