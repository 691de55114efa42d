import msgspec

from agentctl.cockpit.activity import Tally, summary, tally
from agentctl.guards import log as guard_log
from agentctl.redact.journal import Journal
from agentctl.redact.session_files import session_file
from tests.support.cockpit import record

START, STEP = 10_000, 1000


def tallied(folder, *records):
    """As the relay gets it."""
    folder.mkdir(exist_ok=True)
    Journal(session_file(folder, "log", "s")).append(list(records))
    return msgspec.json.decode(
        msgspec.json.encode(tally(folder, range(START, START + 4 * STEP, STEP))), type=Tally
    )


def test_agents_are_summed_by_kind_and_bucket(tmp_path):
    ada = tallied(
        tmp_path / "ada",
        record("s", "Mira", "Mira", ts=START - 1),
        record("s", "Mira, Oren", "Mira", "Oren", ts=START),
        record("s", "Mira", "Mira", ts=START + 1, role="assistant"),
        record("s", "gone", ts=START + STEP, withheld="size"),
    )
    bob = tallied(
        tmp_path / "bob",
        record("s", "a@b", "a@b", ts=START, label="private_email"),
        record("s", "Zoë", "Zoë", ts=START + STEP),
    )
    counted = summary({"ada": ada, "bob": bob}, 3)
    assert counted["hidden"] == [
        {"name": "private_person", "values": [2, 1, 0]},
        {"name": "private_email", "values": [1, 0, 0]},
    ]
    assert counted["withheld"] == [{"name": "size", "values": [0, 1, 0]}]


def test_a_pass_counts_once_however_many_records_it_wrote(tmp_path):
    one_pass = [record("s", f"text {n}", ts=START, ms=900) for n in range(9)]
    others = [record("s", "text", ts=START + 100 * n, ms=ms) for n, ms in enumerate((10, 0, 20, 20), 1)]
    median, slowest = summary({"ada": tallied(tmp_path, *one_pass, *others)}, 2)["latency"]
    assert (median["values"], slowest["values"], median["overall"]) == ([20, None], [900, None], 20)


def test_all_egress_is_counted(tmp_path):
    for outcome in ("allowed", "blocked"):
        guard_log.append(tmp_path, "s", "exfiltration", outcome, tool="bash", hosts=["a.invalid"])
    counted = summary({"ada": tallied(tmp_path)}, 1)
    assert [(row["calls"], row["blocked"]) for row in counted["surface"][0]["egress"]] == [(2, 1)]


def test_an_ip_address_is_not_counted_as_a_url(tmp_path):
    logged = record("s", "203.0.114.9", "203.0.114.9", label="private_url", ts=START)
    logged["spans"][0]["rule"] = "IP_ADDRESS"
    assert tallied(tmp_path, logged).hidden == {"ip_address": {0: 1}}


def test_a_malformed_record_does_not_hide_the_others(tmp_path):
    sound = record("s", "Mira", "Mira", ts=START)
    odd = [sound | change for change in ({"spans": [None]}, {"spans": 1}, {"ms": "1"}, {"withheld": [1]})]
    assert tallied(tmp_path, sound, *odd, sound).hidden == {"private_person": {0: 2}}
