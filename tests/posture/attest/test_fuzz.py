"""The provider writes the document, so no document may pass, and none may raise."""

import asyncio
import gzip
from base64 import b64encode

from hypothesis import given
from hypothesis import strategies as st

from agentctl.ledger.schema.providers import BUILT_IN
from agentctl.posture.attest.inquiry import Inquiry, Reply
from agentctl.posture.attest.prove import prove
from agentctl.posture.attest.trust import Trust
from tests.support.enclaves import PREDICATE

quotes = st.binary(max_size=40).map(lambda seed: (seed * 1184)[:1184])
junk = st.recursive(
    st.none() | st.text() | st.integers(), lambda inner: st.dictionaries(st.text(), inner), max_leaves=4
)
formats = st.sampled_from(
    [PREDICATE + kind for kind in ("sev-snp-guest/v2", "tdx-guest/v2", "attestation/v3")]
)
enclaves = st.fixed_dictionaries(
    {
        "intel_quote": quotes.map(bytes.hex) | junk,
        "signing_address": st.text(),
        "info": st.just({"tcb_info": {"app_compose": ""}}),
    }
)
documents = st.fixed_dictionaries(
    {
        "format": formats | junk,
        "body": quotes.map(lambda quote: b64encode(gzip.compress(quote)).decode()) | junk,
        "gateway_attestation": enclaves | junk,
    }
)


class Offline(Inquiry):
    async def ask_provider(self, url, headers):
        return self.report

    async def fetch(self, url, post=None):
        return Reply(b"{}", {})


@given(documents, st.sampled_from(["tinfoil", "nearai"]))
def test_any_document_is_unverified_with_a_reason(document, name):
    found = asyncio.run(prove(Offline(None, {}, Trust(), report=document), BUILT_IN[name], "model", None))
    assert (found.tier, found.checks) == ("tee-unverified", ())
    assert found.reason and found.reason.isprintable()
