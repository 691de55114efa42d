"""Settings files in JSON, as people write them."""

import json
import re
from pathlib import Path
from typing import Any

_MAX_FILE_BYTES = 256_000


def parse_settings(text: str) -> dict[str, Any]:
    """A JSON object, which may have comments. Raises `ValueError`, without quoting the text."""
    bare = re.sub(r'("(?:[^"\\\n]|\\.)*"?)|//.*|/\*(?s:.*?)(?:\*/|\Z)', lambda found: found[1] or "", text)
    try:
        settings = json.loads(bare) if bare.strip() else {}
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return settings


def read_settings(path: Path) -> dict[str, Any]:
    """Raises `OSError` or `ValueError`."""
    if path.exists() and (not path.is_file() or path.stat().st_size > _MAX_FILE_BYTES):
        raise ValueError(f"it is not a file of at most {_MAX_FILE_BYTES:,} bytes")
    return parse_settings(path.read_text(encoding="utf-8-sig"))
