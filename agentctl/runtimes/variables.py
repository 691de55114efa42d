"""What every child's environment needs, whichever program it is."""

from collections.abc import Mapping

_LOOPBACK = ("127.0.0.1", "localhost")


def exempting_loopback(env: Mapping[str, str]) -> dict[str, str]:
    """A proxy between the child and the gateway would see real values."""
    listed = (env.get("no_proxy") or env.get("NO_PROXY") or "").replace(",", " ").split()
    exempt = "*" if "*" in listed else ",".join(dict.fromkeys([*listed, *_LOOPBACK]))
    return {**env, "NO_PROXY": exempt, "no_proxy": exempt}
