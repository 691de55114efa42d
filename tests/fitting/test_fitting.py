import json

import numpy as np
import pytest

from agentctl.detect.decoder.persons import measures
from agentctl.detect.decoder.traits import traits
from agentctl.detect.decoder.words import Words
from agentctl.detect.models.network import Scores
from agentctl.detect.weights import PRIVACY_FILTER, RAMPART
from benchmarks.scores import read_sets
from fitting.examples import Example, templates
from fitting.names import fit_names
from fitting.regression import logistic, ridge, sigmoid
from tests.support.networks import Neighbours
from tests.support.places import shared


def test_both_fits_recover_the_weights_that_made_the_data():
    draw = np.random.default_rng(0)
    inputs, weights = draw.normal(size=(20_000, 3)).astype(np.float32), np.array([2, -1, 0.5])
    assert np.allclose(ridge(inputs, inputs @ weights + 3, 1), [*weights, 3], atol=0.01)
    truth = draw.random(len(inputs)) < sigmoid(inputs @ weights)
    assert np.allclose(logistic(inputs, truth, 1, np.ones(3)), weights, atol=0.1)


def words_of(text, states=None):
    tokens = Neighbours().tokenize(text, np.inf)
    logits = np.zeros((len(tokens.ids), len(Neighbours.labels)), np.float32)
    return Words(
        Scores(text, tokens, Neighbours.labels, logits, logits if states is None else states, {}.get)
    )


def test_a_name_that_only_the_hidden_state_shows_is_learnt():
    draw, examples, texts = np.random.default_rng(0), [], []
    for number in range(2000):
        is_name = number % 2
        spans = [{"start": 4, "end": 10, "label": "person"}] * is_name
        examples.append(Example("made up", str(number), "see Marlin", spans))
        texts.append(words_of("see Marlin", draw.normal(3 * is_name, size=(2, 16))))
    found, names, wrong = fit_names(examples, texts).held_out["made up"]
    assert names == 1000 and found > 980 and wrong < 40


@pytest.mark.parametrize("model", [PRIVACY_FILTER, RAMPART], ids=lambda model: model.name)
def test_the_fitted_weights_cover_the_decoders_evidence(model):
    text = "\n".join(template for _, template in templates())
    words = words_of(text)
    evidence = {
        trait
        for index in range(len(words.starts))
        for trait in traits(text, *words.extent(index), words.rank)
    }
    assert evidence | set(measures(words)) <= set(json.loads(model.fitted("weights.json").read_bytes()))


def test_no_scored_record_is_fitted_on():
    fitted, scored = (
        {record.text for record in read_sets(shared(f"eval/{name}"))} for name in ("train", "sets")
    )
    assert fitted and scored and not fitted & scored
