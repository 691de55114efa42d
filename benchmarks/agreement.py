"""How many token labels the compiled model shares with transformers.

`python -m benchmarks.agreement [FOLDER]` draws 300 records from the folder's JSON Lines files, each with
a `text`; the default is `../shared/eval/sets`. It fails below 99.5%.
"""

import asyncio
import json
import os
import random
import subprocess
import sys
from collections.abc import Iterable
from contextlib import contextmanager
from pathlib import Path

from agentctl.detect.models.runner import Runner, load_network
from agentctl.detect.weights import PRIVACY_FILTER
from benchmarks.report import Row, peer_python, show
from tests.support.places import CHECKOUT
from tests.support.weights import compiled

SETS = CHECKOUT.parent / "shared/eval/sets"
REQUIRED = 99.5


@contextmanager
def reference(window, **env):
    """A function from a text to transformers' answer, read in windows of so many tokens."""
    python = peer_python("transformers", "torch==2.13.0", "transformers")
    script = Path(__file__).with_name("transformers_peer.py")
    command = [python, "-P", script, PRIVACY_FILTER.repository, PRIVACY_FILTER.revision, str(window)]
    env = {**os.environ, "HF_HUB_DISABLE_PROGRESS_BARS": "1", **env}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env) as peer:

        def ask(text):
            print(json.dumps(text), file=peer.stdin, flush=True)
            return json.loads(peer.stdout.readline())

        yield ask


def _percent_agreeing(texts, runner, ask):
    same = total = 0
    for scores in asyncio.run(runner.score(texts)):
        theirs = ask(scores.text)
        if scores.tokens.ids.tolist() == theirs["ids"]:
            same += int((scores.logits.argmax(axis=1) == theirs["labels"]).sum())
        total += len(theirs["ids"])
    return 100 * same / total


def run(folder=SETS) -> Iterable[Row]:
    records = [json.loads(line)["text"] for file in sorted(folder.glob("*.jsonl")) for line in file.open()]
    if not records:
        return
    draw = random.Random(1)
    runner = Runner(load_network(PRIVACY_FILTER, compiled(PRIVACY_FILTER)))
    # Nothing is timed here, and beside other work torch's threads wait on each other for minutes.
    with reference(window=8192, OMP_NUM_THREADS="1") as ask:
        yield Row(
            "labels as transformers', 300 records",
            _percent_agreeing(draw.sample(records, 300), runner, ask),
            "%",
        )
        long = "\n".join(draw.sample(records, 300))[:17_000]
        yield Row(
            "the same, on 17 KB that transformers reads whole", _percent_agreeing([long], runner, ask), "%"
        )


if __name__ == "__main__":
    rows = list(run(*map(Path, sys.argv[1:])))
    show(rows)
    sys.exit(not rows or rows[0].ours < REQUIRED)
