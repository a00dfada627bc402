"""The loops, plain and compiled, and the work that the tables share."""

import math
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

from adcore.studies import alerts
from adcore.studies.alerts import compiled, detector
from adcore.studies.alerts.watch import prepare, rewound

COUNTS = ["impressions", "clicks"]


@pytest.fixture(params=[math.inf, 0], ids=["plain", "compiled"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(compiled, "MOST_PLAIN_STEPS", request.param)


def ragged(n_ads, seed=0):
    """Ads that start and stop on their own days, with hours missing."""
    rows = alerts.simulate(n_ads=n_ads, worn_share=0.4, dip_share=0.3, seed=seed).rows
    rng, ad = np.random.default_rng(seed), pd.factorize(rows["ad"])[0]
    hour = (rows["time"] - rows["time"].min()) / pd.Timedelta("1h")
    first, last = rng.integers(0, 200, n_ads), rng.integers(400, 900, n_ads)
    return rows[hour.between(first[ad], last[ad]) & (rng.random(len(rows)) < 0.7)]


@pytest.mark.parametrize(("hours", "turn", "apart"), [(1, 0, False), (24, 9, False), (24, 0, True)])
def test_merged_totals_are_those_of_pandas(either_way, hours, turn, apart):
    cells = alerts.monitor(ragged(3), daily_noise=0.1).watch.cells
    kept = (np.random.default_rng(1).random(len(cells)) < 0.8) & (cells.ad != 1)
    keys = ["ad", "period", *["placement"] * apart]

    def framed(looks):
        return pd.DataFrame(asdict(looks)).assign(period=(looks.hour - turn) // hours)

    how = dict.fromkeys([*COUNTS, "expected"], "sum") | {"time": "max", "hour": "min"}
    found = framed(cells.merged(hours, turn, apart, kept)).set_index(keys)[list(how)]
    pd.testing.assert_frame_equal(found, framed(cells)[kept].groupby(keys, sort=False).agg(how))


def test_plain_and_compiled_loops_give_one_result(monkeypatch):
    results = []
    for most in (math.inf, 0):
        monkeypatch.setattr(compiled, "MOST_PLAIN_STEPS", most)
        results.append(alerts.monitor(ragged(12), compare=True).tables)
    assert results[0]["ads"]["first_alert"].count() > 3
    for name, table in results[0].items():
        pd.testing.assert_frame_equal(table, results[1][name], rtol=1e-12)


def test_an_ads_spells_do_not_depend_on_the_ads_scanned_beside_it(monkeypatch):
    ads = 69
    looks = alerts.monitor(ragged(ads), daily_noise=0.1).watch.steady_hours
    settings = np.linspace(0.9, 1.1, ads), np.linspace(0, 0.02, ads), 0.5, 0.05
    alone = [detector.find_episodes(looks.take(looks.ad == ad), *settings) for ad in range(ads)]
    expected = pd.concat(alone, ignore_index=True)
    assert expected["recovered"].count() > 3 and expected["recovered"].isna().sum() > 10
    for size in (len(looks), len(looks) // 3):
        monkeypatch.setattr(detector, "LOOKS_PER_TASK", size)
        pd.testing.assert_frame_equal(detector.find_episodes(looks, *settings), expected)


@pytest.mark.parametrize("late_placement", [False, True])
def test_a_rewound_watch_knows_nothing_of_later_days(late_placement):
    rows = alerts.simulate(outage_drop=0.7, worn_share=0.3, seed=4).rows
    if late_placement:  # its floor is still being learnt at the cut
        rows = rows[(rows["placement"] != "sidebar") | (rows["time"] >= "2026-03-23")]
    whole, early = alerts.monitor(rows), alerts.monitor(rows[rows["time"] < "2026-03-26"])
    found, expected = rewound(whole.watch, 25, whole.terms), prepare(early.watch.log, whole.terms)
    assert np.array_equal(found.floors, whole.watch.floors) != late_placement
    assert len(expected.outages) == 1
    np.testing.assert_allclose(found.factor, expected.factor)
    for method in ("recommended", "article"):
        terms = replace(whole.terms, method=method)
        pd.testing.assert_frame_equal(found.spells(terms), expected.spells(terms))
