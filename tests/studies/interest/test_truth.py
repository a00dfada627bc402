"""Estimates against the simulator's truth, and against real data."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from adcore.studies import interest

simulate = partial(interest.simulate, **interest.ARTICLE_MARKET)


def scored(simulation, **options):
    rows = interest.track(simulation.rows, **options).ctr.merge(simulation.truth)
    return rows.assign(held=rows["true_ctr"].between(rows["lower"], rows["upper"]))


def rmse(rows, column="ctr"):
    served = rows[rows["impressions"] > 0]
    return np.sqrt(np.mean((served[column] - served["true_ctr"]) ** 2))


def status(result, name):
    return {check.name: check.status for check in result.checks}[name]


def test_13_weeks_beat_the_article_and_the_intervals_hold():
    worlds = ["damped", "linear", "fading", "waves", "steps", "flat"] * 6
    runs = [simulate(world=world, seed=seed) for seed, world in enumerate(worlds)]
    ours = pd.concat(map(scored, runs))
    theirs = pd.concat(scored(run, method="article") for run in runs)
    assert rmse(ours) < 0.4 * rmse(theirs)
    assert rmse(ours, "smoothed") < rmse(ours) < 0.75 * rmse(ours, "raw_ctr")
    coverage = ours.groupby(ours["impressions"] > 0)["held"].mean()
    assert 0.92 < coverage[True] < 0.985
    assert coverage[False] > 0.85


def test_audiences_learn_from_each_other():
    rows = scored(simulate(n_audiences=100, seed=1))
    assert rmse(rows) < 0.56 * rmse(rows, "raw_ctr")
    assert 0.93 < rows.loc[rows["impressions"] > 0, "held"].mean() < 0.98


def test_more_ads_than_fit_in_one_block():
    simulation = simulate(n_brands=9, n_categories=5, n_weeks=10, schedule="flights")
    rows = scored(simulation)
    assert rmse(rows) < 0.6 * rmse(rows, "raw_ctr")
    assert rows["held"].mean() > 0.9


def steady(rates, impressions, seed=0):
    """Rows from true rates by period and ad."""
    rates = pd.DataFrame(rates).rename_axis(index="time", columns="ad").stack().rename("true_ctr")
    rows = rates.reset_index().assign(impressions=impressions)
    return rows.assign(clicks=np.random.default_rng(seed).binomial(impressions, rates))


def test_a_brand_is_measured_from_the_mean_of_brands():
    effects = logit(0.02) + np.array([0.3 + 0.1, -0.3 + 0.1, -0.3 - 0.1])
    rows = steady(np.tile(expit(effects), (12, 1)), 10**7)
    rows["category"] = rows["ad"].map({0: "x", 1: "y", 2: "y"})
    rows["brand"] = rows["ad"].map({0: "A", 1: "A", 2: "B"})
    last = interest.track(rows).interest.tail(4).set_index("factor")["level"]
    assert last.to_dict() == pytest.approx({"x": 0.3, "y": -0.3, "A": 0.1, "B": -0.1}, abs=0.01)


def test_a_trend_is_reported_as_velocity_and_carried_into_the_forecast():
    result = interest.track(steady(expit(-5 + 0.05 * np.arange(30)), 10**6))
    assert result.interest["velocity"].iloc[-1] == pytest.approx(0.05, abs=0.015)
    assert result.forecast["ctr"].iloc[0] == pytest.approx(expit(-3.5), rel=0.02)
    assert "rising" in result.summary()


def test_a_jump_is_followed_at_once_and_not_foreseen():
    result = interest.track(steady(np.repeat([0.01, 0.03], [30, 10]), 20_000))
    assert result.ctr["ctr"][[29, 30]].tolist() == pytest.approx([0.01, 0.03], rel=0.1)
    assert status(result, "jumps") == "review"


def test_intervals_allow_for_noise_beyond_the_binomial():
    rates = expit(-4 + np.random.default_rng(1).normal(0, 0.2, (120, 2)))
    rows = steady(rates, 100_000)
    result = interest.track(rows[rows["time"] < 60], horizon=60)
    ahead = result.forecast.merge(rows, on=["time", "ad"])
    assert 0.9 <= ahead["true_ctr"].between(ahead["lower"], ahead["upper"]).mean() <= 1
    assert np.log(ahead["upper"] / ahead["lower"]).iloc[0] == pytest.approx(0.8, rel=0.25)
    assert status(result, "surprises") == "pass"


def test_a_rough_spell_widens_the_forecast():
    noise = (
        np.random.default_rng(3).normal(size=(120, 3)) * np.repeat([0.05, 0.12], [100, 20])[:, None]
    )
    rough, calm = (interest.track(steady(expit(-4 + x), 10**6)) for x in (noise, noise[::-1]))
    assert rough.metrics["forecast_widening"] > 1.2
    assert 1 <= calm.metrics["forecast_widening"] < 1.01  # seeds differ by up to 0.005


def test_a_season_that_the_model_lacks_is_flagged():
    result = interest.track(steady(expit(-4 + 0.3 * (-1) ** np.arange(80)), 50_000))
    assert status(result, "pattern in the errors") == "review"


def test_the_weekly_cycle_is_forecast():
    days = pd.date_range("2026-03-02", periods=49)
    rates = expit(-4 + 0.3 * np.sin(2 * np.pi * np.arange(49) / 7))
    rows = steady(rates, 100_000).assign(time=days)
    forecast = interest.track(rows[:42], horizon=7).forecast
    np.testing.assert_allclose(forecast["ctr"], rates[42:], rtol=0.05)


def test_a_shift_of_impressions_between_audiences_is_no_change_in_interest():
    rng, parts = np.random.default_rng(2), []
    for name, rate in {"keen": 0.05, "cool": 0.005, "small": 0.02}.items():
        shown = np.repeat({"keen": [1e3, 1e5], "cool": [1e5, 1e3], "small": [500, 500]}[name], 15)
        parts.append(steady(np.full(30, rate), shown.astype(int), rng).assign(audience=name))
    ctr = interest.track(pd.concat(parts)).ctr
    np.testing.assert_allclose(ctr.loc[ctr["audience"] == "small", "ctr"][14:], 0.02, rtol=0.12)


def test_the_plan_moves_the_forecast_as_advertising_moved_the_past():
    rows = simulate(n_weeks=52, schedule="flights", weekly_impressions=50_000).rows
    on, off = (interest.track(rows, plan={"ad1": volume}) for volume in (50_000, 0))
    assert on.metrics["flight_effect_lower"] > 0
    gain = (on.forecast["ctr"] / off.forecast["ctr"]).tail(3).to_numpy()
    assert gain[0] > 1.1
    assert gain[0] > gain[1] > gain[2]


def test_real_campaigns(dataset):
    result = interest.track(
        dataset("display_campaigns.csv"), time=["month", "day"], year=2020, ad="campaign_number"
    )
    assert result.input.rows_set_aside == 2
    assert len(result.ctr) == 91 * 3
    assert 0.9 < result.metrics["innovation_coverage"] < 0.98
