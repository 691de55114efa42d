"""`agentctl detector serve`, on the real model."""

import json
import os
import socket
import subprocess
from contextlib import aclosing, contextmanager
from functools import partial
from urllib.request import urlopen

import numpy as np
import pytest
import tritonclient.http as triton

from agentctl.detect.kserve.client import KServeDetector
from agentctl.detect.kserve.probe import probe
from agentctl.detect.weights import PRIVACY_FILTER
from tests.support.detector import INFER, Service, free_port, serving, wait_for_port
from tests.support.places import AGENTCTL, CACHE, CHECKOUT, PATH
from tests.support.weights import compiled

pytestmark = pytest.mark.model

NAME = "Mira Tolland"
FILLER = "The build finished and every check has passed. "


@pytest.fixture(scope="module")
def service():
    with serving() as running:
        yield running


def found(service, text, **parameters):
    return [text[span["start"] : span["end"]] for span in service.spans(text, **parameters)]


@pytest.mark.parametrize("binary", [True, False])
def test_tritonclient_works_unchanged(service, binary):
    texts = [f"Write to {NAME} at mira@tolland-post.ch", "", "ls -la"]
    with triton.InferenceServerClient(f"127.0.0.1:{service.port}") as client:
        assert (
            client.is_server_live() and client.is_server_ready() and client.is_model_ready("privacy-filter")
        )
        assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
        metadata = client.get_model_metadata("privacy-filter", "1")
        tensor = triton.InferInput(metadata["inputs"][0]["name"], [len(texts)], "BYTES")
        tensor.set_data_from_numpy(np.array(texts, dtype=object), binary_data=binary)
        outputs = None if binary else [triton.InferRequestedOutput("spans", binary_data=False)]
        arrays = client.infer("privacy-filter", [tensor], outputs=outputs).as_numpy("spans")
    person, email = (
        {"start": 9, "end": 21, "label": "private_person"},
        {"start": 25, "end": 45, "label": "private_email"},
    )
    assert [json.loads(array) for array in arrays] == [[person, email], [], []]


def test_offsets_are_code_points(service):
    assert service.spans(f"🦊🦊 ask {NAME} now") == [{"start": 7, "end": 19, "label": "private_person"}]


@pytest.mark.parametrize("shift", range(0, 10, 2))
def test_a_name_on_a_seam_is_found_whole_and_once(service, shift):
    # Two windows meet in the middle of the text. Over these shifts that falls before, in and after the name.
    before, after = f"Run {shift}. " + FILLER * 72 + "OK " * shift, FILLER * 72 + "OK " * (11 - shift)
    assert found(service, f"{before}Please ask {NAME} now. {after}", recall=3) == [NAME]


def test_a_name_is_found_after_50_kb(service):
    assert found(service, FILLER * 1100 + f"Please ask {NAME} now.") == [NAME]


def test_too_many_tokens_are_refused(service):
    assert service.post("word " * 76_000) == (413, {"error": "text too large to vet"})


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--bind", "0.0.0.0"], 2, "needs a key"),
        ([], 1, "weights are missing"),
        (["--port", "9"], 1, "in use"),
    ],
)
def test_it_refuses_to_start_with_one_clear_message(netns, tmp_path, arguments, code, message):
    with socket.create_server(("127.0.0.1", 9)):
        command = [AGENTCTL, "--root", tmp_path, "detector", "serve", *arguments]
        result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (code, True, False)


def test_on_systemd_s_socket_calls_wait_for_the_model_and_the_journal_gets_no_text(tmp_path, capfd):
    compiled(PRIVACY_FILTER)
    with (
        socket.create_server(("127.0.0.1", 0)) as listening,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
    ):
        manager.bind(str(tmp_path / "notify"))
        env = {**os.environ, "NOTIFY_SOCKET": str(tmp_path / "notify"), "AGENTCTL_CACHE": str(CACHE)}
        launch = ["sh", "-c", 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0', "-", AGENTCTL, "--root", tmp_path]
        with subprocess.Popen([*launch, "detector", "serve"], stdin=listening, env=env) as process:
            try:
                assert found(Service(listening.getsockname()[1], process), f"ask {NAME} now") == [NAME]
                assert manager.recv(99) == b"READY=1"
                with socket.create_connection(listening.getsockname()) as caller:
                    caller.sendall(f"POST {INFER} HTTP/1.1\r\n{NAME}\r\n\r\n".encode())
                    assert b" 400 " in caller.recv(99)
            finally:
                process.terminate()
    assert process.returncode == 0
    assert NAME not in capfd.readouterr().err


@contextmanager
def balancer(*replicas):
    port = free_port()
    addresses = {f"REPLICA_{number}": f"127.0.0.1:{each.port}" for number, each in enumerate(replicas, 1)}
    command = ["haproxy", "-db", "-f", CHECKOUT / "packaging/detector/haproxy.cfg"]
    with subprocess.Popen(command, env={"PATH": PATH, "LISTEN": f"127.0.0.1:{port}", **addresses}) as process:
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}{INFER}"
        finally:
            process.kill()


async def test_two_replicas_behind_haproxy_share_calls_and_survive_a_loss(netns):
    replica = partial(serving, "--bind", "0.0.0.0", AGENTCTL_PII_API_KEY="made-up")
    with replica() as first, replica() as second, balancer(first, second) as url:
        assert probe(url, key="another") == "it refuses the key"
        async with aclosing(KServeDetector(url, key="made-up")) as client:

            async def four_calls():
                return [span[:2] for _ in range(4) for span in await client.detect(f"ask {NAME} now")]

            assert await four_calls() == [(4, 16)] * 4
            for each in (first, second):
                assert b'outcome="ok"' in urlopen(f"http://127.0.0.1:{each.port}/metrics").read()
            first.process.kill()
            assert await four_calls() == [(4, 16)] * 4
