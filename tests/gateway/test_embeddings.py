import openai
import pytest
from google import genai

from agentctl.detect.spans import Overloaded
from tests.support.gateways import E1, EMAIL, MIRA, P1

with_openai = pytest.mark.parametrize("api", ["openai-completions"])


@pytest.fixture
async def client(run):
    async with openai.AsyncOpenAI(base_url=run.url, api_key=run.token, max_retries=0) as sdk:
        yield sdk


@with_openai
async def test_openai_gets_masked_texts_and_no_guidance(client, provider):
    await client.embeddings.with_raw_response.create(model="m", input=[MIRA, f"Mail {EMAIL}"])
    await client.embeddings.with_raw_response.create(model="m", input=MIRA, encoding_format="float")
    await client.moderations.with_raw_response.create(input=[{"type": "text", "text": MIRA}])
    assert [seen.body for seen in provider.seen] == [
        {"model": "m", "input": [P1, f"Mail {E1}"], "encoding_format": "base64"},
        {"model": "m", "input": P1, "encoding_format": "float"},
        {"input": [{"type": "text", "text": P1}]},
    ]


@pytest.mark.parametrize("api", ["google-generative-ai"])
async def test_google_gets_masked_texts(run, provider, post):
    client = genai.Client(api_key=run.token, http_options={"base_url": run.url})
    await client.aio.models.embed_content(model="m", contents=MIRA, config={"title": EMAIL})
    await client.aio.aclose()
    await post({"content": {"parts": [{"text": MIRA}]}}, path="/v1beta/models/m:embedContent")
    (batched,), single = provider.seen[0].body["requests"], provider.seen[1].body
    assert (batched["content"]["parts"], batched["title"]) == ([{"text": P1}], E1)
    assert single == {"content": {"parts": [{"text": P1}]}}


@with_openai
@pytest.mark.parametrize("tokens", [[9906, 1917], [[9906], [1917]]])
async def test_token_arrays_are_refused_with_the_fix(client, provider, tokens):
    with pytest.raises(openai.BadRequestError, match="check_embedding_ctx_length=False"):
        await client.embeddings.create(model="m", input=tokens)
    assert not provider.seen


@with_openai
async def test_no_note_is_embedded_or_moderated_in_place_of_content(client, provider, detector):
    detector.faults[MIRA] = Overloaded("busy")
    with pytest.raises(openai.InternalServerError):
        await client.embeddings.create(model="m", input=MIRA)
    with pytest.raises(openai.BadRequestError, match="--attachments pass"):
        await client.moderations.create(
            input=[{"type": "image_url", "image_url": {"url": "https://x.test/a"}}]
        )
    assert not provider.seen
