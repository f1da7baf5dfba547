"""Running, resuming and stopping a sweep, inline and on a local Ray."""

import os
import signal
import socket
from functools import partial

import pytest

from lagbandit import InputError
from support.internals import Folder, Runner, StoreError, read, worker
from support.sweep_tools import (
    INLINE,
    PAYLOAD,
    admit,
    assert_identical,
    cell,
    complete,
    driver,
    parents,
    plain_scan,
    sweep_of,
    until,
    want,
)


def test_topping_up_equals_all_at_once_and_a_finished_sweep_starts_nothing(tmp_path):
    cells = [cell(number) for number in range(4)]
    for seeds in 5, 32, 64:
        assert complete(tmp_path / "steps", want(cells, seeds)) == (4, 0, 0)
    assert complete(tmp_path / "once", want(cells, 64) + want(cells, 8)) == (4, 0, 0)
    assert_identical(plain_scan(tmp_path / "steps"), plain_scan(tmp_path / "once"))
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr("subprocess.Popen")
        assert complete(tmp_path / "once", want(cells, 64), {"kind": "local"}) == (0, 4, 0)


def test_shares_of_a_cells_seeds_add_up_to_the_whole(tmp_path):
    for seeds, outcome in (range(8, 16), (1, 0, 0)), (range(10, 12), (0, 1, 0)), (range(8), (1, 0, 0)):
        assert complete(tmp_path / "shares", [(cell(0), seeds)]) == outcome
        assert plain_scan(tmp_path / "shares")["seed"].max() == 15
    complete(tmp_path / "whole", [(cell(0), 16)])
    assert_identical(plain_scan(tmp_path / "shares"), plain_scan(tmp_path / "whole"))


def test_a_cell_that_raises_is_recorded_and_tried_again(tmp_path):
    wanted = want([cell(0), cell(1, tmp_path, "raise"), cell(2)])
    out = tmp_path / "out"
    for outcome in (2, 0, 1), (0, 2, 1):
        assert complete(out, wanted) == outcome
        assert len(Folder(out).names("failures")) == 1
        errors = read(out, sweep_of(wanted)).cells["error"].to_list()
        assert errors == [None, "ZeroDivisionError: a cue to fail", None]
    (tmp_path / "calm").touch()
    assert complete(out, wanted) == (1, 2, 0)
    assert read(out, sweep_of(wanted)).cells["error"].is_null().all() and not Folder(out).names("failures")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_inline_sweep_stopped_after_three_of_six_cells_runs_only_the_rest(tmp_path, number, request):
    handler = signal.SIG_DFL
    request.addfinalizer(partial(signal.signal, number, signal.signal(number, handler)))  # nohup ignores one
    wanted = want([cell(n, tmp_path, f"signal {number:d}" if n == 3 else "") for n in range(6)])
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("lagbandit.sweep.tasks.BATCHES", 1)
        complete(tmp_path / "out", wanted)
    assert signal.getsignal(number) == handler
    (tmp_path / "calm").touch()
    assert complete(tmp_path / "out", wanted) == (3, 3, 0)
    complete(tmp_path / "undisturbed", wanted)
    assert_identical(plain_scan(tmp_path / "out"), plain_scan(tmp_path / "undisturbed"))


def test_a_task_that_overruns_its_estimate_stores_what_it_has(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "OVERDUE", 0)
    assert complete(tmp_path, want([cell(number) for number in range(8)])) == (8, 0, 0)
    assert len(Folder(tmp_path).names("traces")) == 8


def test_two_commands_at_once_count_no_seed_twice(tmp_path):
    cells = [cell(number, tmp_path, "queue") for number in range(6)]
    out = tmp_path / "out"
    with (
        driver(tmp_path, out, want(cells[:4], 8), INLINE) as first,
        driver(tmp_path, out, want(cells[1:], 12), INLINE) as second,
    ):
        until(lambda: len(list(tmp_path.glob("worker-*"))) == 2, "both to have planned their work")
        (tmp_path / "calm").touch()
        assert first.wait(120) == 0 and "simulated=4" in first.output()
        assert second.wait(120) == 0 and "simulated=5" in second.output()
    complete(tmp_path / "alone", want(cells[:1], 8) + want(cells[1:], 12))
    assert_identical(plain_scan(out), plain_scan(tmp_path / "alone"))


def test_shards_deleted_during_a_run_are_not_counted_as_done(tmp_path, monkeypatch):
    write = Folder.write
    monkeypatch.setattr(Folder, "write", lambda *args: args[1].startswith("traces/") or write(*args))
    with pytest.raises(StoreError, match="no longer there"):
        complete(tmp_path, want([cell(0)]))


def test_a_forecast_counts_what_is_left_and_writes_nothing(tmp_path):
    wanted = want([cell(number, horizon=2000) for number in range(4)], 256)

    def forecast():
        return Runner(str(tmp_path / "out"), {"kind": "local", "cpus": 2}, PAYLOAD).forecast(wanted)

    before = forecast()
    assert (before.cells, before.done, before.cpus) == (4, 0, 2) and not os.listdir(tmp_path)
    complete(tmp_path / "out", wanted[:2])
    after = forecast()
    assert after.done == 2 and after.seconds == pytest.approx(before.seconds / 2) and after.memory > 0
    written = sum(file.stat().st_size for file in (tmp_path / "out" / "traces").iterdir())
    assert written / 2 < after.disk < written * 2


@pytest.mark.parametrize(
    ("cluster", "message"),
    [
        ({"kind": "locl"}, "Did you mean 'local'"),
        ({"kind": "local", "cpu": 2}, "Did you mean 'cpus'"),
        *(({"kind": "local", "cpus": cpus}, "whole number") for cpus in (0, 1.5, True, "two", 1e9)),
        *(({"kind": "attach", "address": bad}, "host:port") for bad in (None, "head", "ray://head:10001")),
    ],
)
def test_a_bad_cluster_setting_is_refused_at_once(tmp_path, cluster, message):
    with pytest.raises(InputError, match=message):
        Runner(str(tmp_path), cluster, PAYLOAD)


def test_an_address_where_nothing_answers_is_a_plain_error(tmp_path):
    with socket.socket() as deaf, pytest.raises(StoreError, match=r"No Ray cluster answers at 127\.0\.0\.1:"):
        deaf.bind(("127.0.0.1", 0))
        complete(
            tmp_path, want([cell(0)]), {"kind": "attach", "address": f"127.0.0.1:{deaf.getsockname()[1]}"}
        )


def test_one_ray_serves_many_calls_and_survives_a_cell_that_kills_its_worker(tmp_path, monkeypatch):
    cells = [cell(number, tmp_path, "crash" if number == 1 else "") for number in range(8)]
    with Runner(str(tmp_path / "out"), {"kind": "local", "cpus": 2}, PAYLOAD) as runner:
        with monkeypatch.context() as patch:
            assert runner.complete(want(cells[2:], 16)) == (6, 0, 0)
            patch.delattr("lagbandit.store.disk.Disk.write")  # from here on, only workers can write
            assert runner.complete(want(cells[2:], 32)) == (6, 0, 0)
        assert runner.complete(want(cells, 64)) == (7, 0, 1)
    errors = read(tmp_path / "out", sweep_of(want(cells, 64))).cells["error"]
    assert errors.is_not_null().arg_true().to_list() == [1] and "worker crashed" in errors[1]
    complete(tmp_path / "inline", want(cells[:1] + cells[2:], 64))
    assert_identical(plain_scan(tmp_path / "out"), plain_scan(tmp_path / "inline"))
    assert not Folder(tmp_path / "out").names("tmp")


@pytest.mark.parametrize(
    ("number", "cpus"),
    [
        pytest.param(signal.SIGINT, 2, marks=pytest.mark.slow),
        pytest.param(signal.SIGTERM, 1, marks=pytest.mark.exhaustive),
        pytest.param(signal.SIGKILL, 1, marks=pytest.mark.slow),
    ],
)
def test_a_stopped_local_ray_keeps_what_is_finished_and_leaves_no_process(tmp_path, number, cpus):
    wanted = want([cell(n, tmp_path, "queue") for n in range(12)])
    out = tmp_path / "out"
    with driver(tmp_path, out, wanted, {"kind": "local", "cpus": cpus}) as running:
        admit(tmp_path, 6, running)
        until(lambda: Folder(out).names("traces"), "a shard")
        assert 0 < read(out, sweep_of(wanted)).cells["seeds"].sum() < 12 * 8  # readable during the run
        family = running.family()
        os.killpg(running.pid, number)  # as a terminal sends Ctrl-C, to the group that the driver leads
        running.wait(60)
        assert len(family) > 3 and running.output() == ("" if number == signal.SIGKILL else "interrupted\n")
        until(lambda: not family & parents().keys(), "Ray to end", 60 if number == signal.SIGKILL else 5)
    (tmp_path / "calm").touch()
    assert 0 < complete(out, wanted).reused < 12
    complete(tmp_path / "undisturbed", wanted)
    assert_identical(plain_scan(out), plain_scan(tmp_path / "undisturbed"))


def test_a_plug_in_that_raises_keyboard_interrupt_stops_an_inline_sweep(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        complete(tmp_path / "out", want([cell(0, tmp_path, "interrupt")]))
