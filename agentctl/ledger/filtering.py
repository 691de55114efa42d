"""The ledger's `pii_filter` section."""

from typing import Literal

from agentctl.ledger.fields import Section

Mode = Literal["off", "external", "local", "local-js"]
Attachments = Literal["withhold", "pass"]

DEFAULT_MODEL = "privacy-filter"
LOCAL_PORT = 8737


class PiiFilter(Section):
    base_url: str | None = None
    """An external KServe v2 detector: its root, or a full endpoint that ends in `/infer`."""
    local: bool = False
    """Run openai/privacy-filter as a service on each host."""
    local_js: bool = False
    """Run Rampart inside each agent's bridge."""
    model: str | None = None
    """The model's name in the KServe route."""
    attachments: Attachments = "withhold"
    """Whether images and audio, which cannot be checked, are sent."""

    @property
    def mode(self) -> Mode:
        if self.base_url:
            return "external"
        return "local" if self.local else "local-js" if self.local_js else "off"

    @property
    def infer_url(self) -> str | None:
        """The value of `AGENTCTL_PII_BASE_URL`; none in the modes that make no call."""
        base = self.base_url or (f"http://127.0.0.1:{LOCAL_PORT}" if self.local else None)
        if base is None or base.endswith("/infer"):
            return base
        return f"{base.rstrip('/')}/v2/models/{self.model or DEFAULT_MODEL}/infer"
