import json
import re
import string
from pathlib import Path

import pytest

from agentctl.detect.rules import national
from agentctl.detect.rules.catalogue import RULES
from agentctl.detect.scanner import Scanner
from agentctl.ledger.schema.pii_filter import PiiFilter
from tests.support.marking import ALNUM, cases, drawn, marked, plain

SCANNER = Scanner(PiiFilter())
EVERYTHING = Scanner(PiiFilter(enable_rules=tuple(RULES)))
NATIONAL = [line.split("\t") for line in Path(__file__).with_name("national.tsv").read_text().splitlines()]


@pytest.mark.parametrize("case", cases(__file__, "credentials.txt"))
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_credentials(case, line_end):
    case = f"{case}\n".replace("\n", line_end)
    assert marked(plain(case), SCANNER.credentials(plain(case))) == case


@pytest.mark.parametrize("case", cases(__file__, "personal.txt"))
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_personal_data(case, line_end):
    case = f"🦊 é\n{case}\n".replace("\n", line_end)
    assert marked(plain(case), SCANNER.scan(plain(case)).spans) == case


@pytest.mark.parametrize("example", NATIONAL, ids=lambda example: example[0])
def test_each_national_identifier_needs_its_context_and_no_more(example):
    rule, value, *context = example

    def found(text):
        matches = EVERYTHING.rules.matches(EVERYTHING.rules.read(text))
        return [text[span.start : span.end] for span in matches if span.rule == rule]

    assert value in found(f"{''.join(context)}: {value}.")
    assert bool(found(f"see {value}.")) != bool(context)


def test_every_national_rule_has_an_example():
    assert [example[0] for example in NATIONAL] == [rule.id for rule in national.RULES]


def test_the_catalogue_is_as_large_as_promised():
    assert sum(rule.layer == "rule" for rule in RULES.values()) >= 90
    assert len(TOKENS) >= 50


def hexadecimal(length):
    return drawn(length, "0123456789abcdef")


def capitals(length):
    return drawn(length, string.ascii_uppercase + "234567")


PREFIXED = {
    "anthropic": ("sk-ant-api03-", 95), "artifactory": ("AKCp", 69), "atlassian": ("ATATT3", 186),
    "buildkite": ("bkua_", 40), "docker": ("dckr_pat_", 27), "doppler": ("dp.pt.", 43),
    "dropbox": ("sl.", 136), "figma": ("figd_", 40), "fireworks": ("fw_", 24), "fly": ("fo1_", 43),
    "github": ("ghp_", 36), "gitlab": ("glpat-", 20), "google": ("AIza", 35),
    "google-oauth": ("GOCSPX-", 28), "grafana": ("glc_", 60), "groq": ("gsk_", 52), "heroku": ("HRKU-", 60),
    "huggingface": ("hf_", 34), "linear": ("lin_api_", 40), "netlify": ("nfp_", 36),
    "new-relic": ("NRAK-", 27), "notion": ("ntn_", 46), "npm": ("npm_", 36), "nvidia": ("nvapi-", 64),
    "openai": ("sk-proj-", 120), "perplexity": ("pplx-", 48), "pinecone": ("pcsk_", 70),
    "planetscale": ("pscale_pw_", 43), "posthog": ("phx_", 43), "pypi": ("pypi-AgE", 150),
    "render": ("rnd_", 28), "replicate": ("r8_", 37), "sentry": ("sntrys_", 90),
    "slack": ("xoxb-1234567890-", 24), "square": ("sq0atp-", 22), "stripe": ("sk_live_", 24),
    "tailscale": ("tskey-auth-", 40), "tavily": ("tvly-", 32), "telegram": ("123456789:AA", 33),
    "vault": ("hvs.", 90), "xai": ("xai-", 80),
}  # fmt: skip
TOKENS = {vendor: prefix + drawn(length) for vendor, (prefix, length) in PREFIXED.items()} | {
    "age": "AGE-SECRET-KEY-1" + capitals(58),
    "aws-access-key": "AKIA" + capitals(16),
    "azure": f"{drawn(3)}8Q~{drawn(34)}",
    "databricks": "dapi" + hexadecimal(32),
    "digitalocean": "dop_v1_" + hexadecimal(64),
    "discord": f"M{drawn(25)}.G{drawn(5)}.{drawn(38)}",
    "jwt": f"eyJ{drawn(17)}.eyJ{drawn(40)}.{drawn(43)}",
    "mailchimp": hexadecimal(32) + "-us14",
    "openrouter": "sk-or-v1-" + hexadecimal(64),
    "sendgrid": f"SG.{drawn(22)}.{drawn(43)}",
    "shopify": "shpat_" + hexadecimal(32),
    "terraform": f"{drawn(14)}.atlasv1.{drawn(67)}",
    "twilio": "SK" + hexadecimal(32),
}


@pytest.mark.parametrize("vendor", TOKENS)
@pytest.mark.parametrize("frame", ["see {}.", '"a\\n{}\\n"', "+{}", "12:{}", "\x1b[31m{}\x1b[0m", "키{}"])
def test_vendors_tokens(vendor, frame):
    text = frame.format(TOKENS[vendor])
    [span] = SCANNER.credentials(text)
    assert (text[span.start : span.end], span.rule, span.label) == (
        TOKENS[vendor],
        f"token.{vendor}",
        "secret",
    )


BODY = [drawn(64 * 3, ALNUM + "+/")[at : at + 64] for at in (0, 64, 128)] + ["Qw=="]
ARMOUR = "-----{} RSA PRIVATE KEY-----"
KEY = [ARMOUR.format("BEGIN"), *BODY, ARMOUR.format("END")]


@pytest.mark.parametrize("lines", [KEY, KEY[:3], KEY[2:], [*KEY[:2], BODY[1][:20]]], ids=len)
@pytest.mark.parametrize("prefix", ["", "+", "    ", "     7\t", "deploy/keys/id_rsa:12:"])
@pytest.mark.parametrize("encode", [str, json.dumps])
def test_private_keys_whole_or_cut_off(lines, prefix, encode):
    text = encode("before\n" + "".join(f"{prefix}{line}\n" for line in lines) + "after that")
    spans = SCANNER.credentials(text)
    hidden = [text[span.start : span.end] for span in spans]
    assert all(any(line in piece for piece in hidden) for line in lines)
    assert "before" in text[: spans[0].start] and "after that" in text[spans[-1].end :]
    assert len(spans) == 1 if not re.search(r"\d", prefix) else hidden == lines


def test_code_that_names_the_armour_and_public_keys_stay():
    code = f'if line == "{KEY[0]}":\n    inside = True\nelif line == "{KEY[-1]}":'
    public = "\n".join(KEY).replace("RSA PRIVATE", "PUBLIC")
    assert SCANNER.scan(f"{code}\n{public}").spans == []


@pytest.mark.parametrize("path", [".env", "app/.env.local", "a.INI", "a.properties", "setup.cfg"])
def test_a_value_runs_to_the_end_of_the_line_in_a_config_file(path):
    text = "\ufeffpassword = 2 Words; more\r\nhost = db"
    assert marked(text, SCANNER.credentials(text, path)) == "\ufeffpassword = ⟦2 Words; more⟧\r\nhost = db"
