"""What the latest release of one of Tinfoil's repositories should measure, as Sigstore witnessed it."""

import asyncio
import logging
from typing import Any, NamedTuple

import msgspec
from cryptography.hazmat.primitives.hashes import SHA256
from sigstore.errors import Error as SigstoreError
from sigstore.models import Bundle, ClientTrustConfig, TrustedRoot
from sigstore.verify import Verifier, policy

from agentctl.posture.attest.inquiry import Inquiry
from agentctl.posture.attest.trust import Unproved, require

# GitHub's own API allows one address 60 calls an hour, which a small fleet would use up.
_GITHUB_MIRROR = "https://github-proxy.tinfoil.sh"
_ISSUER = "https://token.actions.githubusercontent.com"
SIGSTORE_AUTHORITIES = {
    "03a38ffb1f450100c2596d1d10b900ac4d504058006dda58199576bbeb9c73d0",
    "15d795348226b4649f750f5802592c393bee7cc53c3b86982175b7ad087efe47",
    "3ba7b6cc4e95469d4d334b49cb257ad8537076fa84b0ca87ff4ecfe6a54680c1",
}
"""SHA-256 of the DER of Sigstore's two roots and its intermediate, which are valid until 2031."""

logging.getLogger("sigstore").setLevel(logging.ERROR)  # it warns at each use of its offline mode


class Release(NamedTuple):
    """A published release, and the measurements that its publisher signed."""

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


def _trusted_root() -> TrustedRoot:
    """sigstore reads its root from the user's cache, where an agent can write, so the signers are pinned."""
    root = ClientTrustConfig.production(offline=True).trusted_root
    authorities = {certificate.fingerprint(SHA256()).hex() for certificate in root.get_fulcio_certs()}
    require(
        authorities <= SIGSTORE_AUTHORITIES,
        "Sigstore's cached root names an unknown authority; delete ~/.cache/sigstore-python",
    )
    return root


def signed_statement(bundle: bytes, repository: str, tag: str) -> dict[str, Any]:
    """The in-toto statement of a bundle that the repository's workflow signed for that tag."""
    verifier = Verifier(trusted_root=_trusted_root())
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
