"""Tells an engineer how to run a learner: what it does, what to store, and what to do with an outcome."""

from typing import NamedTuple

from lagbandit.analysis.profile.data_source import DataSource
from lagbandit.analysis.profile.ranking import Score


class Steps(NamedTuple):
    """How one learner is run."""

    does: str
    stores: str
    on_outcome: str


_SAMPLING = (
    "Each time that you must choose, draw a number from Beta(1 + successes, "
    "1 + failures) for every arm, and play the arm "
    "whose number is largest."
)
_WEIGHTS = "Play each arm with a probability proportional to exp(-eta * its total)"
_TOTALS = "A total for each arm, from 0. For each action that waits, its arm and the probability that it had."
_CHARGE = "Divide its loss by that probability, and add the result to the arm's total."
_BACKLOG = "and the backlog is the number of outcomes that were outstanding, summed over the actions so far."
_EXP3 = Steps(f"{_WEIGHTS}.", _TOTALS, _CHARGE)
_DADA = Steps(
    f"{_WEIGHTS}. At action t, with K arms, eta is scale * sqrt(ln K / (t K + backlog)), {_BACKLOG}",
    f"The backlog. {_TOTALS}",
    _CHARGE,
)
_FTRL = Steps(
    "It favours the arms with the least totals, and explores more while many outcomes are outstanding. Its "
    "probabilities solve a small convex problem, which lagbandit.learners.zimmert_seldin states.",
    f"The number of outstanding outcomes, summed over the actions so far. {_TOTALS}",
    _CHARGE,
)
_SKIPS = " Once an action has waited very long, it no longer counts as outstanding."
_EXPOSURE = Steps(
    "Count each past action as the share of conversions that come within its age, which the law of the waits "
    "gives. An arm's rate is its conversions over that count. Play the arm whose rate could still be "
    "highest, by an upper confidence bound.",
    "Each arm's conversions, and the arm and the time of each action within the window.",
    "Add its reward to the conversions of its arm.",
)
STEPS = {
    "thompson": Steps(
        _SAMPLING,
        "Each arm's successes and failures, from 0, and the arm of each action that waits.",
        "Add 1 to the arm's failures if the loss is 1, and to its successes if it is 0. For a loss in "
        "between, toss a coin that fails with that probability.",
    ),
    "conversion_thompson": Steps(
        _SAMPLING,
        "Each arm's successes and failures, from 0. "
        "For each action that waits, its arm, its time and any reward.",
        "Store its reward with the action, and change no count until the wait ends. Counting it at once "
        "would favour the arms that were played last.",
    ),
    "delayed_ucb": Steps(
        "At action t, play the arm with the least value of (mean loss "
        "− √(2 ln t / n)), where n is the number of its "
        "outcomes that have come. Arms with none yet are played in turn.",
        "Each arm's n and summed loss, and the arm of each action that waits.",
        "Add 1 to the arm's n, and the loss to its sum.",
    ),
    "exp3": _EXP3,
    "delayed_exp3": _EXP3,
    "skipper": _EXP3,
    "dada_exp3": _DADA,
    "dada_exp3_skipping": _DADA._replace(does=_DADA.does + _SKIPS + " Its outcome is then ignored."),
    "zimmert_seldin": _FTRL,
    "zimmert_seldin_skipping": _FTRL._replace(does=_FTRL.does + _SKIPS),
    "conversion_ucb": _EXPOSURE,
    "conversion_klucb": _EXPOSURE,
    "patient": Steps(
        "Play the arm with the most conversions per action so far, plus a bonus for arms with few actions. "
        "The bonus also allows for conversions that have not come yet.",
        "Each arm's actions and conversions, and the arm of each action that waits.",
        "Add its reward to the conversions of its arm.",
    ),
}
_UNIFORM = {
    "What it does": "For each action, choose an arm at random, all with the same probability.",
    "What to store": "A row for each action, with its arm, its time, its outcome and the time of that. "
    "Profile the log again when it is longer.",
}


def next_step(score: Score, source: DataSource) -> dict[str, str]:
    """Returns the instructions for this learner, by topic."""
    learner = score.learner
    if learner.name == "uniform":
        return _UNIFORM
    others = Steps(
        f"{learner.summary} For each action, call its act(t), and draw the arm from the answer.".strip(),
        "The learner's own state. For each action that waits, its number t, its arm and its probability.",
        "Pass it to the learner's learn(t, feedback).",
    )
    steps = STEPS.get(
        learner.settings.get("base", learner.name) if learner.name == "skipper" else learner.name
    )
    steps = steps or others
    values = ", ".join(f"{name} = {value:.3g}" for name, value in score.tuning.items())
    noun = "a conversion" if source.conversions else "an outcome"
    return {
        "What it does": steps.does + (f" Here {values}." if values else ""),
        "What to store": steps.stores,
        f"When {noun} comes": f"{_loss_in_words(source)} {steps.on_outcome}".strip(),
        "When the wait ends": _when_wait_ends(learner.name, source),
    }


def _loss_in_words(source: DataSource) -> str:
    if source.log is None:
        return (
            "Its reward is 1."
            if source.conversions
            else "Turn it into a loss from 0, the best, to 1, the worst."
        )
    outcome = source.log.outcome
    if source.log.counts_events:
        return "Its reward is 1." if source.conversions else "It has a loss of 1."
    if source.conversions:
        return f"Its reward is {outcome.name}" + (f" / {outcome.high:g}." if outcome.high != 1 else ".")
    loss = f"{outcome.high:g} - {outcome.name}" if outcome.is_reward else f"{outcome.name} - {outcome.low:g}"
    loss = loss.replace(" - -", " + ")
    if (width := outcome.high - outcome.low) != 1:
        return f"Its loss is ({loss}) / {width:g}."
    return f"Its loss is {loss.removesuffix(' - 0')}."


def _when_wait_ends(name: str, source: DataSource) -> str:
    if name == "conversion_thompson":
        judged = "if the action has converted"
        if source.log and not source.log.counts_events:
            judged = "with a probability equal to the action's reward, which is 0 if it has not converted"
        counted = f"Add 1 to the arm's successes {judged}, and otherwise to its failures."
        return f"{counted} Ignore a conversion that comes later."
    if source.conversions:
        return "Stop waiting for it. The learner already counts an action with no conversion against its arm."
    if source.silence_is_reported:
        return "If nothing has happened, give the learner an outcome of 0" + (
            ", which has a loss of 0." if source.log and source.log.counts_events else "."
        )
    return (
        "Forget the action, and do not count it as a failure. "
        "This assumes that bad outcomes are reported too."
    )
