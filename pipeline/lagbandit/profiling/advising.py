"""Plays the simulations behind a recommendation."""

import logging
from dataclasses import replace

import numpy as np
import polars as pl

from lagbandit.analysis.profile.data_source import DataSource
from lagbandit.analysis.profile.ranking import UNIFORM
from lagbandit.analysis.profile.recommendation import Recommendation, choose
from lagbandit.analysis.profile.waiting import Waiting
from lagbandit.cell import Part
from lagbandit.config.axes import Axes
from lagbandit.profiling.scenarios import CHANGING, scenarios, with_no_delay
from lagbandit.profiling.tuning import Tuner
from lagbandit.worlds.game import Game

log = logging.getLogger("lagbandit")


def recommend(
    tuner: Tuner, candidates: list[Part], axes: Axes, source: DataSource, waiting: Waiting, game: Game
) -> Recommendation | None:
    """Tunes the candidates and returns the advice, or None if none could be compared with uniform play."""
    own, *others = scenarios(axes, source, game)
    log.info("Tuning on losses=%s.", own.losses)
    ranking = tuner.rank(own, candidates)
    if ranking.of(UNIFORM) is None or len(ranking.scores) < 2:
        return None
    winner = choose(ranking, source)
    wait = tuner.wait_advice(own, winner, source.silence_is_reported)

    other_rankings = []
    for scenario in others:
        log.info("Trying %s.", scenario.losses)
        other_rankings.append(tuner.rank(scenario, candidates, winner))
    undelayed = None
    if source.made_up and not game.environment.sets_delays and game.total_delay:
        leader = [part for part in candidates if part.name == ranking.best_learner.learner.name]
        undelayed = replace(tuner, delays=np.zeros(1)).rank(with_no_delay(own), leader)
    # If the user chose no losses, ours have steady arms, and changing arms get a choice of their own.
    changing = [
        each for each in other_rankings if each.losses == CHANGING and "losses" not in tuner.request.axes
    ]
    return Recommendation(
        source=source,
        waiting=waiting,
        ranking=ranking,
        other_rankings=other_rankings,
        changing=changing[0] if changing else None,
        undelayed=undelayed,
        wait=wait,
        confidence=tuner.request.settings.confidence,
        horizon=game.horizon,
        best_loss=float(game.losses.best[-1]),
        law=_law_of_delays(game)
        if any("delay_law" in each.learner.knows for each in ranking.scores)
        else None,
    )


def _law_of_delays(game: Game) -> pl.DataFrame:
    """Returns the law that a learner is told, at each whole percent of its distribution."""
    law = game.delay_law
    rounds = np.unique(np.minimum(law.quantile(np.arange(1, 101) / 100), game.conversion_window))
    return pl.DataFrame({"rounds": rounds.astype(np.int64), "share": law.cdf(rounds)})
