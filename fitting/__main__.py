"""Makes the decoder's data again: `python -m fitting [RECORDS] [--model NAME]...`.

RECORDS is a folder of labelled JSON Lines files, as `benchmarks.scores` takes; it must share no record
with the sets that are scored. This writes `agentctl/detect/fitted/` and `agentctl/detect/words/common.txt`.
"""

import argparse
import asyncio
import json
from pathlib import Path

import numpy as np

from agentctl.detect import vocabulary
from agentctl.detect.decoder import spelling
from agentctl.detect.decoder.excerpt import Excerpt
from agentctl.detect.decoder.words import Words
from agentctl.detect.models.bert import Rampart
from agentctl.detect.models.moe import PrivacyFilter
from agentctl.detect.models.pins import PRIVACY_FILTER, RAMPART
from agentctl.detect.models.runner import Runner, load_network
from benchmarks.scores import SETS
from fitting.common_words import common_words
from fitting.examples import all_examples
from fitting.names import fit_names
from fitting.regression import ridge
from fitting.spelling import fit_spelling, half_of_the_fillers
from tests.support.weights import compiled

_MODELS = {model.name: model for model in (PRIVACY_FILTER, RAMPART)}
_ESTIMATOR_PENALTY = 10
_MISS_COSTS = {PRIVACY_FILTER: 1.9, RAMPART: 1.8}
"""These set each model's threshold. They are chosen, not fitted."""


def _scores(model, excerpts):
    """With every layer run, and each token's whole hidden state as its projections."""
    identity = np.eye((Rampart if model is RAMPART else PrivacyFilter).width, dtype=np.float32)
    runner = Runner(load_network(model, compiled(model), identity))
    return asyncio.run(runner.score([excerpt.text for excerpt in excerpts]))


def _fit(model, examples, excerpts):
    scores = _scores(model, excerpts)
    if model is PRIVACY_FILTER:
        states, logits = map(
            np.concatenate, zip(*((each.projections, each.logits) for each in scores), strict=True)
        )
        np.save(model.fitted("estimator.npy"), ridge(states, logits - logits[:, :1], _ESTIMATOR_PENALTY))
    fit = fit_names(
        examples, [Words(whole) for whole in map(Excerpt.in_whole, excerpts, scores)], _MISS_COSTS[model]
    )
    np.save(model.fitted("readout.npy"), fit.readout)
    weights = {key: round(weight, 3) for key, weight in fit.weights.items()}
    model.fitted("weights.json").write_text(json.dumps(weights, indent=1) + "\n")
    print(
        f"\n| {model.name}, across folds | words of names found | of | ordinary words taken |\n|{'---|' * 4}"
    )
    for source, counts in fit.held_out.items():
        print(f"| {source} | {' | '.join(map(str, counts))} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("records", nargs="?", type=Path, default=SETS.with_name("train"))
    parser.add_argument("--model", action="append", choices=_MODELS)
    options = parser.parse_args()
    if not any(options.records.glob("*.jsonl")):
        parser.error(f"{options.records} holds no JSON Lines files")
    (vocabulary.FOLDER / "common.txt").write_text("\n".join(common_words()) + "\n")
    np.save(spelling.TABLE, fit_spelling(left_out=half_of_the_fillers()))  # for the fit alone
    pairs = [(example, Excerpt(example.text, 0)) for example in all_examples(options.records)]
    examples, excerpts = zip(*(pair for pair in pairs if pair[1].text), strict=True)
    for name in options.model or _MODELS:
        _fit(_MODELS[name], examples, excerpts)
    np.save(spelling.TABLE, fit_spelling())


if __name__ == "__main__":
    main()
