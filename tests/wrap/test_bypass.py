"""Scripts that name a host themselves. The user's own proxy is a stand-in that ends every tunnel."""

import sys

from tests.support.scratch import KEY

SCRIPT = """
import sys, openai
client = openai.OpenAI(base_url=sys.argv[1], api_key="made-up", max_retries=0)
client.responses.create(model="m", input="Mail mira@tolland-post.ch")
"""
OTHERS = """
curl -s https://api.groq.com/openai/v1/models; curl -s https://OpenRouter.ai./api/v1/models
node -e 'fetch("https://api.anthropic.com/v1/models").then(() => console.log("sent"), () => {})'
curl -s https://docs.invalid/page
"""


def test_a_script_that_names_a_providers_host_is_refused_with_the_fix(laptop, hosted):
    command = ("wrap", "--", sys.executable, "-c", SCRIPT, "https://api.openai.com/v1")
    failed = laptop.run(*command, env={"OPENAI_API_KEY": KEY, "NO_PROXY": "*"}, check=False)
    assert failed.returncode == 1 and hosted.seen == []
    assert "agentctl: a direct call to api.openai.com would go round the filter" in failed.stderr
    assert "take its base URL from $OPENAI_BASE_URL" in failed.stderr
    assert "sent nothing through the gateway" in failed.stderr


def test_other_hosts_are_tunnelled_through_the_users_proxy(laptop, hosted):
    proxy = hosted.env["HTTPS_PROXY"].replace("//", "//me:made-up-password@")
    done = laptop.run("wrap", "--", "sh", "-c", f"{OTHERS} env", env={"HTTPS_PROXY": proxy})
    assert [(seen.headers["host"], seen.path) for seen in hosted.seen] == [("docs.invalid", "/page")]
    assert all(
        f"call to {host} " in done.stderr for host in ("api.groq.com", "openrouter.ai", "api.anthropic.com")
    )
    assert "--provider openrouter" in done.stderr
    assert "HTTPS_PROXY=http://agentctl:" in done.stdout and "made-up-password" not in done.stdout


def test_a_client_that_used_the_gateway_gets_no_notice(laptop, hosted):
    command = f'{sys.executable} -c "$0" "$OPENAI_BASE_URL"'
    script = SCRIPT.replace('api_key="made-up", ', "")
    done = laptop.run("wrap", "--", "sh", "-c", command, script, env={"OPENAI_API_KEY": KEY})
    assert len(hosted.seen) == 1 and done.stderr == ""


def test_litellms_variable_leads_to_openrouter_through_the_gateway(laptop, hosted):
    command = f'{sys.executable} -c "$0" "$OPENROUTER_API_BASE" "$OPENROUTER_API_KEY"'
    laptop.run(
        "wrap",
        "--",
        "sh",
        "-c",
        command,
        SCRIPT.replace('"made-up"', "sys.argv[2]"),
        env={"OPENROUTER_API_KEY": KEY},
    )
    (seen,) = hosted.seen
    assert (seen.headers["host"], seen.headers["authorization"]) == ("openrouter.ai", f"Bearer {KEY}")
    assert seen.last_text == "Mail [PII_PRIVATE_EMAIL_1]"
