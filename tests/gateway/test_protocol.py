"""What a provider needs unchanged reaches it so, even if the detector takes it for a secret."""

import anthropic
import pytest

from tests.support.gateways import E1, EMAIL, MIRA, P1
from tests.support.replies import Reply

ODD = "Zq8xK2"
SCHEMA = {"properties": {"size": {"type": "integer", "enum": [1073741824, 50256], "default": 1073741824}}}
LARK = 'start: Zq8xK2_rule "to {who}" /[Zq8xK2]{{50256}}:{email}/ // for {who}\nZq8xK2_rule: "a"'


@pytest.fixture(autouse=True)
def _suspicious(detector, provider):
    detector.patterns |= {ODD: "secret", r"\d{5,}": "account_number"}
    provider.default = Reply("ok")


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        ("anthropic-messages", {"resumption": {"token": ODD}, "fallback_credit_token": {"token": ODD}}),
        ("anthropic-messages", {"tools": [{"name": "t", "input_schema": SCHEMA}]}),
        ("openai-completions", {"provider": {"order": [ODD]}, "logit_bias": {"50256": -100}}),
        ("openai-completions", {"messages": [{"role": "assistant", "reasoning_opaque": f"{ODD}+/=="}]}),
        (
            "google-generative-ai",
            {
                "generationConfig": {
                    "speechConfig": {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": ODD}}}
                }
            },
        ),
    ],
)
async def test_protocol_fields_arrive_unchanged(post, provider, fields):
    await post({"messages": []} | fields)
    sent = provider.seen[0].body
    for key, value in fields.items():
        assert (sent[key][-1:] if key == "messages" else sent[key]) == value


@pytest.mark.parametrize("api", ["openai-completions"])
async def test_the_same_keys_elsewhere_are_scanned(post, provider):
    await post({"messages": [], "token": ODD, "order": [ODD], "metadata": {"resumption": {"token": ODD}}})
    assert ODD.encode() not in provider.seen[0].raw


@pytest.mark.parametrize("api", ["openai-responses"])
async def test_only_the_literal_text_of_a_grammar_is_masked(post, provider):
    grammar = {"type": "grammar", "syntax": "lark", "definition": LARK.format(who=MIRA, email=EMAIL)}
    await post({"input": "hi", "tools": [{"type": "custom", "name": "t", "format": grammar}]})
    sent = provider.seen[0].body["tools"][0]["format"]["definition"]
    assert sent == LARK.format(who=P1, email=rf"\[{E1[1:-1]}\]")


@pytest.mark.parametrize("api", ["anthropic-messages"])
async def test_headers_and_queries_that_clients_set_are_passed_on(run, provider):
    headers = {"x-opencode-session": "s1", "cf-aig-authorization": "Bearer made-up"}
    async with anthropic.AsyncAnthropic(base_url=run.url, api_key=run.token, default_headers=headers) as sdk:
        await sdk.models.list(lifecycle=["active", "retired"])
        await sdk.models.list(extra_headers={"cf-aig-authorization": f"Bearer {run.token}"})
    assert headers.items() <= provider.seen[0].headers.items()
    assert "active" in provider.seen[0].path and "retired" in provider.seen[0].path
    assert run.token.encode() not in provider.received
