"""`lagbandit template`. tests/sweep/test_slurm.py submits its script to a real SLURM."""

import shlex
import subprocess
from importlib.metadata import version

import yaml


def test_the_slurm_script_is_whole_and_runs_only_as_a_job(command, write):
    script = write("job.sbatch", command("template slurm").out)
    by_hand = subprocess.run(["bash", script, "run"], env={}, capture_output=True, text=True)
    assert script.read_text().startswith("#!") and "Submit this script with sbatch" in by_hand.stderr


def test_the_rayjob_names_our_ray_asks_for_a_token_and_runs_a_valid_command(command):
    _, job = yaml.safe_load_all(command("template rayjob").out)
    cluster = job["spec"]["rayClusterSpec"]
    assert cluster["rayVersion"] == version("ray") and cluster["authOptions"] == {"mode": "token"}
    program, *words = shlex.split(job["spec"]["entrypoint"])
    assert program == "lagbandit" and command("", *words, "--cfg", "job").status == 0


def test_cluster_slurm_is_refused_outside_a_batch_script(command):
    refused = command("run learner=exp3 cluster=slurm")
    assert refused.status == 2 and "template slurm" in refused.err
