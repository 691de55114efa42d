"""The HTTP routes of the KServe v2 protocol."""

import hmac
import logging
import time
from contextlib import ExitStack

from aiohttp import web
from aiohttp.typedefs import Handler

from agentctl import __version__
from agentctl.detect.kserve.client import EXTENSIONS, INPUT, OUTPUT, TOO_LARGE
from agentctl.detect.spans import Overloaded, TooLarge
from agentctl.detector_server import metrics, protocol
from agentctl.detector_server.bodies import Bodies
from agentctl.detector_server.engine import Engine

_VERSION = "1"
_log = logging.getLogger(__name__)


def make_app(engine: Engine, model: str, key: str | None = None) -> web.Application:
    routes = _Routes(engine, model, key)
    app = web.Application(middlewares=[_errors_as_json])
    app.router.add_get("/v2", routes.server_metadata)
    app.router.add_get("/v2/health/{state:live|ready}", routes.health)
    app.router.add_get("/metrics", routes.metrics)
    for prefix in ("/v2/models/{model}", f"/v2/models/{{model}}/versions/{_VERSION}"):
        app.router.add_get(prefix, routes.model_metadata)
        app.router.add_get(f"{prefix}/ready", routes.model_ready)
        app.router.add_post(f"{prefix}/infer", routes.infer)
    return app


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        response = _error(error.status, error.reason.lower())
        response.headers.update(
            {k: v for k, v in error.headers.items() if k in ("Allow", "WWW-Authenticate")}
        )
        return response


class _Routes:
    def __init__(self, engine: Engine, model: str, key: str | None) -> None:
        self._engine, self._model, self._key = engine, model, key
        self._bodies = Bodies()

    async def health(self, request: web.Request) -> web.Response:
        """No connection is accepted before the model has loaded, so to answer is to be ready."""
        return web.json_response({request.match_info["state"]: True})

    async def metrics(self, request: web.Request) -> web.Response:
        return web.Response(
            body=self._engine.metrics.render(), headers={"Content-Type": metrics.CONTENT_TYPE}
        )

    async def server_metadata(self, request: web.Request) -> web.Response:
        return web.json_response(
            {"name": "agentctl", "version": __version__, "extensions": ["binary_tensor_data"]}
        )

    async def model_ready(self, request: web.Request) -> web.Response:
        self._check_model(request)
        return web.json_response({"name": self._model, "ready": True})

    async def model_metadata(self, request: web.Request) -> web.Response:
        self._check_key(request)
        self._check_model(request)
        inputs, outputs = ([{"name": name, "datatype": "BYTES", "shape": [-1]}] for name in (INPUT, OUTPUT))
        about = {
            "name": self._model,
            "versions": [_VERSION],
            "platform": "onnx_onnxv1",
            "extensions": EXTENSIONS,
        }
        return web.json_response({**about, "inputs": inputs, "outputs": outputs})

    async def infer(self, request: web.Request) -> web.Response:
        self._check_key(request)
        self._check_model(request)
        started = time.monotonic()
        outcome, response = await self._outcome(request)
        self._engine.metrics.answered(outcome, time.monotonic() - started)
        return response

    async def _outcome(self, request: web.Request) -> tuple[str, web.Response]:
        try:
            with ExitStack() as held:
                return "ok", await self._answer(request, held)
        except protocol.BadRequest as error:
            return "bad_request", _error(400, str(error))
        except TooLarge:
            return "too_large", _error(413, TOO_LARGE)
        except Overloaded as error:
            return str(error).replace(" ", "_"), _error(503, str(error))
        except Exception as error:
            _log.error("a call failed with %s", type(error).__name__)  # its message might quote the text
            return "failed", _error(500, "the detector failed")

    async def _answer(self, request: web.Request, held: ExitStack) -> web.Response:
        call = protocol.parse(
            await self._bodies.read(request, held), request.headers.get(protocol.HEADER_LENGTH)
        )
        body, header_length = protocol.reply(call, self._model, await self._engine.detect(call))
        if header_length is None:
            return web.Response(body=body, content_type="application/json")
        return web.Response(body=body, headers={protocol.HEADER_LENGTH: str(header_length)})

    def _check_key(self, request: web.Request) -> None:
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        if self._key and not (
            scheme.lower() == "bearer" and hmac.compare_digest(*map(_raw, (offered, self._key)))
        ):
            raise web.HTTPUnauthorized(reason="Wrong or missing key", headers={"WWW-Authenticate": "Bearer"})

    def _check_model(self, request: web.Request) -> None:
        if request.match_info["model"] != self._model:
            raise web.HTTPNotFound(reason="No such model")


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
