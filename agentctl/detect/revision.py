"""Tells one release of the detection code from another, so that cached verdicts do not outlive it."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def revision() -> str:
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
