"""Puts `lagbandit run` through seeded faults, and checks its traces against an undisturbed run's.

A round is one sweep into a fresh folder, run again and again, with one more seed whenever it is finished,
until its faults are used up. The seed fixes the faults, but not the timing of the processes that they hit.
"""

import argparse
import os
import random
import signal
import tempfile
import time
from collections import Counter, deque
from contextlib import ExitStack, suppress
from pathlib import Path

import polars as pl
import pytest

import lagbandit
from lagbandit.errors import InputError, StoreError
from lagbandit.store.folder import Folder
from lagbandit.store.inventory import Inventory
from support.ray_clusters import Cluster, Host
from support.soak_command import Command
from support.sweep_tools import assert_identical, moto, plain_scan

SEEDS = 20  # at the end of a round
SWEEP = "run learner=soaked,exp3,soaked.Compiled losses=bernoulli delays.d=3 arms=3 horizon=40 checkpoints=4"
INLINE = {"command": 14, "compaction": 8, "tear": 32, "edit": 22, "data": 12, "cache": 4, "store": 8}
ON_RAY = {
    "worker": 16,
    "node": 4,
    "command": 3,
    "compaction": 3,
    "tear": 31,
    "edit": 19,
    "data": 12,
    "cache": 4,
    "store": 8,
}
LEVELS = "1.0", "0.75", "0.5"  # what the data file may hold. Each gives other traces.

# Any other value in either file changes the traces.
PLUGIN = {
    "soaked_rate.py": "RATE = 0.25 * {}\n",
    "soaked.py": """import time
from pathlib import Path

import numpy as np

from lagbandit.compiled import ExponentialWeights, Learner

DATA = Path(__file__).with_name("level.txt")
AT_IMPORT = float(DATA.read_text())


class Compiled(Learner):
    def __init__(self, arms):
        self.weights = ExponentialWeights(arms, 0.25)

    def act(self, t):
        return self.weights.play()

    def learn(self, t, feedback):
        self.weights.charge(feedback.arm, feedback.loss * AT_IMPORT)


class Soaked:
    def __init__(self, arms):
        self.summed, self.level = np.zeros(arms), float(DATA.read_text())
        time.sleep(0.005)  # so that kills find it at work

    def act(self, t):
        from soaked_rate import RATE

        weights = np.exp(-RATE * self.summed)
        return weights / weights.sum()

    def learn(self, t, feedback):
        self.summed[feedback.arm] += feedback.loss * self.level * {}
""",
}


class Round:
    """`cluster` is None for an inline round, and `server` is None for one on the disk."""

    def __init__(self, work, out, cluster, server, chance, undisturbed=None):
        self.undisturbed = undisturbed  # the traces of a whole round, for each of LEVELS
        self.levels = [LEVELS[0]]  # what the data file has held since the command began
        self.work, self.out, self.cluster, self.server, self.chance = work, out, cluster, server, chance
        self.folder = Folder(out)
        self.faults, self.endings, self.stages = Counter(), Counter(), Counter()
        self.seeds = 2
        self.command = None
        self.doomed = False  # whether the command has had its signal

    def start(self, seeds, held=True):
        self.write_plugin(PLUGIN, 1)
        self.levels = self.levels[-1:]
        self.write_data()
        where, variables = ["cluster=inline", "instances=10"], {}
        if self.cluster:
            where = ["cluster=attach", f"cluster.address={self.cluster.address}", "instances=50"]
            variables |= self.cluster.variables
        if self.server:
            variables |= self.server.variables
        arguments = [*SWEEP.split(), *where, f"seeds={seeds}", f"out={self.out}", f"--config-dir={self.work}"]
        self.command, self.doomed = Command(arguments, variables, self.work / "log", held), False

    def suffer(self):
        deck = list(Counter(ON_RAY if self.cluster else INLINE).elements())
        self.chance.shuffle(deck)
        deck = deque(deck)
        while deck:
            assert self.seeds < SEEDS, f"These faults never found their moment: {list(deck)}"
            self.start(self.seeds)
            self.follow(deck)
            self.check_ending()

    def follow(self, deck):
        """Deal faults to the command, a few steps apart, until it ends."""
        wait = self.chance.randrange(12)
        for step in self.command.steps():
            if step == "planning":  # an edit made now would rightly be another learner
                wait = 0 if deck[0] == "command" and self.chance.random() < 0.5 else wait + 1
            elif step == "report":
                self.check_report()
                self.seeds += 1
                if "command" in deck and self.chance.random() < 0.7:  # drawing is slow, so few get past it
                    deck.rotate(-deck.index("command"))
                    wait = 0
            elif step.startswith("compacting") and "compaction" in deck and self.chance.random() < 0.1:
                deck.rotate(-deck.index("compaction"))
                wait = 0
            wait -= 1
            if deck and not self.doomed and wait < 0 and self.deal(deck, step):
                wait = self.chance.randrange(3 if self.cluster else 16)
            else:
                self.command.release()

    def deal(self, deck, step):
        """Each fault releases the command when it sees fit, or returns False if it has nothing to hit."""
        fault = deck[0]
        if name := getattr(self, f"hit_{fault}")(step):
            deck.popleft()
            self.faults[name] += 1
        else:
            deck.rotate(-1)
        return name

    def hit_command(self, step):
        number = self.chance.choice([signal.SIGKILL] * 3 + [signal.SIGTERM, signal.SIGINT])
        late = step == "planning" or self.chance.random() < 0.5
        if late:
            self.command.release()
            time.sleep(self.chance.uniform(0, 0.2 if step == "planning" else 0.02))
        self.doomed = self.command.send(number)
        if not late:
            self.command.release()
        self.stages[step] += self.doomed
        return self.doomed and f"command: {number.name}"

    def hit_compaction(self, step):
        hit = step.startswith("compacting") and self.hit_command(step)
        return hit and f"{hit}, in a compaction"

    def hit_tear(self, step):
        part = self.chance.choice(["traces", "traces", "facts"])
        names = self.folder.names(part)
        data = names and self.folder.read(name := self.chance.choice(names))
        if not data:
            return False
        self.spoil(name, self.torn(data))
        return f"file in {part}/ torn or deleted"

    def hit_edit(self, step):
        self.write_plugin([self.chance.choice(list(PLUGIN))], self.chance.uniform(2, 3))
        self.command.release()
        return "plug-in edited"

    def hit_data(self, step):
        self.levels.append(self.chance.choice([level for level in LEVELS if level != self.levels[-1]]))
        self.write_data()
        self.command.release()
        return "data file edited"

    def hit_cache(self, step):
        """The large files are the learners' loops, which the next command loads."""
        files = sorted(Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.nb?"))
        (file,) = self.chance.choices(files, [file.stat().st_size for file in files])
        torn = self.torn(file.read_bytes())
        file.unlink() if torn is None else file.write_bytes(torn)
        self.command.release()
        return "cache of compiled code torn or deleted"

    def torn(self, data):
        at = self.chance.randrange(len(data))
        return self.chance.choice([None, b"", data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]])

    def hit_store(self, step):
        if self.server:
            self.server.stop()
            self.command.release()
            time.sleep(self.chance.uniform(0.1, 0.6))
            self.server.start()
            return "S3 restarted"
        if not self.folder.names("plans"):
            return False
        name = self.chance.choice(["format.json", "latest.json", *self.folder.names("plans")[:1]])
        self.spoil(name, self.chance.choice([None, b""]))
        return "format.json, latest.json or a plan emptied or deleted"

    def hit_worker(self, step):
        family = set().union(*(node.family() for node in self.cluster.nodes))
        workers = sorted(filter(is_worker, family)) if step == "task" else []
        if not workers:
            return False
        self.command.release()
        time.sleep(self.chance.uniform(0, 0.03))
        with suppress(ProcessLookupError):
            os.kill(self.chance.choice(workers), signal.SIGKILL)
        return "worker killed"

    def hit_node(self, step):
        if step != "task":
            return False
        self.command.release()
        number = self.chance.randrange(len(self.cluster.nodes))
        self.cluster.nodes[number].destroy()
        self.cluster.nodes[number] = self.cluster.join(Host)
        return "node killed"

    def spoil(self, name, data):
        if data is None:
            self.folder.delete(name)
        else:
            self.folder.write(name, data)
        self.command.release()

    def write_plugin(self, names, value):
        for name in names:
            (self.work / name).write_text(PLUGIN[name].format(value))

    def write_data(self):
        (self.work / "level.new").write_text(self.levels[-1])
        (self.work / "level.new").replace(self.work / "level.txt")

    def check_ending(self):
        """A command may stop early only for a reason that it gives, and that the faults explain."""
        status, output = self.command.process.exitcode, self.command.log.read_text()
        explained = {
            0: True,
            2: "no longer there" in output,
            3: len(self.levels) > 1
            or (self.cluster and "none of which finished" in " ".join(output.split())),
            **dict.fromkeys([130, -signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT], self.doomed),
        }
        assert explained.get(status), f"The command ended with {status}:\n{output}"
        self.endings[status] += 1

    def check_report(self):
        """Each cell that is about to be reported must be that of one content that the data file had."""
        with suppress(InputError, StoreError):  # a fault has hit the record of the sweep
            traces = described_traces(self.out)
            unlike = [
                set(
                    traces.join(self.undisturbed[level], on=traces.columns, how="anti", nulls_equal=True)[
                        "cell"
                    ]
                )
                for level in self.levels
            ]
            assert not set.intersection(*unlike), f"Stale or mixed cells:\n{self.command.log.read_text()}"
            self.endings["reports that were checked"] += 1

    def finish(self):
        """Run the sweep in peace, and return its traces."""
        self.start(SEEDS, held=False)
        self.command.process.join()
        assert self.command.process.exitcode == 0, self.command.log.read_text()
        assert "is yours" not in self.command.log.read_text(), self.command.log.read_text()
        traces = lagbandit.load(self.out).traces.collect()
        self.delete_stale_shards(set(traces["cell"]))
        assert_identical(plain_scan(self.out).join(traces, "cell", "semi"), traces)
        return described_traces(self.out)

    def delete_stale_shards(self, cells):
        """Deletes those that hold only other data. No command wants their cells, so none repairs them."""
        inventory = Inventory(self.folder)
        inventory.refresh()
        for name, shard in inventory.shards.items():
            if cells.isdisjoint(shard.spans["cell"]):
                self.folder.delete(name)


def described_traces(out):
    """The traces, with each cell named by its learner and instance. An edited file changes the ids."""
    results = lagbandit.load(out)
    names = results.summary.select("cell", name=pl.format("{} {}", "learner", "instance"))
    return results.traces.collect().with_columns(pl.col("cell").replace_strict(*names))


def undisturbed_traces(work, out, cluster, level):
    calm = Round(work, out, cluster, None, None)
    calm.levels = [level]
    return calm.finish()


def is_worker(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_bytes().startswith((b"ray::IDLE", b"ray::enter"))
    return False


def soak(work, numbers, seed):
    """Every fifth round is on a Ray cluster of two nodes, and every other one on S3."""
    (work / "learner").mkdir()
    (work / "learner" / "soaked.yaml").write_text("_target_: soaked.Soaked\n")
    undisturbed = {}
    faults, endings, stages = Counter(), Counter(), Counter()
    for number in numbers:
        on_ray = number % 5 == 0
        with ExitStack() as stack:
            cluster = stack.enter_context(Cluster(Host, [Host, Host])) if on_ray else None
            server, out = None, str(work / f"round-{number}")
            if number % 2 == 0:
                server, out = stack.enter_context(moto(stack.enter_context(pytest.MonkeyPatch.context())))
            if on_ray not in undisturbed:
                undisturbed[on_ray] = {
                    level: undisturbed_traces(work, str(work / f"calm-{number}-{level}"), cluster, level)
                    for level in LEVELS
                }
            this = Round(work, out, cluster, server, random.Random(f"{seed} {number}"), undisturbed[on_ray])
            stack.callback(lambda this=this: this.command.send(signal.SIGKILL))
            this.suffer()
            assert_identical(this.finish(), undisturbed[on_ray][this.levels[-1]])
        faults, endings, stages = faults + this.faults, endings + this.endings, stages + this.stages
        print(f"Round {number}: identical traces. {faults.total():,} faults so far.", flush=True)
    titles = {"Faults": faults, "Commands were stopped at": stages, "Commands ended with": endings}
    for title, counts in titles.items():
        print(f"{title}:", *(f"  {count:5} {name}" for name, count in counts.most_common()), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=10, help="of 100 faults each")
    parser.add_argument("--first", type=int, default=1, help="the round to begin with")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="lagbandit-soak-") as work:
        soak(Path(work), range(args.first, args.first + args.rounds), args.seed)
