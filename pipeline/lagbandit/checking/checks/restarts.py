"""The check `restarts`: a learner that counts a restart must forget the rounds before it."""

import numpy as np

from lagbandit.checking.harness import ControlledRun, LearnerUnderTest, first_difference, game_of
from lagbandit.checking.result import CheckResult, Status

HORIZON, DELAY, RESTARTS_TRIED = 1024, 2, 3
# A solver may start from its last answer, and importance weights blow that difference up in time.
TOLERANCE, ROUNDS_COMPARED = 1e-6, 16


def check(learner: LearnerUnderTest) -> CheckResult:
    rng = np.random.default_rng(0)
    losses, draws = rng.random((HORIZON, 2)), rng.random(HORIZON)
    game = game_of(losses, DELAY)

    def play(table: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, list[int]]:
        """Returns the probabilities of each round, and the rounds in which the learner restarted."""
        run, plays, counts = ControlledRun(learner, game), [], [0]
        for row, draw in zip(table, draws, strict=True):
            plays.append(run.step(row, draw))
            counts.append(run.restarts)
        return np.array(plays), (np.flatnonzero(np.diff(counts)) + 1).tolist()

    plays, rounds = play(losses, draws)
    if not rounds:
        return CheckResult(Status.SKIPPED, f"It counted no restart in `restarts` in {HORIZON:,} rounds.")
    if learner.uses_rng and not learner.compiled:
        return CheckResult(Status.SKIPPED, "Its `rng` carries over a restart, so its plays may too.")
    forgotten = 0
    for restart in rounds[-RESTARTS_TRIED:]:
        before = restart - 1
        other_plays, other_rounds = play(np.vstack([1 - losses[:before], losses[before:]]), draws)
        if other_rounds != rounds:
            return CheckResult(Status.SKIPPED, "When it restarts depends on the losses.")
        after = slice(restart, restart + ROUNDS_COMPARED)
        if later := first_difference(plays[after], other_plays[after], TOLERANCE):
            found = (
                f"It counts a restart in round {restart}, but its play in round {restart + later} depends on "
                "the losses before that."
            )
            # With the arms exchanged before the restart, a rate that is tuned on those rounds is the same.
            exchanged, _ = play(
                np.vstack([losses[:before, ::-1], losses[before:]]),
                np.concatenate([1 - draws[:before], draws[before:]]),
            )
            if not first_difference(plays[after], exchanged[after], TOLERANCE):
                return CheckResult(Status.INCONCLUSIVE, f"{found} It may tune its rate on them.")
            return CheckResult(
                Status.FAILED, f"{found} A restart clears the sums, and drops the feedback still on its way."
            )
        forgotten += first_difference(plays[:before], other_plays[:before], TOLERANCE) is not None
    if not forgotten:
        return CheckResult(Status.VACUOUS, "It had learnt nothing before it restarted.")
    return CheckResult(Status.PASSED, f"At {forgotten} restart(s) it forgot the rounds before.")
