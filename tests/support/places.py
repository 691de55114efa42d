"""Where the tests find the checkout, their tools and outside data."""

import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
AGENTCTL = str(Path(sys.executable).with_name("agentctl"))

# What `scripts/setup` installs, kept between runs.
TOOLS = Path.home() / ".cache/agentctl-dev"
CACHE = TOOLS / "weights"  # for AGENTCTL_CACHE
_CLIENTS = f"{TOOLS}/npm/node_modules/.bin:{TOOLS}/clients/node_modules/.bin"
PATH = f"{_CLIENTS}:{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin"


def shared(relative):
    """A path in the data folder beside the checkout. The test is skipped where it is absent."""
    import pytest  # the demo uses this module, and installs no pytest

    path = CHECKOUT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}")
    return path
