"""Rows as aligned columns, or as JSON."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def print_rows(rows: Sequence[Mapping[str, object]], as_json: bool, when_empty: str) -> None:
    if as_json or not rows:
        print(json.dumps(rows, indent=2) if as_json else when_empty)
        return
    lines = [[name.upper() for name in rows[0]]]
    lines += [["-" if value is None else str(value) for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))
