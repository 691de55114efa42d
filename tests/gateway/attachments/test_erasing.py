"""Erasure finds a person's pictures and documents by what the gateway read in them."""

import json

import pytest

from agentctl.base.paths import Paths
from agentctl.erasure.erase import erase
from tests.gateway.attachments.test_texts import pdf_saying
from tests.gateway.sdks import SDKS, File
from tests.support.gateways import EMAIL, OREN, running
from tests.support.pictures import drawn, saved


@pytest.mark.parametrize("api", ["anthropic-messages"])
async def test_her_files_go_and_another_persons_stay(tmp_path, provider, api, detector, images):
    paths = Paths(tmp_path / "root")
    records = paths.agent_records("ada")
    files = [File("image/png", saved(drawn(f"Sent to {value} today"))) for value in (EMAIL, OREN)]
    files += [pdf_saying(value) for value in (EMAIL, OREN)]
    async with running(records, provider.url, api, detector, attachments="redact", images=images) as run:
        for file in files:
            await SDKS[api](run.url, run.token, False).ask(file)
    parts = [{"type": "document", "source": {"data": file.data}} for file in files]
    transcript = paths.agent_home("ada") / ".claude/projects/work/s.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text(json.dumps({"message": {"role": "user", "content": parts}}))

    assert not erase(paths, [EMAIL], "alice").failures
    gone = {"type": "text", "text": "[erased]"}
    assert json.loads(transcript.read_text())["message"]["content"] == [gone, parts[1], gone, parts[3]]
    (kept,) = (record["picture"] for record in run.log() if "picture" in record)
    assert [path.name for path in records.glob("pii-pictures-*/*.png")] == [kept]
