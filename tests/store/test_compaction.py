"""Merging small shards and dropping doubled seeds, beside other commands and through kills."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from random import Random

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import lagbandit
from support.internals import (
    Folder,
    Inventory,
    Span,
    compaction,
    local_copies,
    same_game,
    shard_files,
    shards,
)
from support.made_up_shards import filled, holdings, keys, made_up, view_of
from support.sweep_tools import ROOT, assert_identical, cell, complete, plain_scan, want


def merge_all(folder):
    compaction.merge(folder, list(shard_files.listing(folder).values()))


def plain(folder, part):
    return pl.concat(
        [pl.read_parquet(folder.read(name)) for name in folder.names(part)], how="diagonal_relaxed"
    )


@settings(max_examples=5)
@given(st.lists(st.tuples(holdings, st.integers(1, 2)), min_size=2, max_size=5), st.integers(0, 999))
@example([({"a": range(8)}, 2), ({"a": range(3, 5)}, 1)], 0)  # a span is cut in two
def test_compactors_with_stale_views_that_stall_or_are_killed_lose_no_row(tmp_path_factory, stored, seed):
    folder, rows = filled(tmp_path_factory.mktemp("out"), stored)
    oldest = plain_scan(folder.url).group_by("cell", "seed", "t").agg(pl.col("regret").min())
    chance, stalled, delete = Random(seed), [], shard_files.delete
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shard_files, "delete", lambda _, files: stalled.append(files))
        for _ in range(5):
            view = Inventory(folder)
            view.refresh()
            view.shards = {name: shard for name, shard in view.shards.items() if chance.random() < 0.9}
            chance.shuffle(stalled)
            for _ in range(chance.randint(0, len(stalled)) // 2):
                files = stalled.pop()
                delete(
                    folder, chance.choice([files, files._replace(facts={})])
                )  # killed between its two files
            if chance.random() < 0.5:
                compaction.merge(folder, [view.files[name] for name in view.shards])
            else:
                compaction.drop_doubles(view)
    for files in stalled:
        if chance.random() < 0.9:
            delete(folder, files)
    assert keys(view_of(folder, dict.fromkeys("abc", 20)).traces) == rows
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(compaction.tidy, [Inventory(folder), Inventory(folder)]))
    assert_frame_equal(plain_scan(folder.url).select(oldest.columns), oldest, check_row_order=False)
    view.refresh()
    assert view.owned()["seconds"].sum() == pytest.approx(len(rows) / 2) and not folder.names("damaged")


def test_a_merge_that_was_killed_before_it_deleted_anything_is_finished_and_never_undone(tmp_path):
    folder, rows = filled(tmp_path, [({str(number): range(4)}, 1) for number in range(30)])
    old = set(folder.names("traces"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shard_files, "delete", lambda *_: None)
        merge_all(folder)
    merged = set(folder.names("traces")) - old
    compaction.tidy(Inventory(folder))
    assert set(folder.names("traces")) == merged and keys(plain_scan(folder.url)) == rows


def test_a_reader_whose_listing_spans_a_compaction_misses_nothing(tmp_path, monkeypatch):
    folder, _ = filled(tmp_path, [({name: range(4)}, 1) for name in "abc"])

    def overtaken(self, directory):
        monkeypatch.undo()
        before = folder.sizes(directory)
        merge_all(folder)
        return dict(before.items() & folder.sizes(directory).items())

    inventory = Inventory(folder)
    monkeypatch.setattr(Folder, "sizes", overtaken)
    inventory.refresh()
    assert inventory.done() == {name: [range(4)] for name in "abc"}


def test_a_seed_is_not_given_up_for_a_damaged_copy_and_damage_is_not_merged(tmp_path):
    for number, action in enumerate([merge_all, lambda folder: compaction.tidy(Inventory(folder))]):
        folder, rows = filled(tmp_path / str(number), [({"a": range(4)}, 2), ({"b": range(4)}, 2)])
        shard, data = made_up({"a": range(6)}, 1)
        shards.save(folder, shard, data[:-1] + b"?")
        action(folder)
        assert keys(plain_scan(folder.url)) == rows and len(folder.names("damaged")) == 1


def test_a_merge_keeps_each_spans_facts_and_every_column(tmp_path):
    folder, _ = filled(tmp_path, [])
    shards.save(folder, *made_up({"a": range(4), "b": range(2)}, 1, game_digest="one"))
    shards.save(folder, *made_up({"a": range(4, 8)}, 2, game_digest="another"))
    traces = pl.read_parquet(made_up({"c": range(2)}, 3)[1]).drop("restarts").with_columns(later=1.5)
    facts = pl.DataFrame({"cell": ["c"], "later": [[7]], "theorem_terms": [{"penalty": 1.0, "later": 2.0}]})
    shards.save(folder, *shards.encode(traces, [Span("c", 0, 2, 0.25)], facts, 3))
    before = {part: plain(folder, part) for part in ("traces", "facts")}
    merge_all(folder)
    for part, then in before.items():
        (name,) = folder.names(part)
        then = then.drop("generation", "shard_bytes", strict=False)
        now = pl.read_parquet(folder.read(name)).select(then.columns)
        assert now.height == then.height and all(row in now.to_dicts() for row in then.to_dicts())
    assert now.filter(cell="c").select(pl.col("theorem_terms").struct.field("later")).item() == 2
    assert view_of(folder, {"a": 8, "b": 2}).cells["error"].to_list() == [same_game.TWO_GAMES, None]
    assert view_of(folder, {"a": 4}).cells["seeds", "game_digest"].row(0) == (4, "one")


@pytest.mark.parametrize("fixture", ["format-1", "format-2", "format-2-own-delays"])
def test_the_shards_of_older_releases_read_the_same_after_a_merge(tmp_path, fixture):
    out = shutil.copytree(ROOT / "tests" / "fixtures" / fixture, tmp_path / "out")
    before = lagbandit.load(out, everything=True)
    folder, _ = filled(out, [({"a": range(4)}, 1)])
    merge_all(folder)
    after = lagbandit.load(out, everything=True)
    assert len(folder.names("traces")) == 1 and after.summary.equals(before.summary)
    assert_identical(after.traces, before.traces)


@pytest.mark.parametrize("memory", [0, 1 << 20])
def test_traces_that_were_loaded_outlive_their_shards(tmp_path, monkeypatch, memory):
    monkeypatch.setattr(local_copies, "MEMORY", memory)
    folder, rows = filled(tmp_path, [({name: range(4)}, 1) for name in "ab"])
    traces = view_of(folder, {"a": 4, "b": 4}).traces
    merge_all(folder)
    assert len(folder.names("traces")) == 1 and keys(traces) == rows


@pytest.mark.parametrize("size", [2_000, 75_000, 1_500_000])
def test_a_long_run_keeps_few_small_shards_and_rewrites_each_byte_a_few_times(size):
    chance, small, written, rewritten = Random(0), set(), 0, 0
    for number in range(5000):
        small.add((str(number), new := chance.randint(size // 2, 2 * size)))
        written += new
        for group in compaction.merges(shard_files.ShardFiles(*each, {}) for each in sorted(small)):
            small -= {(files.name, files.size) for files in group}
            rewritten += (merged := sum(files.size for files in group))
            assert merged <= compaction.MERGE_BYTES
            if merged < shard_files.SMALL:
                small.add((f"{group[0].name}+", merged))
        assert len(small) <= compaction.FEW
    assert rewritten < 8 * written


def test_a_run_compacts_while_it_simulates(tmp_path, monkeypatch):
    monkeypatch.setattr("lagbandit.sweep.tasks.LONGEST", 1e-9)
    monkeypatch.setattr(compaction, "FEW", 2)
    monkeypatch.setattr(compaction, "EVERY", 1)
    monkeypatch.setattr(compaction, "PASSES", 0)  # none at the end
    assert complete(tmp_path, want([cell(number) for number in range(24)], 1)) == (24, 0, 0)
    assert len(Folder(tmp_path).names("traces")) < 24 and plain_scan(tmp_path).height == 24 * 8
