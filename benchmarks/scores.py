"""Detection scores by set and language, for each mode and for Presidio.

    python -m benchmarks.scores [SETS] [--mode MODE]... [--recall N]

SETS is a folder of JSON Lines files of `{"lang", "text", "spans": [{"start", "end", "label"}]}`. A span
labelled `neutral` counts neither way. MODE is `local`, `local-js` or `presidio`; the default is all three.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.presidio_peer import presidio_command
from tests.support.filtering import apply_filter
from tests.support.places import AGENTCTL, CHECKOUT
from tests.support.scratch import Scratch

SETS = CHECKOUT.parent / "shared/eval/sets"
MODES = ("local", "local-js", "presidio")


class Record(NamedTuple):
    """One labelled text of an evaluation set."""

    set: str
    lang: str
    text: str
    spans: list[dict]


class Figures(NamedTuple):
    """In percent. None where the records hold nothing of that kind."""

    hidden: float | None
    persons: float | None
    dates: float | None
    excess: float | None
    touched: float | None


def read_sets(folder):
    lines = (
        (file.stem, line)
        for file in sorted(folder.glob("*.jsonl"))
        for line in file.read_bytes().splitlines()
    )
    return [Record(name, *map(json.loads(line).get, Record._fields[1:])) for name, line in lines]


def _counts(record, found):
    """Only letters and digits count, and a span is hidden only if all of its own are."""
    letters = {index for index, character in enumerate(record.text) if character.isalnum()}
    covered = {index for start, end, *_ in found for index in range(start, end)}
    counts, ordinary = Counter(records=1), set(letters)
    for span in record.spans:
        own = letters.intersection(range(span["start"], span["end"]))
        ordinary -= own
        for column in {"neutral": [], "date": ["dates"], "person": ["hidden", "persons"]}.get(
            span["label"], ["hidden"]
        ):
            counts.update({column: own <= covered, f"all {column}": 1})
    counts.update(ordinary=len(ordinary), excess=len(ordinary & covered), touched=bool(ordinary & covered))
    return counts


def figures_by(key, records, findings):
    totals = defaultdict(Counter)
    for record, found in zip(records, findings, strict=True):
        totals[key(record)].update(_counts(record, found))
    wholes = ("all hidden", "all persons", "all dates", "ordinary", "records")
    return {
        name: Figures(
            *(
                100 * c[part] / c[whole] if c[whole] else None
                for part, whole in zip(Figures._fields, wholes, strict=True)
            )
        )
        for name, c in sorted(totals.items())
    }


def summary(records, findings):
    """The mean of the labelled sets; `touched` is that of the sets with nothing to hide."""
    sets = figures_by(lambda record: record.set, records, findings).values()
    labelled = [figures[:-1] for figures in sets if figures.hidden is not None]
    clean = [figures.touched for figures in sets if figures.hidden is None]
    columns = [*zip(*labelled, strict=True), clean]
    return Figures(
        *(statistics.mean(figure for figure in column if figure is not None) for column in columns)
    )


def scanned(mode, texts, recall=0):
    """The extents that `pii-filter scan`, or Presidio, would hide in each text."""
    request = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    with tempfile.TemporaryDirectory() as folder, Scratch(folder) as scratch:
        if mode == "presidio":
            command, env = presidio_command(), None
        else:
            apply_filter(scratch, mode, recall=recall)
            command, env = [AGENTCTL, "pii-filter", "scan", "--jsonl"], scratch.env
        reply = subprocess.check_output(command, input=request, env=env, text=True)
    return [[(s["start"], s["end"]) for s in json.loads(line)["spans"]] for line in reply.splitlines()]


def _print_table(heading, by_mode):
    print(f"\n| {heading} | detector | {' | '.join(Figures._fields)} |\n|{'---|' * 7}")
    for name in next(iter(by_mode.values())):
        for mode, rows in by_mode.items():
            cells = ("–" if figure is None else f"{figure:.1f}" for figure in rows[name])
            print(f"| {name} | {mode} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="?", type=Path, default=SETS)
    parser.add_argument("--mode", action="append", choices=MODES)
    parser.add_argument("--recall", type=int, default=0)
    options = parser.parse_args()
    records = read_sets(options.sets)
    texts = [record.text for record in records]
    found = {mode: scanned(mode, texts, options.recall) for mode in options.mode or MODES}
    _print_table("sets", {mode: {"mean": summary(records, spans)} for mode, spans in found.items()})
    for heading, key in (("set", lambda record: record.set), ("language", lambda record: record.lang)):
        _print_table(heading, {mode: figures_by(key, records, spans) for mode, spans in found.items()})


if __name__ == "__main__":
    main()
