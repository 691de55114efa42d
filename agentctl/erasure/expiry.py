"""Deletes what has outlived the ledger's `retention`, where no bridge runs to do it."""

from contextlib import suppress

from agentctl.audit.store import Store
from agentctl.base.errors import AgentctlError
from agentctl.base.paths import RECORDS, Paths
from agentctl.ledger.applied import load_policy
from agentctl.redact import records_lock, session_files
from agentctl.redact.owners import agent_homes, as_owner
from agentctl.runtimes.registry import RUNTIMES


def expire(paths: Paths) -> int:
    """Returns the number of sessions' records and of transcripts that went."""
    retention, deleted, failures = load_policy(paths).retention, 0, []
    Store(paths.audit).expire(retention.audit_days)
    for agent, path, _ in agent_homes(paths):
        try:
            with as_owner(path) as home, suppress(records_lock.InUse), records_lock.alone(home / RECORDS, 0):
                deleted += len(session_files.expire(home / RECORDS, retention.records_days))
                for runtime in RUNTIMES.values():
                    deleted += runtime.transcripts.expire(home, retention.transcripts_days)
        except OSError as error:
            failures.append(f"agent {agent}: {error}")
    if failures:
        raise AgentctlError("some old records could not be deleted", cause="; ".join(failures))
    return deleted
