"""The facts that differ from run to run, such as D where each seed draws its own delays.

They are stored for every run, so that each run can be compared with its own bound.
"""

import json
from collections.abc import Callable
from copy import copy
from typing import Any

from lagbandit.engine.compatibility import knowledge_of
from lagbandit.engine.contract import Contract
from lagbandit.engine.grouping import is_told_own_delays
from lagbandit.engine.guarantees import stated
from lagbandit.engine.loop import Loop
from lagbandit.engine.simulation import Simulation, Watcher
from lagbandit.engine.tuning import final_tuning
from lagbandit.store.schema import OF_DELAYS, RUN_FACTS
from lagbandit.sweep.facts import Facts, bound_facts, law_facts, tuning_facts
from lagbandit.worlds import random_streams
from lagbandit.worlds.compiled_python_world import CompiledPythonWorld
from lagbandit.worlds.game import Game


class RunFacts:
    """`varying` names the facts that differ in this cell, and `note` adds each run's to `rows`.

    A tuning that changes in play joins `varying` when that is first seen.
    """

    def __init__(self, simulation: Simulation) -> None:
        game, self.rows = simulation.game, list[Facts]()
        self.varying: list[str] = []
        self._first_tuning = tuning_facts(simulation)["tuning"] if simulation.may_retune else None
        attributes: set[str] = set()  # of the game, that differ
        if game.delays_vary:
            self.varying += OF_DELAYS
            attributes |= {"checked_delays", "delays", "delay_table", "max_delay", "total_delay"}
        if game.draws_by_arm:  # D is its expected value
            self.varying = [name for name in self.varying if name not in ("total_delay", "rate")]
            attributes.remove("total_delay")
        if game.environment.losses_vary and game.measure != "pseudo":
            self.varying.append("best_loss")
            attributes.add("losses")
        by_loss = game.environment.losses_vary and "delays_by_loss" in game.traits
        if by_loss or (game.delays_vary and not game.iid_delays):  # its laws are those that the run met
            self.varying += ["mean_delay", "delay_laws"] if game.measure == "pseudo" else []
            attributes.add("delay_laws")
        told = is_told_own_delays(simulation.cls, game.kind)
        told |= "delay_laws" in attributes and "delay_law" in knowledge_of(simulation.cls)
        self.varying += ["tuning"] if told else []
        for name in ("theorem", "sharp"):
            if (
                attributes
                and name in Contract(simulation.cls).methods
                and (told or attributes & _read_by(simulation, name))
            ):
                self.varying.append(name)

    @property
    def watcher(self) -> Watcher | None:
        return self.note if self.varying or self._first_tuning else None

    def note(self, loop: Loop, of_seed: Callable[[int], Simulation]) -> None:
        for lane, seed in enumerate(loop.seeds):
            facts = self._facts_of_game(of_seed(seed), seed, loop)
            if self._first_tuning:
                facts["tuning"] = json.dumps(final_tuning(loop, lane))
                if facts["tuning"] != self._first_tuning and "tuning" not in self.varying:
                    self.varying.append("tuning")
            self.rows.append({name: facts.get(name) for name in RUN_FACTS} | {"seed": seed})

    def _facts_of_game(self, simulation: Simulation, seed: int, loop: Loop) -> Facts:
        """Returns the varying facts that follow from the game that one run met."""
        game, facts = _game_of_run(simulation, seed, loop), Facts()
        for name in self.varying:
            if name in OF_DELAYS:
                facts[name] = float(getattr(game, name))
            elif name in ("theorem", "sharp"):
                facts |= bound_facts(name, stated(simulation, name, game))
            elif name == "best_loss":
                facts[name] = float(game.losses.best[-1])
            elif name == "tuning" and not self._first_tuning:
                facts |= tuning_facts(simulation)
            elif name == "delay_laws":
                facts |= law_facts(game)
        return facts


def _game_of_run(simulation: Simulation, seed: int, loop: Loop) -> Game:
    """Returns the game that one run met. A run shows only its own arms' delays, so laws are drawn again."""
    game, world = copy(simulation.game), loop.world
    if game.draws_by_arm:
        rng = random_streams.generator(
            simulation.seed, simulation.instance, random_streams.Stream.DELAYS, seed
        )
        game = game.with_delays(game.draw_longest(rng))
    if isinstance(world, CompiledPythonWorld):
        game = game.with_delays(world.world_run.longest_delays) if game.environment.sets_delays else game
        game.high_loss_shares = world.world_run.high_losses / game.horizon
        vars(game).pop("delay_laws", None)
    if game.environment.losses_vary and game.measure != "pseudo":
        game.losses = game.losses._replace(best=world.least_cost)
    return game


def _read_by(simulation: Simulation, bound: str) -> set[str]:
    """Returns the attributes of the game that a bound reads. Only these can make it differ between runs."""
    read = set()

    class Watched(Game):
        def __getattribute__(self, name: str) -> Any:
            read.add(name)
            return super().__getattribute__(name)

    game = copy(simulation.game)
    game.__class__ = Watched
    stated(simulation, bound, game)
    return read
