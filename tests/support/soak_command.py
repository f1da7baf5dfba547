"""`lagbandit run` for the soak: forked from a process that has done its imports, and held at every step."""

import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from functools import wraps

import lagbandit.commands.run  # noqa: F401
from lagbandit import cli
from lagbandit.analysis.report import page
from lagbandit.store import compaction, shard_files
from lagbandit.store.folder import Folder
from lagbandit.sweep import runner, tasks
from lagbandit.sweep.cell_player import CellPlayer
from support.sweep_tools import PAYLOAD, cell

PATIENCE = 600  # seconds without a step, after which a command is taken to hang

# A command stops before each call of these, until the soak lets it go on.
STEPS = [
    (cli, "_dispatch", "planning"),
    (Folder, "names", "listing"),
    (shard_files, "listing", "listing"),
    (Folder, "write", "writing"),
    (os, "fsync", "mid-write"),
    (Folder, "delete", "deleting"),
    (runner.Runner, "_keep", "task"),
    (page, "files", "report"),
]

merging = set()  # the threads that are merging shards
one_step = threading.Lock()

CellPlayer().play(cell(0), range(1), PAYLOAD)  # loads the compiled loop once, for every fork
forks = multiprocessing.get_context("forkserver")
forks.set_forkserver_preload(["support.soak"])  # found through PYTHONPATH


class Command:
    def __init__(self, arguments, variables, log, held=True):
        self.log = log
        self._pipe, theirs = forks.Pipe()
        self.process = forks.Process(target=_run, args=(arguments, variables, log, theirs, held), daemon=True)
        self.process.start()
        theirs.close()

    def steps(self):
        """The name of each step that it reaches, until it ends. Each must be answered with `release`."""
        with suppress(EOFError, ConnectionError):
            while True:
                assert self._pipe.poll(PATIENCE), f"The command hangs:\n{self.log.read_text()}"
                yield self._pipe.recv()
        self.process.join()

    def release(self):
        with suppress(ConnectionError):
            self._pipe.send(None)

    def send(self, number):
        if self.process.is_alive():
            with suppress(ProcessLookupError):
                os.kill(self.process.pid, number)
                return True
        return False


def _run(arguments, variables, log, pipe, held):
    os.environ.update(variables)
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # for when `main` has returned
    if held:
        tasks.LONGEST = 1e-9  # a task and a shard for each cell
        compaction.FEW, compaction.EVERY, compaction.merge = 4, 4, _noted(compaction.merge)
        for owner, name, step in STEPS:
            setattr(owner, name, _held(getattr(owner, name), step, pipe))
    sys.exit(cli.main(arguments))


def _noted(merge):
    def noted(*arguments):
        merging.add(threading.current_thread())
        try:
            merge(*arguments)
        finally:
            merging.clear()

    return noted


def _held(function, step, pipe):
    @wraps(function)
    def held(*arguments, **options):
        main = threading.main_thread()
        in_merge = main in merging if threading.current_thread() is main else merging
        with one_step:
            pipe.send(f"compacting: {step}" if in_merge else step)
            pipe.recv()
        return function(*arguments, **options)

    return held
