import pytest

from benchmarks.soak import soak


@pytest.mark.model
def test_nothing_leaks_or_crosses_while_the_detector_and_the_gateway_are_killed():
    tally = soak(conversations=8, seconds=15)
    assert tally.faults == []
    assert all(tally.counts[key] for key in ("turns", "gateway kills", "detector kills")), tally.counts
