"""What `status`, a resume and a stop cost after a sweep that wrote 20,000 shards, against one that wrote 20.

python scripts/benchmarks/shards.py [--shards 20000]

Both sweeps are real runs of the same tiny cells, with only the size of a task changed. They run inline on a
disk. For S3, the finished folders are uploaded to moto on loopback, which counts the requests. Every command
that is measured is the real one, in a process of its own.
"""

import argparse
import logging
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from moto.server import ThreadedMotoServer
from pyarrow import fs

from lagbandit import cli
from lagbandit.store import shards
from lagbandit.store.folder import Folder
from lagbandit.sweep import tasks

FEW = 20
CELLS = "run learner=exp3 losses=bernoulli arms=2 horizon=64 checkpoints=4"
LAGBANDIT = [sys.executable, "-m", "lagbandit"]


def figures(work: Path, many: int) -> Iterator[tuple[str, str]]:
    cells = [*CELLS.split(), f"instances={many}"]
    run = [*cells, "seeds=2", "cluster=inline"]
    outs, unmerged = [work / "many", work / "few"], work / "unmerged"
    for out, count, copy in zip(outs, (many, FEW), (unmerged, work / "unused"), strict=True):
        written = _sweep(run, out, many // count, copy)
        yield f"A sweep that wrote {written:,} shards", f"left {len(_shards(out))}"

    commands = {
        "status": lambda out: ["status", str(out)],
        "--dry-run": lambda out: [*run, f"out={out}", "--dry-run"],
        "resume": lambda out: [*run, f"out={out}"],
    }
    for name, command in commands.items():
        yield f"{name}, seconds on a disk", _ratio(*(_seconds(command(out)) for out in outs))
    with _s3() as requests:
        urls = [_upload(out) for out in outs]
        for name, command in commands.items():
            yield f"{name}, S3 requests", _ratio(*(requests(command(url)) for url in urls))

    before = _shards(outs[0])
    more = [*cells, "seeds=64", "cluster=local", "cluster.cpus=1", f"out={outs[0]}"]
    yield "SIGTERM, while Ray adds seeds", _stop(more, lambda: _shards(outs[0]) != before)
    before = _shards(unmerged)
    resume = [*run, f"out={unmerged}"]
    yield (
        f"SIGTERM, while {len(before):,} shards are first merged",
        _stop(resume, lambda: _shards(unmerged) != before),
    )


def _sweep(run: list[str], out: Path, cells_in_task: int, copy: Path) -> int:
    """Returns the number of shards that the sweep wrote. Each is also kept in `copy`, as it was written."""
    save = shards.save

    def save_twice(folder: Folder, shard: shards.Shard, data: bytes) -> None:
        save(folder, shard, data)
        if shard.spans["generation"][0] == 0:
            save(Folder(str(copy)), shard, data)

    def batch(jobs: list[tasks.Job], *_: object) -> list[tasks.Task]:
        return [tasks.Task(jobs[at : at + cells_in_task]) for at in range(0, len(jobs), cells_in_task)]

    with (
        patch.object(shards, "save", save_twice),
        patch.object(tasks, "_batch", batch),
        redirect_stdout(sys.stderr),
    ):
        if cli.main([*run, f"out={out}"]):
            raise RuntimeError("The sweep failed.")
    shutil.copy(out / "format.json", copy)
    return len(_shards(copy))


def _shards(out: Path) -> set[str]:
    return set(os.listdir(out / "traces"))


def _ratio(many: float, few: float) -> str:
    return f"{round(many, 1)} against {round(few, 1)}: {many / few:.2f} times"


def _seconds(arguments: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run([*LAGBANDIT, *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


def _stop(arguments: list[str], at_work: Callable[[], bool]) -> str:
    """Returns how long the command takes to end, after a SIGTERM that finds it at work."""
    with subprocess.Popen([*LAGBANDIT, *arguments], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not at_work():
            time.sleep(0.2)
        process.send_signal(signal.SIGTERM)
        began = time.perf_counter()
        status = process.wait()
    return f"{time.perf_counter() - began:.1f} s, exit status {status}"


@contextmanager
def _s3() -> Iterator[Callable[[list[str]], int]]:
    """Starts moto. The context gives a function that runs a command, and counts its requests."""
    server, log = ThreadedMotoServer("127.0.0.1", 0, verbose=False), logging.getLogger("werkzeug")
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    variables = {
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    variables |= {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": ""}
    seen: list[logging.LogRecord] = []
    log.addFilter(seen.append)  # it logs a line for each request

    def requests(arguments: list[str]) -> int:
        seen.clear()
        _seconds(arguments)
        return len(seen)

    try:
        with patch.dict(os.environ, variables):
            keys = {"access_key": "key", "secret_key": "secret", "region": "us-east-1"}
            fs.S3FileSystem(**keys, endpoint_override=endpoint, allow_bucket_creation=True).create_dir(
                "results"
            )
            yield requests
    finally:
        server.stop()


def _upload(out: Path) -> str:
    folder = Folder(f"s3://results/{out.name}")
    for path in filter(Path.is_file, out.rglob("*")):
        folder.write(str(path.relative_to(out)), path.read_bytes())
    return folder.url


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--shards", type=int, default=20_000, help="that the first sweep writes")
    with TemporaryDirectory() as work:
        for label, value in figures(Path(work), parser.parse_args().shards):
            print(f"{label}: {value}", flush=True)
