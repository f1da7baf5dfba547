"""`part=I/N`: the tasks of a job array, through the real command."""

import os
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lagbandit
from support.internals import Arguments, ArrayPart, job_arrays, modelled_seconds, plan, running_driver
from support.sweep_tools import assert_identical, plain_scan

SWEEP = "run learner=exp3 arms=3 horizon=100,20000 delays.d=1,5 seeds=256"


def test_the_parts_make_up_the_sweep_in_any_order_and_the_folder_knows_the_whole(command, unreported):
    dry = command(f"{SWEEP} part=3/3 out=parts --dry-run")
    assert dry.status == 0 and "0 already done" in dry.out
    assert command(f"{SWEEP} part=3/3 out=parts").status == 0
    summary = lagbandit.load("parts").summary
    assert len(summary) == 4 and 0 < summary["seeds"].sum() < summary["seeds_wanted"].sum()
    assert "part=" not in command("status parts").out

    assert command(f"{SWEEP} part=1/3 out=parts").status == 0
    assert "0 simulated" in command(f"{SWEEP} part=3/3 out=parts").err
    results = lagbandit.run(
        learner="exp3",
        arms=3,
        horizon=[100, 20000],
        seeds=256,
        params={"delays.d": [1, 5]},
        part="2/3",
        out="parts",
    )
    assert set(results.summary["status"]) == {"done"}
    unreported(f"{SWEEP} out=whole cluster=inline")
    assert_identical(plain_scan("parts"), plain_scan("whole"))


def test_a_part_starts_no_ray_for_a_plug_in_and_fails_with_its_cells(command, write):
    write(
        "mine.py",
        "import os\ndef losses(arms, horizon):\n    raise ValueError(f'in {os.getpid()}')\n    yield",
    )
    failed = command("run learner=exp3 losses=mine.losses horizon=100 seeds=2 part=1/1 out=out")
    assert failed.status == 3 and f"in {os.getpid()}" in command("status out").out


PLAIN = """
import os


class Mine:
    def __init__(self, arms):
        pass

    def act(self, t):
        if os.path.exists("this host is sick"):
            raise MemoryError
        return 0

    def learn(self, t, feedback):
        pass
"""


def test_a_sick_hosts_failure_is_kept_and_discards_nothing_of_the_other_parts(command, write):
    write("mine.py", PLAIN)
    line = "run learner=mine.Mine arms=2 horizon=50 seeds=9 out=out cluster=inline"
    sick = write("this host is sick", "")
    assert command(f"{line} part=1/3").status == 3
    sick.unlink()
    assert command(f"{line} part=2/3").status == 0
    status = command("status out")
    assert status.status == 3 and "3 of 9" in status.out and "cluster" not in status.out

    sick.touch()
    stopped = command(f"{line} part=3/3")
    assert stopped.status == 3 and os.uname().nodename in stopped.err
    sick.unlink()
    assert command(f"{line} part=1/3").status == command(f"{line} part=3/3").status == 0
    assert "9 of 9" in command("status out").out


@pytest.mark.parametrize("line", ["run part=0/4", "run part=5/4", "run part=3", "worst-case part=1/2"])
def test_a_part_that_cannot_be_played_is_refused(command, line, tmp_path):
    refused = command(f"{line} learner=exp3")
    assert refused.status == 2 and "part" in refused.err and not list(tmp_path.iterdir())


@settings(max_examples=15)
@given(
    st.sets(st.sampled_from([10, 10**3, 10**5, 10**7]), min_size=1), st.integers(1, 3000), st.integers(1, 20)
)
def test_each_seed_is_in_one_share_and_the_shares_cost_alike(horizons, seeds, parts):
    words = [f"horizon={','.join(map(str, horizons))}", f"seeds={seeds}", "delays.d=1,2", "learner=exp3"]
    request = running_driver.read(Arguments(words))
    planned, payload = plan(request, request.grids), request.payload
    shares = [job_arrays.share(planned, ArrayPart(number + 1, parts), payload) for number in range(parts)]
    shares = [[(cell, range(some) if some == seeds else some) for cell, some in share] for share in shares]
    played = Counter((cell.id, seed) for share in shares for cell, some in share for seed in some)
    assert played == Counter((each.cell.id, seed) for each in planned for seed in range(seeds))

    costs = [sum(modelled_seconds(cell, len(some), payload) for cell, some in share) for share in shares]
    indivisible = max(modelled_seconds(each.cell, 64, payload) for each in planned)
    assert max(costs) <= 1.1 * sum(costs) / parts + indivisible
