"""The statistics, against independent computations and simulated truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from adcore.studies import alerts
from adcore.studies.alerts import detector, noise, shapes

AT_FLOOR = {"headroom": 1, "worn_share": 0, "dip_share": 0, "with_placements": False}


def daily(rows):
    return rows.groupby(["ad", rows["time"].dt.floor("D")])[["impressions", "clicks"]].sum()


def test_daily_totals_give_the_alerts_of_scipys_negative_binomial():
    world = alerts.simulate(with_placements=False, worn_share=0.7, true_drop=0.35, seed=1)
    days, shape, expected = daily(world.rows), 1 / 0.1**2, {}
    for ad, rows in days.groupby("ad"):
        stakes = np.zeros(len(detector.DROPS))
        for (_, day), (impressions, clicks) in rows.iterrows():
            due = 0.01 * impressions
            boost = detector.OVERSHOOT * detector.DROPS * (1 / due + 1 / shape) ** -0.5
            stakes += 24 * detector.WEIGHTS * (1 + boost.clip(max=4 * detector.OVERSHOOT))
            stakes *= stats.nbinom.pmf(clicks, shape, shape / (shape + due * (1 - detector.DROPS)))
            stakes /= stats.nbinom.pmf(clicks, shape, shape / (shape + due))
            if stakes.sum() >= 720 / 0.05:
                expected[ad] = day
                break
    found = alerts.monitor(days.reset_index(), floor=0.01, daily_noise=0.1).ads.set_index("ad")
    assert len(expected) > 20
    assert found["first_alert"].dropna().to_dict() == expected


def test_the_steady_likelihood_is_the_restricted_normal_one():
    rng = np.random.default_rng(0)
    days = np.array([0, 1, 2, 5, 6, 7, 9, 10], np.int32)
    values, errors = rng.normal(0, 0.2, 8), rng.uniform(0.01, 0.03, 8)
    grid = np.array([[0.0, 0.0], [0.04, 0.0], [0.09, 0.7]])
    found = shapes.log_likelihoods(np.array([[0, 8]]), values, errors, days, grid)
    contrast, expected = np.diff(np.eye(8), axis=0), []
    for variance, lasting in grid:
        covariance = np.diag(errors) + variance * lasting ** np.abs(days - days[:, None])
        normal = stats.multivariate_normal(cov=contrast @ covariance @ contrast.T)
        expected.append(normal.logpdf(contrast @ values))
    assert np.diff(found[:, 0, 0]) == pytest.approx(np.diff(expected))


def test_damping_is_the_variance_of_a_mean():
    lags = np.abs(np.arange(7) - np.arange(7)[:, None])
    assert noise.damping(7, 0.6) == pytest.approx((0.6**lags).mean())


@pytest.mark.parametrize(("size", "lasting"), [(0, 0), (0.15, 0), (0.3, 0), (0.3, 0.7)])
def test_ads_at_their_floor_seldom_alert(size, lasting):
    world = alerts.simulate(n_ads=600, true_noise=size, true_persistence=lasting, **AT_FLOOR)
    result = alerts.monitor(world.rows, floor=0.01)
    assert result.metrics["ever_alerted_share"] <= 0.05
    assert result.metrics["daily_noise"] == pytest.approx(size, abs=0.025)
    assert not size or result.metrics["persistence"] == pytest.approx(lasting, abs=0.08)


def test_the_false_alarm_rate_is_used_and_kept():
    rows = alerts.simulate(n_ads=600, true_noise=0, **AT_FLOOR).rows
    result = alerts.monitor(rows, floor=0.01, false_alarm_rate=0.3)
    assert 0.12 < result.metrics["ever_alerted_share"] < 0.3


@pytest.mark.parametrize("fall", [{"true_drop": 0.15}, {"decline_days": 10}, {"dip_share": 1}])
def test_real_drops_are_not_taken_for_noise(fall):
    settings = AT_FLOOR | {"worn_share": 1 - fall.get("dip_share", 0), "true_noise": 0} | fall
    result = alerts.monitor(alerts.simulate(n_ads=100, **settings).rows, floor=0.01)
    assert result.metrics["daily_noise"] < 0.04
    assert result.metrics["ever_alerted_share"] > 0.9


@pytest.mark.parametrize("trouble", ["rhythm", "hours", "few noisy ads", "another zone"])
def test_variation_that_the_simulator_lacks_raises_few_alerts(trouble):
    rng, ads = np.random.default_rng(3), 200
    rows = alerts.simulate(n_ads=ads, true_noise=0, hourly_impressions=2000, **AT_FLOOR).rows
    wild = np.where(np.arange(ads)[:, None] < 20, rng.gamma(11, 1 / 11, (ads, 30)), 1)
    factor = {
        "rhythm": 1 + 0.4 * np.sin(rows["time"].dt.hour * np.pi / 12),
        "hours": rng.gamma(6, 1 / 6, len(rows)),
        "another zone": rng.gamma(25, 1 / 25, (ads, 31)).repeat(24, axis=1)[:, 15:735].ravel(),
        "few noisy ads": wild.repeat(24),
    }[trouble]
    rows["clicks"] = rng.binomial(rows["impressions"], 0.01 * factor)
    assert alerts.monitor(rows, floor=0.01).metrics["ever_alerted_share"] <= 0.06


def test_a_fall_that_stays_above_the_floor_is_no_alert():
    settings = AT_FLOOR | {"headroom": 2.2, "worn_share": 1, "true_drop": 0.5}
    rows = alerts.simulate(hourly_impressions=20_000, true_persistence=0.6, **settings).rows
    assert alerts.monitor(rows, floor=0.01).metrics["ever_alerted_share"] <= 0.025


def test_the_drop_is_dated_and_sized_and_its_interval_covers():
    settings = AT_FLOOR | {"headroom": 1.2, "worn_share": 1, "true_drop": 0.5}
    world = alerts.simulate(n_ads=300, **settings)
    ads = alerts.monitor(world.rows, floor=0.01).ads
    assert ads["alert"].mean() > 0.98
    assert (ads["drop_began"] - world.truth["onset"]).abs().median() < pd.Timedelta("6h")
    assert ads["drop"].mean() == pytest.approx(0.5, abs=0.015)
    assert 0.92 < ((ads["lower"] < 0.4) & (ads["upper"] > 0.4)).mean() < 0.995
    hours = (world.rows["time"].max() - world.truth["onset"]) / pd.Timedelta("1h")
    assert ads["clicks_lost"].sum() == pytest.approx((0.4 * 5 * hours).sum(), rel=0.03)


def test_a_recovered_ad_keeps_its_first_alert():
    world = alerts.simulate(worn_share=0, dip_share=0.5, true_drop=0.6, seed=2)
    ads = alerts.monitor(world.rows, floor=world.floor).ads
    dipped = ads[world.truth["fate"] == "recovered"]
    assert set(dipped["status"]) == {"recovered"}
    assert not dipped["alert"].any()
    assert (dipped["first_alert"] < dipped["recovered_at"]).all()


def test_a_second_drop_alerts_again_and_keeps_the_first_time():
    ctr = np.repeat([100, 40, 100, 100, 40], 6)
    rows = pd.DataFrame({"day": range(30), "ad": "a", "impressions": 10_000, "clicks": ctr})
    ad = alerts.monitor(rows, time="day", floor=0.01, daily_noise=0.05).ads.iloc[0]
    assert (ad["status"], ad["first_alert"], ad["drop_began"]) == ("replace", 6, 24)


def test_the_visible_shortfall_is_seen_in_about_a_week():
    quiet = alerts.monitor(alerts.simulate(n_ads=100, **AT_FLOOR).rows, floor=0.01)
    settings = AT_FLOOR | {"worn_share": 1, "true_drop": quiet.metrics["visible_shortfall"]}
    world = alerts.simulate(n_ads=200, **settings)
    waits = alerts.monitor(world.rows, floor=0.01).ads["first_alert"] - world.truth["onset"]
    assert 0.35 < (waits < pd.Timedelta("7D")).mean() < 0.65


def test_later_data_leave_earlier_alerts_alone_once_the_noise_is_fixed():
    rows = daily(alerts.simulate(with_placements=False, worn_share=0.5).rows).reset_index()
    cut, fixed = pd.Timestamp("2026-03-17"), {"floor": 0.01, "daily_noise": 0.1}
    whole = alerts.monitor(rows, **fixed).ads["first_alert"]
    early = alerts.monitor(rows[rows["time"] < cut], **fixed).ads["first_alert"]
    assert early.count() > 3
    pd.testing.assert_series_equal(early, whole.where(whole < cut))
