"""Real clients read a screenshot through `wrap`."""

import pytest

from tests.support.gateways import E1, EMAIL
from tests.support.pictures import drawn, pictures_in, words_in
from tests.support.replies import Call, Reply

pytestmark = pytest.mark.runtime


@pytest.mark.parametrize(
    ("command", "tool", "field"),
    [("claude -p", "Read", "file_path"), ("pi --model anthropic/claude-sonnet-5 -p", "read", "path")],
    ids=["claude", "pi"],
)
def test_the_provider_gets_the_painted_screenshot(laptop, provider, command, tool, field):
    drawn("TypeError: cannot read the order", f"Sent to {EMAIL} today").save(shot := laptop.work / "shot.png")
    provider.script += [Reply(calls=[Call(tool, {field: str(shot)})]), Reply(f"It went to {E1}")]
    wrap = ("wrap", "--attachments", "redact", "--", *command.split(), "Look at shot.png")
    assert f"It went to {EMAIL}" in laptop.run(*wrap, env={"ANTHROPIC_API_KEY": "made-up"}).stdout
    words = words_in(*pictures_in(provider.seen[-1].raw))
    assert "TypeError: cannot read the order" in words and "EMAIL_1" in words and "tolland" not in words
