"""Published files, which are not part of the project. The expected values come from other software."""

import re
from pathlib import Path

import numpy as np
import pytest

from support.internals import NEVER, read_plays

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")
TICKERS = ["AAPL", "AMZN", "IBM", "INTC", "JNJ", "JPM", "KO", "MSFT", "WMT", "XOM"]
REWARDS = "kind=reward", "rescale=true"


def facts(delays):
    """T, D and d_max, where no delay reaches past the last round."""
    cut = np.minimum(delays, np.arange(len(delays))[::-1])
    return len(cut), cut.sum(), cut.max()


def test_returns_with_flight_delays(read):
    returns = read(
        "losses=file", None, f"columns=[{','.join(TICKERS)}]", *REWARDS, name=DATA / "sp500.csv.gz"
    )
    totals = np.sum(returns.array, axis=0)
    assert (TICKERS[totals.argmin()], totals.min()) == ("AMZN", pytest.approx(688.2456, abs=1e-4))
    delays = read("delays=file", None, "column=air_time", name=DATA / "flights.csv").array
    assert delays.count(NEVER) == 40
    assert facts(delays[: len(returns.array)]) == (1257, 198_270, 785)


def test_tickets(read):
    columns = "action=created_date", "feedback=finished_date"
    assert "1,662 of 4,123" in read("delays=log", None, *columns, name=DATA / "jira.csv").said
    delays = read("delays=log", None, *columns, "negative=clip", name=DATA / "jira.csv").array
    assert (*facts(delays), delays.count(0)) == (4123, 91_124, 2438, 1884)


def test_a_long_table(read):
    def stocks(*options):
        return read("losses=file", None, *REWARDS, *options, name=DATA / "stocks.csv")

    assert "losses.round=date losses.arm=symbol losses.value=price" in stocks().said
    long = "round=date", "arm=symbol", "value=price"
    assert re.search("'GOOG'.* 68 of 123", stocks(*long).said)
    losses = np.array(stocks(*long, "columns=[AAPL,AMZN,IBM,MSFT]").array)
    assert (losses.shape, losses.sum(axis=0).argmin()) == ((123, 4), 2)
    assert losses[:, 2].sum() == pytest.approx(74.666344, abs=1e-6)


def test_json_records(read):
    delays = read("delays=file", None, "column=distance", name=DATA / "flights-2k.json").array
    assert facts(delays) == (2000, 1_049_051, 1983)


def test_logged_plays(read):
    refused = read("losses=file", None, "rescale=true", name=DATA / "obd_men.csv.gz")
    assert refused.status == 2 and "losses.arm=item_id" in refused.said and " log" in refused.said
    log = read_plays(DATA / "obd_men.csv.gz", "item_id", "click", "reward", "timestamp").evidence.plays
    plays, clicks = np.bincount(log.arms), np.bincount(log.arms, log.outcomes)
    assert log.arm_names == tuple(map(str, range(34)))
    assert (plays.min(), plays.max(), clicks.sum()) == (249, 345, 46)
    assert (clicks[0], plays[0], clicks[30], plays[30]) == (4, 272, 4, 279)
