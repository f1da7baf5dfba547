"""A real SLURM with two nodes, in namespaces with no route out. Its processes end with their namespace."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from pwd import getpwnam

from support.sweep_tools import ROOT, Process, parents, until

# The environment whose lagbandit the jobs run. CI gives one that was installed from the wheel.
ENVIRONMENT = Path(os.environ.get("LAGBANDIT_TEST_ENVIRONMENT", sys.prefix))


class Slurm(ExitStack):
    def __enter__(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="lb", dir="/tmp")))
        self.folder.chmod(0o755)
        self.state = self.open_folder("state", 0o755)
        self.variables = {
            "PATH": f"{ENVIRONMENT}/bin:/usr/sbin:/usr/bin:/sbin:/bin",
            "SLURM_CONF": f"{self.state}/slurm.conf",
            "RAY_TMPDIR": "/mnt",
            "HOME": str(self.open_folder("home")),
            "NUMBA_CACHE_DIR": str(self.open_folder("compiled")),
            "RAY_worker_niceness": "0",
            "RAY_health_check_period_ms": "1000",  # Ray takes long to declare a node dead
        }
        unshare = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"]
        script = [Path(__file__).with_name("slurm_up.sh"), self.state, sys.base_prefix, ENVIRONMENT, ROOT]
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            up = self.enter_context(Process([*unshare, *script], self.folder, self.variables))
            until(lambda: "SLURM is up" in up.output() or up.poll() is not None, "SLURM")
            assert up.poll() is None, up.output()
            on_failure.pop_all()
        (self._first_process,) = [pid for pid, parent in parents().items() if parent == up.pid]
        self.script = self.folder / "job.sbatch"
        self.script.write_text(self.run("lagbandit", "template", "slurm"))
        return self

    def open_folder(self, name, mode=0o777):
        (folder := self.folder / name).mkdir()
        folder.chmod(mode)
        return folder

    def run(self, *command, user="root", cwd="/"):
        """Runs a command on the login node, and returns its output."""
        enter = ["nsenter", f"--target={self._first_process}", "--net", "--mount", "--uts", "--pid"]
        become = ["setpriv", f"--reuid={user}", f"--regid={getpwnam(user).pw_gid}", "--init-groups"]
        become += ["env", f"--chdir={cwd}"]
        words = [*enter, *become, *map(str, command)]
        done = subprocess.run(words, env=self.variables, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def submit(self, folder, *words, options=("--nodes=2",), user="root"):
        subprocess.run(["chmod", "-R", "a+rwX", self.variables["NUMBA_CACHE_DIR"], self.variables["HOME"]])
        sbatch = ["sbatch", "--parsable", "--output=job.log", *options, self.script, *words]
        return Job(self, self.run(*sbatch, user=user, cwd=folder).strip(), folder)

    def ray_folders(self):
        return sorted(self.state.glob("mnt-*/*"))

    def lose(self, node):
        """Kills every process on the node, and tells SLURM what it would find out in five minutes."""
        self.run("sh", "-c", f"kill -KILL $(ip netns pids {node}) || true")
        self.run("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=lost")
        for folder in self.state.glob(f"mnt-{node}/*"):
            shutil.rmtree(folder)


class Job:
    def __init__(self, slurm, number, folder):
        self.slurm, self.number, self.folder = slurm, number, folder

    def fields(self, name):
        """A field of `scontrol show job`, for each task of an array."""
        return re.findall(rf"\s{name}=(\S*)", self.slurm.run("scontrol", "show", "job", self.number))

    def log(self):
        return (self.folder / "job.log").read_text() if (self.folder / "job.log").exists() else ""

    def has_ended(self):
        return set(self.fields("JobState")).isdisjoint({"PENDING", "RUNNING", "COMPLETING", "RESIZING"})

    def until(self, condition, what):
        """Waits for something that must happen before the job ends."""
        until(lambda: condition() or self.has_ended(), what, seconds=400, pause=0.5)
        assert condition(), self.log()

    def statuses(self):
        """Waits for the job, and returns the exit status of each task."""
        self.until(self.has_ended, "the job to end")
        return self.fields("ExitCode")
