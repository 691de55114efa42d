"""What the latest release of one of Tinfoil's repositories should measure, as Sigstore witnessed it."""

import asyncio
from importlib.resources import files
from typing import Any, NamedTuple

import msgspec
from sigstore.errors import Error as SigstoreError
from sigstore.models import Bundle, TrustedRoot
from sigstore.verify import Verifier, policy

from agentctl.posture.attest.inquiry import Inquiry
from agentctl.posture.attest.trust import Unproved, require

# GitHub's own API allows one address 60 calls an hour, which a small fleet would use up.
_GITHUB_MIRROR = "https://github-proxy.tinfoil.sh"
_ISSUER = "https://token.actions.githubusercontent.com"
# The root that sigstore ships. Its offline mode would read a copy in $HOME, where an agent can write.
_ROOT = files("sigstore._store") / "https%3A%2F%2Ftuf-repo-cdn.sigstore.dev/trusted_root.json"


class Release(NamedTuple):
    tag: str
    measurements: dict[str, Any]


async def latest(inquiry: Inquiry, repository: str, predicate_type: str) -> Release:
    about = await inquiry.fetch(f"{_GITHUB_MIRROR}/repos/{repository}/releases/latest")
    tag = msgspec.json.decode(about.body)["tag_name"]
    asset = await inquiry.fetch(f"{_GITHUB_MIRROR}/{repository}/releases/download/{tag}/tinfoil.hash")
    digest = asset.body.decode().strip()
    listing = await inquiry.fetch(f"{_GITHUB_MIRROR}/repos/{repository}/attestations/sha256:{digest}")
    bundle = msgspec.json.encode(msgspec.json.decode(listing.body)["attestations"][0]["bundle"])
    statement = await asyncio.to_thread(signed_statement, bundle, repository, tag)
    about_release = statement["subject"][0]["digest"]["sha256"] == digest
    require(about_release, f"the signed statement is not about release {tag} of {repository}")
    require(
        statement["predicateType"] == predicate_type, f"release {tag} of {repository} has an unknown format"
    )
    return Release(tag, statement["predicate"])


def signed_statement(bundle: bytes, repository: str, tag: str) -> dict[str, Any]:
    """The in-toto statement of a bundle that the repository's workflow signed for that tag."""
    verifier = Verifier(trusted_root=TrustedRoot.from_file(str(_ROOT)))
    signer = policy.AllOf(
        [
            policy.OIDCIssuerV2(_ISSUER),
            policy.GitHubWorkflowRepository(repository),
            policy.GitHubWorkflowRef(f"refs/tags/{tag}"),
        ]
    )
    try:
        kind, payload = verifier.verify_dsse(Bundle.from_json(bundle), signer)
    except (SigstoreError, ValueError) as error:
        raise Unproved(f"{repository} did not sign release {tag}: {error}") from None
    require(kind == "application/vnd.in-toto+json", f"what {repository} signed is no in-toto statement")
    return msgspec.json.decode(payload, type=dict[str, Any])
