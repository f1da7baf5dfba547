"""The one way by which tests reach lagbandit's private names. When code moves, only this file changes.

The public names, in `lagbandit`, `lagbandit.compiled` and `lagbandit.plain`, are imported as users would.
"""

from lagbandit import api, cli
from lagbandit import limits as lagbandit_limits
from lagbandit.analysis import formatting
from lagbandit.analysis.claims import Claim, typed_claims
from lagbandit.analysis.formulas import parser
from lagbandit.analysis.formulas.parser import check as parser_check
from lagbandit.analysis.formulas.parser import expression
from lagbandit.analysis.labels import common, shortened
from lagbandit.analysis.ledger import entries
from lagbandit.analysis.ledger.checks.average import coin_blocks_regret
from lagbandit.analysis.lemmas import sides as lemma_sides
from lagbandit.analysis.profile import terminal
from lagbandit.analysis.profile.log_findings import LogFindings
from lagbandit.analysis.report import answer, explorer, formula_svg, glossary, publishing, reruns
from lagbandit.analysis.report.figures import for_ledger, for_report, scales, style
from lagbandit.analysis.report.tables import bounds, comparisons, growth, overview, study
from lagbandit.analysis.report.tables.cells import CELLS_SHOWN, all_cells, tails
from lagbandit.analysis.report.tables.formats import csv
from lagbandit.analysis.report.tables.study import FEEDBACK_DESCRIPTIONS
from lagbandit.analysis.report.tables.table import Column, ReportTable
from lagbandit.analysis.report.view import MEASURE_NAMES, View
from lagbandit.analysis.results import analyse
from lagbandit.analysis.search import behaviour
from lagbandit.analysis.search.confirmed import Confirmed
from lagbandit.analysis.search.findings import Evidence, Term
from lagbandit.analysis.search.growth import Growth
from lagbandit.analysis.stats import confidence_limits, curves, finals, varying_facts
from lagbandit.analysis.stats.confidence_limits import STAKES, WEALTH, runs_needed
from lagbandit.analysis.stats.confidence_limits import limits as confidence_limits_limits
from lagbandit.analysis.stats.intervals import interval, moments
from lagbandit.analysis.stats.outcomes import OUTCOMES
from lagbandit.analysis.stats.precision import more_seeds
from lagbandit.analysis.stats.probability_bounds import quantile_ranks, share_limits
from lagbandit.analysis.stats.verdicts import ONE_DRAW
from lagbandit.cell import REVISION, Cell, Part, Problem, WorkerPayload, parameters_of
from lagbandit.checking import driver as checking_driver
from lagbandit.checking import suite
from lagbandit.checking.checks import bound_search, exact_regret, same_plays
from lagbandit.checking.confirmation import confirm
from lagbandit.checking.harness import LearnerUnderTest, game_of
from lagbandit.cli import main
from lagbandit.commands import check as commands_check
from lagbandit.commands import exit_status, run
from lagbandit.config.axes import from_overrides
from lagbandit.config.cell_builder import CellBuilder, plan_table
from lagbandit.config.request import Arguments, read_request
from lagbandit.config.settings import ArrayPart
from lagbandit.config.sources import Sources
from lagbandit.engine import simulation
from lagbandit.engine.compatibility import knowledge_of
from lagbandit.engine.contract import PLAIN_COST, Contract, as_guarantee
from lagbandit.engine.feedback_models import FEEDBACK_MODELS
from lagbandit.engine.grouping import CannotShareLoop
from lagbandit.engine.guarantees import UNSTATED, guarantee, tuning, tuning_and_bounds
from lagbandit.engine.loop import draw_arm
from lagbandit.engine.simulation import Simulation
from lagbandit.errors import LimitError, StoreError
from lagbandit.invocation import Invocation, override
from lagbandit.jit import disk_cache
from lagbandit.jit.compile_errors import DoesNotCompile
from lagbandit.jit.fingerprint import Frozen, may_use
from lagbandit.jit.packing import Packed, machine_code
from lagbandit.jit.widths import LONG_GAME, NARROWEST, WIDTH, at_width
from lagbandit.learners.anonymous import AnonymousWrapper
from lagbandit.learners.exp3 import Exp3
from lagbandit.learners.parts.beta import beta
from lagbandit.learners.parts.exposure import GeometricExposure, exposure_under
from lagbandit.learners.parts.ftrl import FtrlSolver
from lagbandit.learners.skipper import Skipper
from lagbandit.learners.skipper_doubling import SkipperDoubling
from lagbandit.logs.comparison import Comparison as ArmComparison
from lagbandit.logs.waits import Waits
from lagbandit.machine import allowed_cores, allowed_memory
from lagbandit.planning import cells, job_arrays
from lagbandit.planning.cells import plan
from lagbandit.plugins import loader, snapshot
from lagbandit.plugins.scope import one_command
from lagbandit.readers import delimited_text
from lagbandit.readers.input_file import InputFile
from lagbandit.readers.play_log import read_plays
from lagbandit.regret import MEASURES
from lagbandit.running import driver as running_driver
from lagbandit.running.in_memory import class_of, simulation_of
from lagbandit.search import climbing, initial_games, phased_game
from lagbandit.search.budget import GameCost
from lagbandit.search.larger_sizes import size_variables
from lagbandit.search.objective import Goal, Objective
from lagbandit.search.space_from_config import space_of
from lagbandit.search.staged_search import Search
from lagbandit.search.tasks import TaskResult
from lagbandit.store import (
    compaction,
    generated_files,
    local_copies,
    parquet,
    rows,
    s3,
    same_game,
    shard_files,
    shards,
)
from lagbandit.store.failures import Failure
from lagbandit.store.folder import Folder
from lagbandit.store.inventory import Inventory
from lagbandit.store.ownership import without
from lagbandit.store.reading import read
from lagbandit.store.schema import FACTS, FORMAT, LONG_FACTS, PLAN, TRACES, About, Sweep
from lagbandit.store.shards import CELL_FACTS, Span
from lagbandit.sweep import executor, runner, tasks, worker
from lagbandit.sweep.cell_player import CellPlayer
from lagbandit.sweep.cost import estimate, modelled_seconds
from lagbandit.sweep.ray import nodes as ray_nodes
from lagbandit.sweep.ray import pool as ray_pool
from lagbandit.sweep.ray import scheduler
from lagbandit.sweep.ray.messages import Backlog, ClusterError, Cores, Finished, Submit
from lagbandit.sweep.ray.nodes import Node
from lagbandit.sweep.ray.remote import Fault, Outcome
from lagbandit.sweep.runner import Runner
from lagbandit.sweep.signals import Signals
from lagbandit.sweep.tasks import job, schedule
from lagbandit.sweep.work import Report, Task
from lagbandit.worlds import delay_generators, game_cache, loss_generators, random_streams, recipes
from lagbandit.worlds import draw as worlds_draw
from lagbandit.worlds.delay_laws import ArmLaws, Empirical, Fixed, Geometric, Mixture, Pareto, Uniform
from lagbandit.worlds.delay_statistics import inverse_cdf
from lagbandit.worlds.digest import ENTRIES, digest
from lagbandit.worlds.draw import draw as draw_draw
from lagbandit.worlds.environment import SharedTable
from lagbandit.worlds.from_files import NEVER, LossTable
from lagbandit.worlds.game import Game, log_spaced
from lagbandit.worlds.generated import _Generated
from lagbandit.worlds.play_log import PlayLog
from lagbandit.worlds.python_world import PythonWorld
from lagbandit.worlds.search_ranges import search_ranges
from lagbandit.worlds.stochastic import Conversions, Iid
from lagbandit.worlds.world import Rounds, World
