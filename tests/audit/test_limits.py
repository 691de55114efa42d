from datetime import UTC, datetime, timedelta

from agentctl.audit.limits import Budget
from agentctl.audit.usage import Spent
from agentctl.ledger.schema.agents import Limits

LATE = datetime(2026, 3, 4, 23, 58, tzinfo=UTC)


def at(seconds):
    return LATE + timedelta(seconds=seconds)


def test_requests_are_counted_over_any_sixty_seconds():
    budget = Budget(Limits(requests_per_minute=2), Spent([at(-50)]), at(0))
    assert budget.reached(at(0)) is None
    budget.count_request(at(0))
    assert budget.reached(at(1)) == ("requests_per_minute", 2, 9)
    assert budget.reached(at(10)) is None


def test_tokens_belong_to_the_day_of_their_request():
    budget = Budget(Limits(tokens_per_day=100), Spent(tokens=99), at(0))
    assert budget.reached(at(0)) is None
    budget.count_tokens(at(0), 1)
    assert budget.reached(at(20)) == ("tokens_per_day", 100, 100)
    assert budget.reached(at(120)) is None
    budget.count_tokens(at(119), 500)
    assert budget.reached(at(121)) is None
