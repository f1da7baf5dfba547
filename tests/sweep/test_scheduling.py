"""How the missing seeds are cut into tasks."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.internals import Backlog, Cores, Runner, StoreError, Submit, job, ray_pool, schedule, tasks
from support.sweep_tools import PAYLOAD, cell, want


def jobs_of(*sizes):
    return [job(cell(n, horizon=horizon), range(seeds), PAYLOAD) for n, (horizon, seeds) in enumerate(sizes)]


def seeds_of(jobs):
    return Counter((each.cell.id, seed) for each in jobs for seed in each.seeds)


sizes = st.lists(st.tuples(st.sampled_from([10, 10**4, 10**6, 10**8]), st.integers(1, 300)), max_size=12)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(sizes, st.integers(1, 1000))
def test_every_seed_is_in_one_task_and_the_longest_go_first(sizes, cpus):
    planned = schedule(jobs := jobs_of(*sizes), cpus, PAYLOAD)
    assert seeds_of(each for task in planned for each in task.jobs) == seeds_of(jobs)
    seconds = [task.seconds for task in planned[1:]]
    assert seconds == sorted(seconds, reverse=True)


@pytest.fixture(scope="module")
def tiny():
    (one,) = jobs_of((1000, 64))
    return [one._replace(cell=replace(one.cell, id=str(number))) for number in range(50_000)]


@pytest.mark.parametrize("cpus", [2, 5000])
def test_one_huge_cell_and_many_tiny_ones_share_a_sweep(tiny, cpus):
    planned = schedule([*tiny, *jobs_of((10**8, 256))], cpus, PAYLOAD)
    huge = [number for number, task in enumerate(planned) if task.jobs[0].cell.problem.horizon == 10**8]
    assert len(planned) <= 1000 and len(huge) > 1 and max(huge) <= len(huge)
    assert all(planned[number].jobs[0].seeds.start % 32 == 0 for number in huge)
    assert max(sum(each.rows for each in task.jobs) for task in planned) <= tasks.ROWS


def test_seeds_are_not_tasks_and_a_long_sweep_starts_with_a_quick_one():
    assert len(schedule(jobs_of(*[(10**4, 100)] * 3), 2, PAYLOAD)) <= 3
    assert schedule(jobs_of(*[(10**7, 64)] * 100, (100, 64)), 2, PAYLOAD)[0].seconds < 0.1


def test_a_batch_keeps_the_cells_of_a_problem_together():
    jobs = jobs_of(*[(100, 8)] * 10)
    jobs += [each._replace(cell=replace(each.cell, id=each.cell.id + "'")) for each in jobs]
    for task in schedule(jobs, 1, PAYLOAD):
        instances = [each.cell.problem.instance for each in task.jobs]
        assert instances == sorted(instances) and len(set(instances)) <= len(instances) // 2 + 1


class GrowingCluster:
    """Stands in for the child process. Its cluster has no cores until it is asked, and then 2,000."""

    def __init__(self):
        self.news, self.sent = [Cores(0)], []

    def send(self, message):
        self.sent.append(message)
        if isinstance(message, Backlog):
            self.news.append(Cores(2000))

    def poll(self, timeout):
        return True

    def recv(self):
        if not self.news:
            raise EOFError
        return self.news.pop()


def test_the_autoscaler_is_told_the_backlog_and_the_work_is_cut_for_the_cores_that_come(
    tmp_path, monkeypatch
):
    child, wanted = GrowingCluster(), want([cell(number, horizon=10**6) for number in range(30)], 32_768)
    monkeypatch.setattr(ray_pool, "_child_process", lambda: nullcontext(child))
    with pytest.raises(StoreError), Runner(str(tmp_path), {"kind": "attach"}, PAYLOAD) as runner:
        runner.complete(wanted)
    minutes = sum(job(each, range(seeds), PAYLOAD).seconds for each, seeds in wanted) / 60
    backlog = next(message for message in child.sent if isinstance(message, Backlog))
    assert minutes > 20 and backlog.cores == pytest.approx(minutes, rel=0.1)
    assert (
        sum(isinstance(message, Submit) for message in child.sent) > 10 * minutes
    )  # for one core, each is a minute long
