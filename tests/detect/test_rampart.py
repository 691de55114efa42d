import pytest

from agentctl.detect.rampart import RampartDetector
from agentctl.detect.spans import Overloaded, TooLarge
from agentctl.detect.weights import RAMPART
from tests.support.weights import compiled

pytestmark = pytest.mark.model

FILLER = "The build finished and every check has passed. "


@pytest.fixture
async def detector():
    made = RampartDetector(compiled(RAMPART))
    yield made
    await made.aclose()


async def found(detector, text):
    return [text[span.start : span.end] for span in await detector.detect(text)]


async def test_offsets_are_code_points(detector):
    assert await found(detector, "🦊🦊 ask Mira Tolland now") == ["Mira Tolland"]


async def test_a_name_is_found_whole_and_once_across_a_seam():
    detector = RampartDetector(compiled(RAMPART), {"recall": 3})  # so that all of the text is read
    for shift in range(0, 16, 2):  # two windows, which meet in the middle
        text = FILLER * 8 + "yes " * shift + "My name is Mira Tolland. " + FILLER * 9
        assert await found(detector, text) == ["Mira Tolland"]


@pytest.mark.parametrize("text", ["ask Mira Tolland now\n" * 40_000, "a" * 5_000_000], ids=["names", "bytes"])
async def test_a_text_past_the_limits_is_refused(detector, text):
    with pytest.raises(TooLarge):
        await detector.detect(text)


async def test_a_name_is_found_in_a_megabyte_of_plain_text(detector):
    assert await found(detector, f"{FILLER}\n" * 22_000 + "Please ask Mira Tolland now.") == ["Mira Tolland"]


async def test_missing_weights_refuse_until_they_are_installed(tmp_path):
    detector = RampartDetector(tmp_path / "weights")
    with pytest.raises(Overloaded, match="weights are missing"):
        await detector.detect("hello")
    (tmp_path / "weights").symlink_to(compiled(RAMPART))
    assert await detector.detect("") == []


def test_recall_is_part_of_the_fingerprint(tmp_path):
    assert RampartDetector(tmp_path, {"recall": 1}).fingerprint != RampartDetector(tmp_path).fingerprint
