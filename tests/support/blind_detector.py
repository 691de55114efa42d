"""A KServe service that finds nothing, for tests that need the rules and should not wait for a model."""

from aiohttp import web

from tests.support.provider import StandIn


class BlindDetector(StandIn):
    failing = False
    """It reports itself healthy, and fails each call."""

    async def _answer(self, request):
        if self.failing and request.method == "POST":
            return web.json_response({"error": "out of memory"}, status=500)
        texts = (await request.json())["inputs"][0]["data"] if request.method == "POST" else []
        spans = {"name": "spans", "datatype": "BYTES", "shape": [len(texts)], "data": ["[]"] * len(texts)}
        return web.json_response({"outputs": [spans]})
