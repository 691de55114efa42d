"""Presidio behind the two routes that LiteLLM calls. It runs in the peer's own environment."""

import json
import sys

from aiohttp import web
from presidio_anonymizer import AnonymizerEngine, RecognizerResult

from benchmarks.presidio_peer import analyzer

engine = analyzer(sys.argv[2])
anonymizer = AnonymizerEngine()


async def analyze(request: web.Request) -> web.Response:
    found = engine.analyze((await request.json())["text"], "en")
    return web.json_response([result.to_dict() for result in found])


async def anonymize(request: web.Request) -> web.Response:
    body = await request.json()
    found = [RecognizerResult.from_json(result) for result in body["analyzer_results"]]
    return web.json_response(json.loads(anonymizer.anonymize(body["text"], found).to_json()))


app = web.Application(client_max_size=1 << 30)
app.add_routes([web.post("/analyze", analyze), web.post("/anonymize", anonymize)])
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None)
