import json

import pytest

from tests.support.filtering import apply_filter
from tests.support.gateways import E1, EMAIL
from tests.support.pictures import drawn, words_in


def test_scan_writes_the_painted_picture_and_shows_its_text(scratch):
    apply_filter(scratch, "local-js")
    drawn("Name\tPlan", "Mira Tolland\tTeam", EMAIL).save(scratch.work / "shot.png")
    done = scratch.run("pii-filter", "scan", "shot.png", "--output", "safe.png", "--json")
    assert json.loads(done.stdout)["redacted"].startswith(f"Name\tPlan\n[PII_PRIVATE_PERSON_1]\tTeam\n{E1}")
    words = words_in((scratch.work / "safe.png").read_bytes())
    assert "Team" in words and "PERSON_1" in words and "olland" not in words


@pytest.mark.parametrize(
    ("output", "status", "why"), [("safe.png", 1, "damaged"), ("shot.png", 2, "overwrites")]
)
def test_nothing_is_written_for_bad_input(scratch, output, status, why):
    (scratch.work / "shot.png").write_bytes(b"\x89PNG torn")
    done = scratch.run("pii-filter", "scan", "shot.png", "--no-model", "--output", output, check=False)
    assert done.returncode == status and why in done.stderr
    assert [path.read_bytes() for path in scratch.work.iterdir()] == [b"\x89PNG torn"]


@pytest.mark.parametrize(
    "command",
    [
        "pii-filter set --attachments redact",
        "wrap --attachments redact -- true",
        "pii-filter scan --output a.png",
    ],
)
def test_without_the_extra_the_setting_is_refused_with_the_command(scratch, tmp_path, command):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['rapidocr'] = None")
    done = scratch.run(*command.split(), env={"PYTHONPATH": str(tmp_path)}, check=False)
    assert done.returncode == 1 and "-m pip install 'agentctl[images]'" in done.stderr
