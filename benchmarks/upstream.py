"""A provider that costs little, in a process of its own: `python -m benchmarks.upstream PORT`."""

import json
import sys

from aiohttp import web

from tests.support.provider import frame
from tests.support.replies import Reply, completions

CHUNKS = 200
WHOLE, EVENTS = completions(Reply("word " * CHUNKS, chunk=5))
FRAMES = [frame(event) for event in EVENTS]


async def answer(request: web.Request) -> web.StreamResponse:
    if not json.loads(await request.read()).get("stream"):
        return web.json_response(WHOLE)
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    for each in FRAMES:
        await response.write(each)
    return response


if __name__ == "__main__":
    app = web.Application(client_max_size=1 << 30)
    app.router.add_post("/v1/chat/completions", answer)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None)
