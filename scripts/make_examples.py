"""Write the made-up logs and loss table in docs/examples. The same seed gives the same files."""

from pathlib import Path

import numpy as np
import polars as pl

EXAMPLES = Path(__file__).resolve().parents[1] / "docs" / "examples"


def log(rng: np.random.Generator, rows: int = 3000) -> pl.DataFrame:
    """An offer about every five minutes. Half convert within 20 minutes, some take days, 1% never do."""
    shown = np.datetime64("2025-03-03T08:00", "ms") + 1000 * rng.exponential(300, rows).cumsum().astype(int)
    converted = shown + 1000 * (900 * rng.pareto(0.8, rows)).astype(int)
    converted[rng.random(rows) < 0.01] = np.datetime64("NaT", "s")
    order = rng.permutation(rows)
    return pl.DataFrame({"id": order + 1, "shown_at": shown[order], "converted_at": converted[order]})


def losses(rng: np.random.Generator, rows: int = 1000) -> pl.DataFrame:
    """Daily losses of four offers, with a seasonal swing. `discount` is the best over the whole table."""
    days = np.arange(rows)
    means = {"banner": 0.6, "discount": 0.25, "email": 0.5, "popup": 0.75}
    table = {"date": np.datetime64("2023-01-01") + days}
    for phase, (arm, mean) in enumerate(means.items()):
        today = mean + 0.15 * np.sin(2 * np.pi * days / 365 + phase)
        table[arm] = rng.beta(8 * today, 8 * (1 - today))
    return pl.DataFrame(table)


def plays(rng: np.random.Generator, rows: int = 2000) -> pl.DataFrame:
    """Three offers, assigned at random. The one that sells best also takes the longest to sell."""
    offer = rng.integers(3, size=rows)
    shown = np.datetime64("2025-03-03T08:00", "ms") + 1000 * rng.exponential(300, rows).cumsum().astype(int)
    bought = shown + 1000 * rng.exponential(np.array([600, 20_000, 3000])[offer]).astype(int)
    bought[rng.random(rows) >= np.array([0.1, 0.3, 0.2])[offer]] = np.datetime64("NaT", "s")
    names = np.array(["banner", "discount", "email"])
    return pl.DataFrame({"offer": names[offer], "shown_at": shown, "bought_at": bought})


def waits(rng: np.random.Generator, rows: int = 300) -> pl.DataFrame:
    """Delays that are already counted in rounds."""
    return pl.DataFrame({"order": np.arange(1, rows + 1), "wait": rng.geometric(0.1, rows) - 1})


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    EXAMPLES.mkdir(parents=True, exist_ok=True)
    log(rng).write_csv(EXAMPLES / "log.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    losses(rng).write_csv(EXAMPLES / "losses.csv", float_precision=3)
    plays(rng).write_csv(EXAMPLES / "plays.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    waits(rng).write_csv(EXAMPLES / "waits.csv")
