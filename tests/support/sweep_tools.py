"""Cells, drivers and servers for the sweep tests. Run as a script, it is a driver or an S3 client."""

import hashlib
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal
from pyarrow import fs

from lagbandit.cell import Cell, Part, Problem, WorkerPayload
from lagbandit.errors import StoreError
from lagbandit.store.folder import Folder
from lagbandit.store.schema import PLAN, About, Sweep

ROOT = Path(__file__).parents[2]
INLINE = {"kind": "inline"}
EXP3 = Part("exp3", "lagbandit.learners.exp3.Exp3")
DELAYS = Part("fixed", "lagbandit.worlds.delay_generators.fixed", '{"d": 3}')
PAYLOAD = WorkerPayload(modules={"shipped.py": Path(__file__).with_name("staged.py").read_text()})


def cell(number, stage=None, act="", horizon=200):
    """Each number is its own draw of losses. With a stage they come from the plug-in, which does `act`."""
    losses = Part("bernoulli", "lagbandit.worlds.loss_generators.bernoulli")
    if stage:
        losses = Part("staged", "shipped.losses", json.dumps({"act": act, "stage": str(stage)}))
    name = hashlib.sha256(repr((number, losses, horizon)).encode()).hexdigest()[:16]
    return Cell(name, EXP3, Problem(losses, DELAYS, 3, horizon, instance=number), checkpoints=8)


def want(cells, seeds=8):
    return [(each, seeds) for each in cells]


def sweep_of(wanted, **about):
    rows = [{"cell": each.id, "seeds_wanted": seeds, "grids": [], "claims": []} for each, seeds in wanted]
    return Sweep(About(**about), pl.DataFrame(rows, schema=PLAN))


def complete(out, wanted, cluster=INLINE, payload=PAYLOAD):
    from lagbandit.sweep.runner import Runner

    with Runner(str(out), cluster, payload) as runner:
        return runner.complete(wanted)


def plain_scan(out):
    """The traces as a user's own script reads them, knowing nothing of lagbandit."""
    options = {}
    if str(out).startswith("s3://"):
        names = "AWS_ENDPOINT_URL", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"
        settings = {name.lower(): os.environ[name] for name in names} | {"aws_allow_http": "true"}
        options = {"storage_options": settings, "credential_provider": None}
    return pl.scan_parquet(f"{out}/traces/**/*.parquet", **options).collect().sort("cell", "seed", "t")


def assert_identical(ours, theirs):
    def bits(traces):
        traces = traces.lazy().sort("cell", "seed", "t").collect()
        return traces.with_columns(pl.col(pl.Float64).reinterpret(dtype=pl.UInt64))

    assert len(bits(ours)) > 0
    assert_frame_equal(bits(ours), bits(theirs))


def until(condition, what, seconds=180, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(pause)
    return result


def admit(stage, tickets, driver=None):
    """Let that many queued draws through, and wait until they have gone."""
    for _ in range(tickets):
        (stage / f"ticket-{uuid.uuid4().hex}").touch()

    def taken():
        assert driver is None or driver.poll() is None, driver.output()
        return not any(stage.glob("ticket-*"))

    until(taken, "the sweep to go on")


def parents():
    """The parent of each living process."""
    table = subprocess.run(["ps", "-eo", "pid=,ppid=,stat="], capture_output=True, text=True, check=True)
    rows = map(str.split, table.stdout.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


class Process(subprocess.Popen):
    """A process of our own, with its output in a file."""

    def __init__(self, command, folder, env=None):
        self.log = Path(folder, f"{uuid.uuid4().hex}.log")
        with self.log.open("wb") as log:
            super().__init__(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=folder,
                env=os.environ | (env or {}),
                start_new_session=True,
            )

    def output(self):
        return self.log.read_text(errors="replace")

    def family(self):
        """Its id and those of its descendants."""
        parent_of = parents()
        found = [self.pid] if self.poll() is None else []
        for pid in found:
            found += [child for child, parent in parent_of.items() if parent == pid]
        return set(found)

    def destroy(self):
        for pid in self.family():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.wait()

    def __exit__(self, *details):
        self.destroy()


def driver(folder, out, wanted, cluster, prefix=(), env=None):
    """A `Runner` in its own process, with a task for each cell. It prints its outcome."""
    order = Path(folder, f"{uuid.uuid4().hex}.order")
    order.write_bytes(pickle.dumps((str(out), wanted, cluster)))
    return Process([*prefix, sys.executable, __file__, "drive", order], folder, env)


def s3_variables(endpoint):
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test-secret",
        "AWS_SESSION_TOKEN": "",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class Moto:
    """An S3 server on loopback, with the bucket `results`. It keeps its objects over a restart."""

    def __init__(self):
        self.port = 0
        self.start()
        self.variables = s3_variables(f"http://127.0.0.1:{self.port}")
        make_bucket(self.variables)

    def start(self):
        from moto.server import ThreadedMotoServer

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.server = ThreadedMotoServer("127.0.0.1", self.port, verbose=False)
        self.server.start()
        self.port = self.server.get_host_and_port()[1]

    def stop(self):
        self.server.stop()


@contextmanager
def moto(monkeypatch):
    """A `Moto`, and a fresh results folder in it."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = Moto()
    for name, value in server.variables.items():
        monkeypatch.setenv(name, value)
    try:
        yield server, f"s3://results/{uuid.uuid4().hex}"
    finally:
        server.stop()


def make_bucket(variables):
    fs.S3FileSystem(
        region=variables["AWS_REGION"],
        endpoint_override=variables["AWS_ENDPOINT_URL"],
        access_key=variables["AWS_ACCESS_KEY_ID"],
        secret_key=variables["AWS_SECRET_ACCESS_KEY"],
        allow_bucket_creation=True,
    ).create_dir("results")


def drive(order):
    from lagbandit.sweep import runner, tasks

    def keep(self, report, keep=runner.Runner._keep):
        if report.shard and not report.data:
            Path("workers-stored-a-shard").touch()
        keep(self, report)

    runner.Runner._keep = keep
    logging.basicConfig(format="%(message)s")
    tasks.LONGEST = 1e-9
    out, wanted, cluster = pickle.loads(Path(order).read_bytes())
    try:
        Folder(out).holds_results()
        Path("reached-the-store").touch()
        print(complete(out, wanted, cluster))
    except KeyboardInterrupt:
        sys.exit("interrupted")
    except StoreError as error:
        sys.exit(f"error: {error}")


def prepare_s3():
    def ready():
        with suppress(OSError, StoreError):
            make_bucket(os.environ)
            Folder("s3://results/probe").write("probe", b"ready")
            return True

    until(ready, "the S3 server")


if __name__ == "__main__":
    commands = {
        "drive": drive,
        "prepare_s3": prepare_s3,
        "fetch": lambda out, file: plain_scan(out).write_parquet(file),
    }
    commands[sys.argv[1]](*sys.argv[2:])
