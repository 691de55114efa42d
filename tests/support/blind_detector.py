"""A KServe service that finds nothing, for tests that need the rules and should not wait for a model."""

from aiohttp import web

from tests.support.provider import StandIn


class BlindDetector(StandIn):
    async def _answer(self, request):
        texts = (await request.json())["inputs"][0]["data"] if request.method == "POST" else []
        spans = {"name": "spans", "datatype": "BYTES", "shape": [len(texts)], "data": ["[]"] * len(texts)}
        return web.json_response({"outputs": [spans]})
