import runpy
import shutil
import subprocess

import pytest

from agentctl.host.staging.bundle import default_target
from tests.support.places import CHECKOUT
from tests.support.weights import rampart_checkpoint


@pytest.mark.skipif(not shutil.which("rpmbuild"), reason="needs rpmbuild")
def test_the_rpm_credits_rampart_and_owns_nothing_that_users_store(tmp_path):
    build, tree = runpy.run_path(CHECKOUT / "packaging/build.py"), tmp_path / "tree"
    build["add_rampart"](tree, rampart_checkpoint())
    build["add_documents"](tree)
    build["build_rpm"](tree, default_target(), 1, tmp_path)
    query = ["rpm", "-qp", "--queryformat", "%{LICENSE}\n[%{FILENAMES}\n]", *tmp_path.glob("agentctl-*.rpm")]
    licence, *files = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    assert "CC-BY-4.0" in licence
    assert {"/usr/share/agentctl/rampart/NOTICE", "/usr/share/zsh/vendor-completions/_agentctl"} <= set(files)
    assert all(file.startswith("/usr/share/") for file in files)
