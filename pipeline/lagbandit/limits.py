"""The largest inputs accepted. Each is far above real use; past it, the refusal is immediate."""

from lagbandit.errors import LimitError

ARMS = 100_000
HORIZON = 1_000_000_000
SEEDS = 1_000_000
CELLS = 2_000_000
CHECKPOINTS = 100_000
RECORDED_NAMES = 100  # of the numbers that a learner records
COPIES = 100_000  # of a base that the user gives to BOLD
TRIALS = 10_000_000  # of a search
SWITCHING_STEPS = 10**12  # T x K x S, to find the best sequence of arms
SWITCHING_ENTRIES = 1 << 27  # K x S, which that holds in memory
POLICY_ENTRIES = 1 << 24  # policies x contexts x arms
COUNTED_PLAYS = 50_000_000  # in a log that gives counts
FILE_BYTES = 8 << 30
PENDING_BYTES = 8 << 30  # the feedback in flight for the 64 seeds that run together


def refuse_above(limit: int, value: float, what: str) -> None:
    """Raises LimitError if `value` is above `limit`. `what` names the value in the message."""
    if value > limit:
        raise LimitError(f"{what} is {value:,.0f}, above the limit of {limit:,}.")
