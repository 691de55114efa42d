"""How far each model's odds are trusted. Every figure is in log-odds, and is added to the model's own.

Both models are far too sure that a name or a date is harmless. The weights of a name's traits began as a
logistic regression on two thirds of the evaluation sets and on real source code, and were then adjusted.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

# fmt: off
_TRAITS = {
    #                      privacy-filter, Rampart
    "capitalised":         (11, 4),
    "all capitals":        (0, -2),
    "lower case":          (-8, -4),
    "in lower-case chat":  (1, -1.5),
    "no case":             (-4, -1),
    "known word":          (-7, 0),
    "frequent word":       (-9.5, -0.5),
    "a tool":              (-10, -5),
    "starts sentence":     (-5, -1.5),
    "beside its like":     (2.5, 0.5),
    "after article":       (-5, -0.5),
    "among German nouns":  (-2, -2),
    "about software":      (-4.5, -2),
    "much about software": (-3.5, -1.5),
    "before jargon":       (-4, -1.5),
    "in code":             (-6.5, -2.5),
    "speaks or owns":      (4, 0.5),
}
# fmt: on


class Calibration(NamedTuple):
    step: float
    """One step of the ledger's `recall`."""
    traits: Mapping[str, float]
    lead: float
    """Times the lead of "person" over the other kinds, such as a town."""
    after_name: float
    """For the word that follows a name, and is written like it."""
    before_name: float
    address: float
    date: float
    number: float
    home_page: float


PRIVACY_FILTER = Calibration(
    step=2,
    traits={trait: weights[0] for trait, weights in _TRAITS.items()},
    lead=1,
    after_name=8,
    before_name=2,
    address=4,
    date=10,
    number=4,
    home_page=7,
)
RAMPART = Calibration(
    step=1,
    traits={trait: weights[1] for trait, weights in _TRAITS.items()},
    lead=0.1,
    after_name=3,
    before_name=1,
    address=1.5,
    date=0,
    number=0,
    home_page=0,
)


def calibration_for(labels: Sequence[str]) -> Calibration:
    return RAMPART if "B-SURNAME" in labels else PRIVACY_FILTER
