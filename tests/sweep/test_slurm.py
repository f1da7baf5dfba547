"""The script of `lagbandit template slurm`, on a real SLURM. The tests share it, and the last breaks it."""

import os
import re
import shutil
import stat
import time

import pytest

import lagbandit
from support import staged
from support.manual import CLUSTER_PAGE, PAGES, commands_of
from support.slurm_cluster import Job, Slurm
from support.sweep_tools import admit, assert_identical, plain_scan
from support.unreported_runs import run_line

pytestmark = pytest.mark.skipif(
    os.environ.get("LAGBANDIT_TEST_SLURM") != "1", reason="needs root, SLURM and LAGBANDIT_TEST_SLURM=1"
)

# Each cell waits for a ticket in the folder `stage`, whose path is relative, until the stage is calm.
SWEEP = "run learner=exp3 losses=staged.losses losses.stage=stage losses.act=queue arms=3 horizon=200 "
SWEEP += "delays.d=3 instances=12 seeds=8 out=out"


@pytest.fixture(scope="module")
def slurm():
    with Slurm() as slurm:
        yield slurm


def prepared(folder):
    (folder / "stage").mkdir()
    (folder / "stage").chmod(0o777)
    shutil.copy(staged.__file__, folder)
    return folder


@pytest.fixture(scope="module")
def inline_traces(tmp_path_factory):
    folder = prepared(tmp_path_factory.mktemp("inline"))
    calm(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run_line(f"{SWEEP} cluster=inline")
    return plain_scan(folder / "out")


@pytest.fixture
def folder(slurm, request):
    yield prepared(slurm.open_folder(request.node.name[:40]))
    slurm.run("scancel", "--partition=main")  # after a failure


def calm(folder):
    (folder / "stage" / "calm").touch()


def wait_for_both_nodes(job):
    job.until(lambda: len(list(job.folder.glob("stage/host-n[12]"))) == 2, "both nodes to play")


def test_a_sweep_uses_both_nodes_privately_and_gives_one_back_for_the_report(slurm, folder, inline_traces):
    job = slurm.submit(folder, *SWEEP.split())
    wait_for_both_nodes(job)
    assert [stat.S_IMODE(each.stat().st_mode) for each in slurm.ray_folders()] == [0o700, 0o700]
    calm(folder)
    assert job.statuses() == ["0:0"], job.log()
    assert job.log().index("given back") < job.log().index("Report:") and job.fields("NumNodes") == ["1"]
    assert "error" not in job.log().lower() and not slurm.ray_folders()
    assert {each.name for each in folder.iterdir()} == {"job.log", "out", "stage", "staged.py"}
    assert_identical(plain_scan(folder / "out"), inline_traces)


def test_a_bad_argument_ends_the_job_before_ray_starts(slurm, folder):
    job = slurm.submit(folder, "worst-case", "learner=exp4x")
    assert job.statuses() == ["2:0"] and "exp4x" in job.log() and "Ray" not in job.log()


def test_a_job_array_plays_each_seed_once_without_ray(slurm, folder, inline_traces):
    calm(folder)
    job = slurm.submit(folder, *SWEEP.split(), "cluster=inline", options=["--nodes=1", "--array=0-2"])
    assert job.statuses() == ["0:0"] * 3, job.log()
    assert all(f"part {number} of 3: 4 simulated" in job.log() for number in (1, 2, 3)), job.log()
    assert lagbandit.load(folder / "out").summary["status"].to_list() == ["done"] * 12
    assert_identical(plain_scan(folder / "out"), inline_traces)


def test_the_jobs_in_the_manual(slurm, folder):
    commands = commands_of(PAGES[CLUSTER_PAGE])
    (template,) = [command for command in commands if command.line.startswith("lagbandit template slurm")]
    slurm.run("bash", "-c", template.line, cwd=folder)
    for command in commands:
        if command.needs_slurm:
            (number,) = re.findall(r"job (\d+)", slurm.run("bash", "-c", command.line, cwd=folder))
            statuses = Job(slurm, number, folder).statuses()
            logs = "".join(file.read_text() for file in folder.glob(f"slurm-{number}*.out"))
            assert set(statuses) == {f"{command.status}:0"}, logs
            summary = lagbandit.load(folder / re.search(r"out=([\w/]+)", command.line)[1]).summary
            assert set(summary["status"]) == {"done"}, logs
    assert "Ray is running on 2" in "".join(file.read_text() for file in folder.glob("slurm-*.out"))


def test_a_second_users_job_outlives_its_time_limit(slurm, folder, inline_traces):
    job = slurm.submit(folder, *SWEEP.split(), user="nobody")
    wait_for_both_nodes(job)
    while not any(folder.glob("out/traces/*")):
        admit(folder / "stage", 1)
        time.sleep(0.5)
    # SLURM looks at time limits every 30 s, and warns a job that will have less than a minute by then.
    hours, minutes, seconds = map(int, job.fields("RunTime")[0].split(":"))
    limit = (3600 * hours + 60 * minutes + seconds + 50) // 60 + 1
    slurm.run("scontrol", "update", f"JobId={job.number}", f"TimeLimit={limit}")
    job.until(lambda: job.fields("Restarts") == ["1"], "the job to be requeued")
    slurm.run("scontrol", "update", f"JobId={job.number}", "TimeLimit=60")
    calm(folder)
    assert job.statuses() == ["0:0"], job.log()
    assert job.log().count("Ray is running on 2") == 2 and " 0 reused" not in job.log()
    assert (folder / "out" / "report.html").owner() == "nobody" and not slurm.ray_folders()
    assert_identical(plain_scan(folder / "out"), inline_traces)


@pytest.mark.exhaustive
def test_a_job_that_loses_its_first_node_is_requeued(inline_traces):
    with Slurm() as slurm:
        folder = prepared(slurm.open_folder("job"))
        job = slurm.submit(folder, *SWEEP.split())
        wait_for_both_nodes(job)
        slurm.lose("n1")
        job.until(lambda: job.fields("Restarts") == ["1"], "the job to be requeued")
        job.until(lambda: job.fields("JobState") == ["PENDING"], "the job to wait for nodes")
        calm(folder)
        slurm.run("scontrol", "update", f"JobId={job.number}", "NumNodes=1-1", "NumCPUs=1", "NumTasks=1")
        assert job.statuses() == ["0:0"] and not slurm.ray_folders(), job.log()
        assert_identical(plain_scan(folder / "out"), inline_traces)


def test_a_sweep_outlives_a_lost_node(slurm, folder, inline_traces):
    job = slurm.submit(folder, *SWEEP.split())
    wait_for_both_nodes(job)
    slurm.lose("n2")
    calm(folder)
    assert job.statuses() == ["0:0"] and job.fields("Restarts") == ["0"], job.log()
    assert_identical(plain_scan(folder / "out"), inline_traces)
