"""`agentctl detector serve` as a process of its own, on the real model."""

import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from typing import NamedTuple

from agentctl.detect.weights import PRIVACY_FILTER
from tests.support.places import AGENTCTL, CACHE
from tests.support.weights import compiled

INFER = "/v2/models/privacy-filter/infer"


def request_for(*texts):
    return {"inputs": [{"name": "text", "datatype": "BYTES", "shape": [len(texts)], "data": list(texts)}]}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def wait_for_port(port, process):
    while process.poll() is None:
        with socket.socket() as caller:
            if caller.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.01)
    raise RuntimeError(f"{process.args[0]} exited with {process.returncode}")


class Service(NamedTuple):
    port: int
    process: subprocess.Popen

    def post(self, text, **parameters):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST", INFER, json.dumps(request_for(text) | {"parameters": parameters}))
            response = connection.getresponse()
            return response.status, json.load(response)

    def spans(self, text, **parameters):
        status, body = self.post(text, **parameters)
        assert status == 200, body
        return json.loads(body["outputs"][0]["data"][0])


@contextmanager
def serving(*arguments, port=None, **env):
    compiled(PRIVACY_FILTER)
    port = port or free_port()
    with tempfile.TemporaryDirectory() as root:
        command = [AGENTCTL, "--root", root, "detector", "serve", "--port", str(port), *arguments]
        with subprocess.Popen(command, env={**os.environ, "AGENTCTL_CACHE": str(CACHE), **env}) as process:
            try:
                wait_for_port(port, process)
                yield Service(port, process)
            finally:
                process.kill()
