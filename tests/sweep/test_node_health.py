"""How the scheduler answers each kind of failure. test_cluster_faults.py meets some on a real Ray."""

import logging
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.internals import ClusterError, Fault, Node, Task, job
from support.simulated_ray import GB, SimulatedRay
from support.sweep_tools import PAYLOAD, cell

JOBS = [job(cell(number), range(8), PAYLOAD) for number in range(40)]
SINGLY = [Task([each]) for each in JOBS]
FAILURES = [Fault.CRASH, Fault.MEMORY, "raise"]


def errors(finished):
    return {failure.cell: failure.error for each in finished for failure in each.report.failures}


def only_on(sick, failure):
    return lambda node, job: failure if job and node in sick else None


@pytest.mark.parametrize("failure", [*FAILURES, "hang"])
def test_a_sick_node_is_named_and_barred_whatever_its_failure(failure, caplog):
    ray = SimulatedRay(["sick", "well"], only_on(["sick"], failure))
    assert not errors(ray.run(SINGLY))
    assert "Not using sick" in caplog.text and "Not using well" not in caplog.text
    assert sum(node == "sick" for node, _, _ in ray.played) < 12


@given(
    st.lists(st.sampled_from([None, *FAILURES]), min_size=1, max_size=3),
    st.dictionaries(st.sampled_from([each.cell.id for each in JOBS]), st.sampled_from(FAILURES), max_size=3),
    st.integers(1, 40),
)
def test_only_the_cells_that_fail_everywhere_fail_and_each_job_is_answered_once(sicknesses, guilty, batches):
    nodes = {f"node{number}": failure for number, failure in enumerate([*sicknesses, None])}
    ray = SimulatedRay(nodes, lambda node, job: job and (guilty.get(job.cell.id) or nodes[node]))
    finished = ray.run(Task(JOBS).split(batches))
    assert errors(finished).keys() == guilty.keys()
    assert all("(on node" in error for error in errors(finished).values())
    answered = Counter(job.cell.id for each in finished for job in each.work.jobs[: each.report.handled])
    assert answered == Counter(each.cell.id for each in JOBS)


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("nodes", ["a", "abc"])
def test_a_guilty_cell_gets_no_node_barred_and_is_found_in_few_tries(failure, nodes, caplog):
    ray = SimulatedRay(nodes, lambda node, job: failure if job is JOBS[17] else None)
    assert list(errors(ray.run([Task(JOBS)]))) == [JOBS[17].cell.id]
    assert "Not using" not in caplog.text and len(ray.played) < 25


def test_an_irreproducible_cell_gets_no_second_chance():
    ray = SimulatedRay("ab", only_on("a", "irreproducible"))
    assert len(errors(ray.run(SINGLY[:1]))) == len(ray.played) == 1


def test_a_node_that_cannot_start_a_worker_is_left_out_and_alone_it_ends_the_sweep(caplog):
    def fate(node, job):
        return Fault.SET_UP if node == "full" and ray.now > 3 else None

    ray = SimulatedRay(["full", "well"], fate)
    assert not errors(ray.run(SINGLY)) and "Not using full" in caplog.text and "No space" in caplog.text
    ray = SimulatedRay(["full"], fate)
    with pytest.raises(ClusterError, match=r"Cannot use full.*No space left"):
        ray.run(SINGLY)


@pytest.mark.parametrize(("losses", "fails"), [(8, False), (1000, True)])
def test_lost_nodes_do_not_use_up_a_cells_tries_unless_it_always_loses_them(losses, fails):
    def replace_the_node(node, job):
        if job and int(node) < losses:
            ray.events.append((0, lambda: setattr(ray, "alive", {str(int(node) + 1): Node("spot", 1, GB)})))

    ray = SimulatedRay("0", replace_the_node)
    assert bool(errors(ray.run(SINGLY[:1]))) == fails


def test_a_hung_worker_and_an_empty_cluster_are_not_waited_for_in_silence(caplog):
    caplog.set_level(logging.INFO, "lagbandit")
    ray = SimulatedRay("", only_on("a", "hang"))
    ray.events = [(100, lambda: ray.alive.update(a=Node("a", 1, GB)))]
    ray.events += [(300, lambda: ray.alive.update(b=Node("b", 1, GB)))]
    assert not errors(ray.run(SINGLY[:1])) and ray.requests == [1]
    assert "waiting for a node to join" in caplog.text and f"for {JOBS[0].cell.id} on a," in caplog.text


@pytest.mark.parametrize("second", ["hang", *FAILURES])
def test_a_backup_that_fails_or_hangs_too_is_followed_by_another(second):
    ray = SimulatedRay("abc", lambda node, job: job and {"a": "hang", "b": second}.get(node))
    assert not errors(ray.run([Task(JOBS)])) and [node for node, _, _ in ray.played] == ["a", "b", "c"]


def test_a_slow_task_outlasts_its_failing_backups_which_are_few():
    ray = SimulatedRay("ab", lambda node, job: job and {"a": "hang", "b": "raise"}[node])

    def finish_the_slow_task():
        (task,) = ray.tasks.values()
        task.end, task.outcome.report.failures = ray.now, []

    ray.events = [(5000, finish_the_slow_task)]
    assert not errors(ray.run(SINGLY[:1])) and len(ray.played) == 4


def test_memory_is_declared_and_cut_when_the_largest_node_leaves():
    ray = SimulatedRay(["small"])
    ray.alive["large"] = Node("large", 1, 64 * GB)
    hungry = Task([job(cell(0, horizon=10**8), range(64), PAYLOAD)])
    ray.events = [(2, lambda: ray.alive.pop("large"))]
    assert not errors(ray.run([hungry] * 4))
    first, last = ray.played[0][2].memory, ray.played[-1][2].memory
    assert GB < hungry.bytes < first < 2 * hungry.bytes and last == GB
