"""Chooses the losses on which learners are ranked: the profile's own, and others if those are made up."""

from dataclasses import replace

from lagbandit.analysis.profile.data_source import DataSource
from lagbandit.config.axes import Axes
from lagbandit.profiling.tuning import Scenario
from lagbandit.worlds.game import Game

LIFTS = (2.0, 1.25)  # how many times as often a made-up best arm converts as the others
CHANGING = "a best arm that changes"
CHANGE_AFTER = 1 / 3  # of the game


def scenarios(axes: Axes, source: DataSource, game: Game) -> list[Scenario]:
    """Returns the profile's own losses, followed by two other kinds if its own are made up."""
    size = {"arms": [game.arms], "horizon": [game.horizon], "instances": [1]}
    axes = without(axes, "learner") | size
    own = Scenario(source.losses, axes)
    if not source.made_up or game.environment.sets_delays:
        return [own]
    if source.conversions:
        return [own] if game.means is None else [own, *_other_conversions(axes, (1 - game.means).tolist())]

    second = "[0.75,0.25]" if game.arms == 2 else "[0.75,0.25,0.75]"
    recipe = f"{max(1, int(CHANGE_AFTER * game.horizon))}*[0.25,0.75] + {game.horizon}*{second}"
    tables: dict[str, Axes] = {
        "noisy outcomes and close arms": {"losses": ["bernoulli"], "losses.gap": [0.1]},
        CHANGING: {"losses": ["phases"], "losses.recipe": [recipe]},
        "one arm that is always far better": {"losses": ["gap"]},
    }
    kinds = [
        Scenario(words, without(axes, "losses") | table)
        for words, table in tables.items()
        if table["losses"] != [source.losses]
    ]
    return [own, *kinds[:2]]


def _other_conversions(axes: Axes, rates: list[float]) -> list[Scenario]:
    close = rates_with_lift(sum(rates) / len(rates), len(rates), LIFTS[1])
    changing: Axes = {
        "losses": ["changing_conversions"],
        "losses.rates": [rates],
        "losses.after": [CHANGE_AFTER],
    }
    return [
        Scenario(f"a best arm that converts {LIFTS[1]:g} times as often", axes | {"losses.rates": [close]}),
        Scenario(CHANGING, without(axes, "losses") | changing),
    ]


def with_no_delay(scenario: Scenario) -> Scenario:
    """Returns the same losses, with every outcome known at once."""
    return replace(scenario, axes=without(scenario.axes, "delays") | {"delays": ["none"]})


def rates_with_lift(rate: float, arms: int, lift: float) -> list[float]:
    """Returns rates with the mean `rate`, of which the first is `lift` times the others, but at most 1."""
    others = rate * arms / (arms - 1 + lift)
    return [min(1.0, lift * others)] + [others] * (arms - 1)


def without(axes: Axes, group: str) -> Axes:
    """Returns the axes that are not this group's."""
    return {key: values for key, values in axes.items() if key.partition(".")[0] != group}
