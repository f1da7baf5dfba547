"""How the missing seeds are cut into tasks, and how the pool answers what becomes of them."""

import pickle
from collections import Counter, deque
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.internals import (
    Cancel,
    Done,
    Node,
    NodeList,
    Nodes,
    RayPool,
    Report,
    Signals,
    Task,
    WorkerCrash,
    job,
    schedule,
    tasks,
)
from support.sweep_tools import PAYLOAD, cell

GB = 1 << 30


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


class FakeDriver:
    """Answers each task, oldest first, with what `fate` says of it."""

    def __init__(self, nodes, fate):
        self.news, self.fate = deque([NodeList(nodes)]), fate
        self.flying, self.submitted, self.most = {}, [], 0

    def send(self, message):
        if isinstance(message, Cancel):
            self.news.append(Done(self.flying.pop(message.key).key, None))
        else:
            self.flying[message.key] = message
            self.submitted.append(message)
            self.most = max(self.most, len(self.flying))

    def receive(self, timeout):
        if self.news:
            return self.news.popleft()
        message = self.flying.pop(min(self.flying))
        task = pickle.loads(message.call).args[0]
        return Done(message.key, self.fate(task) or pickle.dumps(Report(len(task.jobs))))


def test_work_in_flight_is_bounded():
    driver = FakeDriver({"a": Node("a", 3, 8 * GB)}, lambda task: None)
    queue = deque(Task([each]) for each in jobs_of(*[(100, 8)] * 20))
    reports = [report for _, report in RayPool(driver, None, "", Signals()).run(queue)]
    assert reports == [Report(1)] * 20 and driver.most == 6


def test_a_node_short_of_memory_is_passed_over_only_while_another_can_take_the_task():
    roster, nodes = Nodes(), {name: Node(name, 1, GB) for name in ("sick", "well")}
    roster.update(nodes)
    roster.rest("sick")
    assert roster.paused and (placement := roster.place(0)).selector == "!in(sick)"
    roster.update({"sick": nodes["sick"]})
    assert roster.is_stranded(placement) and roster.place(0).selector == ""


def test_crashes_are_narrowed_down_to_the_guilty_cell():
    jobs = jobs_of(*[(100, 8)] * 50)
    crash = WorkerCrash("Its worker crashed", "")
    driver = FakeDriver({"a": Node("a", 2, GB)}, lambda task: jobs[17] in task.jobs and crash)
    reports = [report for _, report in RayPool(driver, None, "", Signals()).run(deque([Task(jobs)]))]
    failed = [failure[:2] for report in reports for failure in report.failures]
    assert failed == [
        (jobs[17].cell.id, "Its worker crashed in the last of 4 tries, none of which finished.")
    ]
    assert sum(report.handled for report in reports) == 50 and len(driver.submitted) < 20


def test_memory_is_declared_and_cut_when_the_largest_node_leaves():
    small = {"small": Node("small", 1, GB)}
    driver = FakeDriver(small | {"large": Node("large", 1, 64 * GB)}, lambda task: None)
    pool = RayPool(driver, None, "", Signals())
    driver.news.append(NodeList(small))
    (hungry,) = jobs_of((10**8, 64))
    assert len(list(pool.run(deque([Task([hungry])])))) == 1
    first, second = (message.memory for message in driver.submitted)
    assert GB < hungry.bytes < first < 2 * hungry.bytes and second == GB
