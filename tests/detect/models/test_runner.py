import asyncio
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentctl.detect.models.cache import LogitCache
from agentctl.detect.models.runner import Runner
from agentctl.detect.models.tuning import Tuning
from agentctl.detect.models.windows import Window, on_words
from agentctl.detect.spans import TooLarge
from tests.support.networks import Neighbours


def words(count, seed=0, kinds=10**6):
    draw = random.Random(seed)
    return [f"w{draw.randrange(kinds)}" for _ in range(count)]


def text(count, seed=0):
    return " ".join(words(count, seed))


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)


@pytest.fixture
def network():
    made = Neighbours()
    yield made
    made.long_passes_may_end.set()


@settings(max_examples=60)
@given(
    st.integers(0, 2500),
    st.sampled_from([1, 3, 10**6]),
    st.integers(1, 4),
    st.lists(st.tuples(st.integers(0, 2500), st.integers(0, 30), st.integers(0, 30)), max_size=4),
)
def test_windows_and_cache_give_the_logits_of_one_whole_pass(count, kinds, sessions, edits):
    network = Neighbours()
    runner, current = Runner(network, Tuning(sessions=sessions)), words(count, kinds=kinds)
    for at, removed, added in [(0, 0, 0), *edits]:
        current[at : at + removed] = words(added, at, kinds)
        [scores] = asyncio.run(runner.score([" ".join(current)]))
        assert np.array_equal(scores.logits, network.exact(scores.tokens.ids))
    assert all(sum(rows) <= network.window for rows in network.passes)


async def test_a_changed_line_costs_a_small_part_of_the_first_scan(network):
    runner, current = Runner(network), words(4000)
    await runner.score([" ".join(current)])
    first = network.tokens_run
    current[2000:2010] = words(14, seed=1)
    await runner.score([" ".join(current)])
    assert 0 < network.tokens_run - first < first / 10


async def test_scopes_do_not_share_cached_chunks(network):
    runner = Runner(network)
    for scope in ("ada", "ada", "bob"):
        await runner.score([text(50)], scope=scope)
    assert network.passes == [[50], [50]]


def test_the_cache_forgets_the_least_recently_used():
    cache, logits = LogitCache(5000), np.zeros(1000, np.float16)
    cache.put(b"a", logits)
    cache.put(b"b", logits)
    cache.get(b"a")
    cache.put(b"c", logits)
    assert [cache.get(key) is not None for key in (b"a", b"b", b"c")] == [True, False, True]


def test_a_window_begins_and_ends_on_words():
    window = on_words(Window(range(11, 99), range(30, 80)), lambda token: token % 5 == 0)
    assert window == Window(range(15, 95), range(30, 80))


@pytest.mark.parametrize(("max_batch", "sizes"), [(1, [1] * 10), (8, [8, 2])])
async def test_rows_are_packed_up_to_max_batch(network, max_batch, sizes):
    await Runner(network, Tuning(sessions=1, max_batch=max_batch)).score([text(5, n) for n in range(10)])
    assert [len(rows) for rows in network.passes] == sizes


@pytest.mark.parametrize(("call_passes", "expected"), [(None, 3), (1, 1), (9, 3)])
async def test_a_short_call_passes_a_long_one_that_fills_its_lanes(network, call_passes, expected):
    runner = Runner(network, Tuning(sessions=3, call_passes=call_passes))
    network.long_passes_may_end.clear()
    long = asyncio.create_task(runner.score([text(4000)]))
    await until(lambda: len(network.passes) >= expected)
    await runner.score([text(10, seed=1)])
    assert len(network.passes) == expected + 1
    network.long_passes_may_end.set()
    await long


async def test_a_cancelled_call_runs_no_more_windows_and_keeps_those_done(network):
    runner = Runner(network, Tuning(sessions=1))
    network.long_passes_may_end.clear()
    long = asyncio.create_task(runner.score([text(4000)]))
    await until(lambda: network.passes)
    long.cancel()
    network.long_passes_may_end.set()
    await runner.score([text(300, seed=1)])
    assert len(network.passes) == 2
    before = network.tokens_run
    await runner.score([text(4000)])
    assert network.tokens_run - before < 4000


async def test_a_failed_pass_fails_its_call_and_no_other(network, monkeypatch):
    runner = Runner(network)
    with monkeypatch.context() as patch:
        patch.setattr(network, "forward", lambda rows, spread, floors: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            await runner.score([text(4000)])
    assert len((await runner.score([text(4000)]))[0].logits) == 4000


def test_the_limit_covers_all_the_texts_of_a_call(network):
    assert len(Runner(network).tokenize([text(5), text(5)], limit=10)) == 2
    with pytest.raises(TooLarge):
        Runner(network).tokenize([text(5), text(6)], limit=10)
