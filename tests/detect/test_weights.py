"""Installing weights, on the small model: both take the same path."""

import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from agentctl.base.errors import AgentctlError
from agentctl.base.paths import Paths
from agentctl.detect.models.install import Installer
from agentctl.detect.weights import RAMPART, check, ensure, ensure_folder
from tests.support.weights import compiled, rampart_checkpoint

pytestmark = pytest.mark.model


@pytest.fixture
def paths(tmp_path):
    return Paths(tmp_path / "root")


@pytest.fixture
def folder(paths):
    assert ensure(RAMPART, paths, source=compiled(RAMPART))
    return paths.local_js_weights


def flip_a_byte(path):
    before = path.stat()
    with path.open("r+b") as file:
        file.write(bytes([path.read_bytes()[0] ^ 1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_checkpoint_is_compiled_once_and_readable_whatever_the_umask(paths):
    assert check(RAMPART, paths.local_js_weights).status == "missing"
    umask = os.umask(0o077)
    try:
        assert [ensure(RAMPART, paths, source=rampart_checkpoint()) for _ in range(2)] == [True, False]
    finally:
        os.umask(umask)
    assert check(RAMPART, paths.local_js_weights, deep=True).ready
    modes = {path.stat().st_mode & 0o777 for path in (paths.state, *paths.local_js_weights.iterdir())}
    assert modes == {0o755, 0o644}


@pytest.mark.parametrize("name", ["weights.bin", "manifest.json"])
@pytest.mark.parametrize(
    "harm", [flip_a_byte, partial(os.truncate, length=9), os.unlink, lambda p: p.chmod(0o600)]
)
def test_damage_is_noticed_and_mended(paths, folder, name, harm):
    harm(folder / name)
    assert not check(RAMPART, folder).ready
    assert ensure(RAMPART, paths, source=compiled(RAMPART))
    assert check(RAMPART, folder, deep=True).ready


def test_an_untouched_folder_is_not_hashed(folder, monkeypatch):
    monkeypatch.delattr("agentctl.detect.models.manifest.sha256_of")
    assert check(RAMPART, folder).ready


def test_another_release_s_weights_count_as_missing(folder):
    assert check(RAMPART._replace(layout=99), folder).status == "missing"


def test_a_root_links_to_the_cache_and_a_host_copies(tmp_path):
    cache = tmp_path / "cache"
    ensure(RAMPART, Paths(tmp_path / "first", cache=cache), source=rampart_checkpoint())
    second = Paths(tmp_path / "second", cache=cache)
    ensure(RAMPART, second)
    assert all(path.is_symlink() for path in second.local_js_weights.iterdir())
    ensure_folder(Installer(RAMPART), tmp_path / "host", cache)
    shutil.rmtree(cache)
    assert check(RAMPART, tmp_path / "host", deep=True).ready
    assert not check(RAMPART, second.local_js_weights).ready


def test_the_system_package_s_copy_is_used_in_any_json_layout(paths):
    packaged = shutil.copytree(rampart_checkpoint(), paths.under("/usr/share/agentctl/rampart"))
    for file in (packaged / "config.json", packaged / "tokenizer.json"):
        file.write_text(json.dumps(json.loads(file.read_bytes()), indent=7))
    assert ensure(RAMPART, paths)


def test_a_wrong_checkpoint_is_refused_by_name(paths, tmp_path):
    source = shutil.copytree(rampart_checkpoint(), tmp_path / "source")
    flip_a_byte(source / "onnx/model_q4.onnx")
    with pytest.raises(AgentctlError, match=r"model_q4\.onnx does not match"):
        ensure(RAMPART, paths, source=source)
    assert not paths.local_js_weights.exists()


def test_too_little_disk_is_said_before_any_work(paths):
    with pytest.raises(AgentctlError, match="not enough disk space"):
        ensure_folder(Installer(RAMPART._replace(compiled_bytes=10**18), compiled(RAMPART)), paths.state)


def test_callers_take_turns(paths):
    with ThreadPoolExecutor() as pool:
        changes = pool.map(lambda _: ensure(RAMPART, paths, source=rampart_checkpoint()), range(4))
    assert sorted(changes) == [False, False, False, True]


class Hub(BaseHTTPRequestHandler):
    """The hub's download route. It also answers as a proxy to it."""

    def do_HEAD(self):
        name = urlsplit(self.path).path.partition(f"{RAMPART.revision}/")[2]
        body = (rampart_checkpoint() / name).read_bytes()
        self.send_response(200)
        for header in (
            ("X-Repo-Commit", RAMPART.revision),
            ("ETag", len(body)),
            ("Content-Length", len(body)),
        ):
            self.send_header(*header)
        self.end_headers()
        return body

    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.do_HEAD()
        self.wfile.write(self.server.alter(body) if self.path.endswith(".onnx") else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(netns):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.alter, server.url = [], bytes, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def fetching(paths, endpoint, **proxy):
    code = (
        "from pathlib import Path; from agentctl.base.paths import Paths;"
        "from agentctl.detect import weights;"
        f"weights.ensure(weights.RAMPART, Paths(Path({str(paths.root)!r})), env={proxy})"
    )
    env = {"HF_ENDPOINT": endpoint, "HOME": str(paths.root.parent / "home")}
    return subprocess.Popen([sys.executable, "-c", code], env=env, stderr=subprocess.PIPE, text=True)


def test_a_download_goes_through_the_proxy_and_stays_under_the_root(paths, hub):
    assert "Downloading" in fetching(paths, "http://hub.invalid", HTTP_PROXY=hub.url).communicate()[1]
    assert check(RAMPART, paths.local_js_weights).ready
    assert {urlsplit(url).hostname for url in hub.asked} == {"hub.invalid"}
    assert list(paths.root.parent.iterdir()) == [paths.root]


def test_a_killed_download_and_a_wrong_one_are_mended_by_the_next(paths, hub):
    doomed = fetching(paths, hub.url)
    hub.alter = lambda body: doomed.kill() or b""
    doomed.communicate()
    hub.alter = lambda body: body[::-1]
    assert "does not match its pinned SHA-256" in fetching(paths, hub.url).communicate()[1]
    hub.alter = bytes
    fetching(paths, hub.url).communicate()
    assert check(RAMPART, paths.local_js_weights).ready
    assert sum(path.endswith("tokenizer.json") for path in hub.asked) == 1
    assert [path.name for path in paths.state.iterdir() if path.is_dir()] == [paths.local_js_weights.name]


def test_no_network_is_one_clear_error(paths, netns):
    errors = fetching(paths, "http://127.0.0.1:1").communicate()[1]
    assert "cannot download nationaldesignstudio/rampart" in errors
    assert "Connection refused" in errors
