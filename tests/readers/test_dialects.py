"""Random tables and logs, saved in random dialects: each reads back equal, or is refused with a way on."""

import csv
import gzip
import io
import json
import random
import re
from datetime import datetime, timedelta

import pytest

from lagbandit import InputError
from support.internals import NEVER
from support.reading import read_delays, read_log, read_losses

SPELLINGS = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d%b%Y:%H:%M"]
NOTES = ["north", "New York", "a, b; c", 'the 5" disk', "two\nlines", "café"]


def saved(folder, rng, names, rows):
    """The file, and the options that a user who knows the file could give."""
    if rng.random() < 0.15:
        records = [dict(zip(names, row, strict=True)) for row in rows]
        path = folder / "data.json"
        path.write_text(rng.choice([json.dumps(records), "\n".join(map(json.dumps, records))]))
        return path, {}
    separator, decimal = rng.choice([",.", ",,", ";,", ";.", "\t.", "\t,", "|."])
    absent, encoding = rng.choice(["", "NA", "null"]), rng.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"])

    def spelled(cell):
        return absent if cell is None else str(cell).replace(".", decimal)

    names = [rng.choice([name, name.upper(), f" {name} "]) for name in names]
    rows = [list(map(spelled, row)) for row in rows]
    if index := rng.choice([[], [], [""], ["id"]]):
        names, rows = index + names, [[i, *row] for i, row in enumerate(rows)]
    above = rng.choice(
        [[], [], [["Export"], []], [["# made by hand"]], [["Report"] + [""] * (len(names) - 1)]]
    )
    below = rng.choice([[], [], [[], ["© 2025 Acme"]], [[""] * len(names)]])
    if rng.random() < 0.3:
        rows.insert(rng.randrange(1, len(rows)), [])
    out, end, quoting = (
        io.StringIO(),
        rng.choice(["\n", "\r\n"]),
        rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    csv.writer(out, delimiter=separator, lineterminator=end, quoting=quoting).writerows(
        [*above, names, *rows, *below]
    )
    path, data = folder / rng.choice(["data.csv", "data.txt", "data.csv.gz"]), out.getvalue().encode(encoding)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path, {"encoding": encoding, "decimal": "point" if decimal == "." else "comma"}


def a_table(rng):
    table = [[round(rng.random(), rng.choice([0, 2, 17])) for _ in "abc"] for _ in range(rng.randint(3, 12))]
    if rng.random() < 0.6:
        return (
            read_losses,
            {},
            ["a", "note", "b", "c"],
            [[a, rng.choice(NOTES), b, c] for a, b, c in table],
            table,
        )
    rows = [[t, arm, loss] for t, row in enumerate(table) for arm, loss in zip("abc", row, strict=True)]
    rng.shuffle(rows)
    return read_losses, {"round": "day", "arm": "arm", "value": "loss"}, ["day", "arm", "loss"], rows, table


def a_column(rng):
    delays = [rng.choice([None, rng.randrange(10), rng.randrange(10**6)]) for _ in range(rng.randint(3, 12))]
    rows = [[rng.choice(NOTES), delay] for delay in delays]
    return (
        read_delays,
        {"column": "wait"},
        ["site", "wait"],
        rows,
        [NEVER if d is None else d for d in delays],
    )


def a_log(rng):
    log = [(t := rng.randrange(20), rng.choice([None, t, t + 7])) for _ in range(rng.randint(3, 12))]
    spelling = rng.choice([None, *SPELLINGS])

    def time(tick):
        if tick is None or spelling is None:
            return tick
        return f"{datetime(2025, 1, 1) + timedelta(hours=31 * tick):{spelling}}"

    rounds = sorted(log, key=lambda row: row[0])
    delays = [
        NEVER if back is None else sum(sent < back for sent, _ in rounds[t + 1 :])
        for t, (_, back) in enumerate(rounds)
    ]
    rows = [[time(sent), rng.choice(NOTES), time(back)] for sent, back in log]
    order = "dmy" if str(spelling).startswith("%d") else "mdy"
    columns = {"action": "sent", "feedback": "back", "known": {"time_format": spelling, "date_order": order}}
    return read_log, columns, ["sent", "note", "back"], rows, delays


@pytest.mark.parametrize("make", [a_table, a_column, a_log])
@pytest.mark.parametrize("seeds", [range(20), pytest.param(range(20, 200), marks=pytest.mark.exhaustive)])
def test_a_file_reads_back_equal_once_any_question_is_answered(tmp_path, make, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        reader, options, names, rows, expected = make(rng)
        path, known = saved(tmp_path, rng, names, rows)
        known |= options.pop("known", {})
        while True:
            try:
                assert reader(path, **options).tolist() == expected, seed
                break
            except InputError as error:
                asked = set(re.findall(r"(?:losses|delays)\.(\w+)=", str(error))) & known.keys()
                assert asked, (seed, str(error))
                options |= {option: known.pop(option) for option in asked}
