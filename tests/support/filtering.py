"""A scratch root in which a filter mode is applied, with no ledger or agent."""

from agentctl.detect.weights import PRIVACY_FILTER, RAMPART
from agentctl.ledger.applied import Policy
from tests.support.weights import compiled


def apply_settings(scratch, **settings):
    scratch.paths.etc.mkdir(parents=True)
    scratch.paths.applied_policy.write_text(Policy(pii_filter=settings).model_dump_json())


def apply_filter(scratch, mode, **settings):
    """`local` or `local-js`, with its weights."""
    model = RAMPART if mode == "local-js" else PRIVACY_FILTER
    apply_settings(scratch, **{mode.replace("-", "_"): True}, **settings)
    scratch.paths.state.mkdir(parents=True)
    model.folder(scratch.paths).symlink_to(compiled(model))
