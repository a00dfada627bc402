"""The kernel against statsmodels, and against exact integrals."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import norm
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

from adcore.studies.interest import kalman, kernel


def problem(steps, seed, pairs=3, constants=0, series=1):
    rng, n = np.random.default_rng(seed), 2 * pairs + constants
    root = np.zeros((n, n))
    root[: 2 * pairs] = rng.normal(0, 0.1, (2 * pairs, n))
    persistence = np.ones((1, n))
    persistence[0, pairs : 2 * pairs] = rng.uniform(0.3, 0.9, pairs)
    shocks = (root @ root.T)[None]
    models = kalman.Models(pairs, rng.normal(size=(1, n)), np.eye(n)[None], persistence, shocks)
    design = np.eye(pairs, n) + rng.uniform(0, 0.3, (pairs, n))
    values = rng.normal(size=(series, steps, pairs))
    values[rng.random(values.shape) < 0.3] = np.nan
    noise = rng.uniform(0.2, 2, values.shape)
    regressors = rng.normal(size=(*values.shape, constants))
    return models, kalman.Readings(design, values, noise, regressors=regressors)


def by_statsmodels(models, readings):
    (_, steps, k), n = readings.values.shape, models.start.shape[1]
    step = np.eye(n)
    step[:k, k : 2 * k] = np.eye(k)
    step *= models.persistence[0][:, None]
    design = np.tile(readings.design, (steps, 1, 1))
    design[..., 2 * k :] = readings.regressors[0]
    peer = KalmanSmoother(k, n, tolerance=0)
    peer.bind(readings.values[0].copy())
    peer["design"] = design.transpose(1, 2, 0)
    peer["obs_cov"] = (readings.noise[0][:, :, None] * np.eye(k)).T
    peer["transition"], peer["selection"], peer["state_cov"] = step, np.eye(n), models.shocks[0]
    covariance = step @ models.start_covariance[0] @ step.T + models.shocks[0]
    peer.initialize_known(step @ models.start[0], covariance)
    return peer.smooth()


def assert_equals_statsmodels(models, readings):
    ours, theirs = kalman.run(models, readings, smooth=True), by_statsmodels(models, readings)
    mean, variance = ours.read_smoothed(np.eye(models.start.shape[1]))
    for own, peer in [
        (ours.likelihood, theirs.llf_obs),
        (ours.means, theirs.filtered_state.T),
        (ours.covariances, theirs.filtered_state_cov.T),
        (mean, theirs.smoothed_state.T),
        (variance, theirs.smoothed_state_cov.diagonal()),
    ]:
        np.testing.assert_allclose(own[0, 0], peer, rtol=0, atol=1e-8)


def test_filter_smoother_and_likelihood_equal_statsmodels_over_10000_steps():
    assert_equals_statsmodels(*problem(10_000, seed=0))


@given(st.integers(5, 30), st.integers(0, 10**6), st.integers(1, 4), st.integers(0, 3))
def test_any_small_model_equals_statsmodels(steps, seed, pairs, constants):
    assert_equals_statsmodels(*problem(steps, seed, pairs, constants))


def test_series_do_not_leak_into_each_other():
    models, many = problem(20, seed=1, series=3)
    last = kalman.Readings(many.design, many.values[2:], many.noise[2:])
    together, alone = (kalman.run(models, part, smooth=True) for part in (many, last))
    np.testing.assert_array_equal(together.covariances[:, 2:], alone.covariances)
    np.testing.assert_array_equal(together.scores[:, 2:], alone.scores)


def counted(count, series):
    """Models with jumps and twins, and binomial readings that are missing in different places."""
    rng, (one, readings) = np.random.default_rng(5), problem(15, 5, 4, 2, series)
    models = kalman.Models(
        one.pairs,
        0.1 * rng.normal(size=(count, 10)),
        0.1 * one.start_covariance.repeat(count, axis=0),
        one.persistence ** rng.uniform(1, 2, (count, 1)),
        one.shocks * rng.uniform(0.1, 1, (count, 1, 1)),
        jump_rate=rng.uniform(0.01, 0.1, count),
        twin=2,
    )
    trials = np.full(readings.values.shape, 500.0)
    clicks = np.round(trials * expit(readings.values - 2))
    return models, replace(readings, design=np.eye(4, 10), values=clicks, noise=0.01, trials=trials)


def test_runs_side_by_side_equal_each_alone():
    models, readings = counted(7, 11)
    together = kalman.run(models, readings, smooth=True)
    assert (together.updates["jump"] > 0.5).any()
    for m, s in [(0, 0), (3, 4), (4, 4), (6, 10)]:
        stacked = ("start", "start_covariance", "persistence", "shocks", "jump_rate")
        model = replace(models, **{name: getattr(models, name)[[m]] for name in stacked})
        by_series = ("values", "trials", "regressors")
        series = replace(readings, **{name: getattr(readings, name)[[s]] for name in by_series})
        alone = kalman.run(model, series, smooth=True)
        for name in ("likelihood", "means", "covariances", "scores", "information"):
            own, among = getattr(alone, name)[0, 0], getattr(together, name)[m, s]
            np.testing.assert_allclose(among, own, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(("count", "series"), [(1, 3), (13, 1), (7, 11)])
@pytest.mark.parametrize("threads", [2, 5])
def test_threads_change_no_digit(count, series, threads):
    one, many = (kalman.run(*counted(count, series), threads=n) for n in (1, threads))
    np.testing.assert_array_equal(many.likelihood, one.likelihood)
    np.testing.assert_array_equal(many.covariances, one.covariances)


def test_covariances_stay_positive_definite_over_100000_steps():
    models, readings = problem(100_000, seed=2)
    readings.values[:, 20_000:60_000] = np.nan
    readings.noise[:, ::2] = 1e-8
    covariances = kalman.run(models, readings).covariances[0, 0]
    np.testing.assert_array_equal(covariances, covariances.mT)
    assert np.linalg.eigvalsh(covariances).min() > 0


def test_later_readings_reach_earlier_states_only_through_the_constants():
    models, readings = problem(20, seed=4, constants=2)
    ours = kalman.run(models, readings, smooth=True).with_constants_known(6)
    start, covariance = models.start.copy(), models.start_covariance.copy()
    start[0, 6:], covariance[0, 6:, 6:] = ours.means[0, 0, -1, 6:], 0
    readings.values[:, 10:] = np.nan
    blind = kalman.run(replace(models, start=start, start_covariance=covariance), readings)
    np.testing.assert_allclose(ours.means[:, :, :10], blind.means[:, :, :10], rtol=0, atol=1e-9)


def test_known_constants_give_errors_of_the_stated_variance():
    rng, (series, steps) = np.random.default_rng(3), (20_000, 6)
    shocks = np.diag([0.05, 0.0, 0.0])[None]
    start = np.diag([0.2, 1e-12, 1.0])[None]
    models = kalman.Models(1, np.zeros((1, 3)), start, np.ones((1, 3)), shocks)
    walk = rng.normal(0, 0.05**0.5, (series, steps)).cumsum(axis=1)
    push = np.broadcast_to(np.sqrt(np.arange(1.0, steps + 1)), walk.shape)
    signal = rng.normal(0, 0.2**0.5, (series, 1)) + walk + rng.normal(size=(series, 1)) * push
    values = (signal + rng.normal(size=signal.shape))[..., None]
    readings = kalman.Readings(np.eye(1, 3), values, 1.0, regressors=push[..., None, None])
    run = kalman.run(models, readings, smooth=True).with_constants_known(2)
    mean, variance = run.read(np.stack([push**0, 0 * push, push], axis=-1)[:, :, None])
    errors = (mean[0, ..., 0] - signal).var(axis=0)
    np.testing.assert_allclose(errors, variance[0, 0, :, 0], rtol=0.03)


@pytest.mark.parametrize(("clicks", "trials"), [(0, 1000), (20, 1000), (1, 1), (9e8, 1e9)])
@pytest.mark.parametrize(("mean", "variance"), [(-4.0, 0.1), (-9.0, 4.0)])
def test_linearising_finds_the_posterior_mode(mean, variance, clicks, trials):
    reading, sampling, _ = kernel.linearise(mean, variance, float(clicks), float(trials), mean)
    mode = mean + variance / (variance + sampling) * (reading - mean)
    slope = clicks - trials * expit(mode) - (mode - mean) / variance
    assert abs(slope) * variance * sampling / (variance + sampling) < 1e-6


@pytest.mark.parametrize(("clicks", "trials"), [(0.0, 3.0), (25.0, 1e3), (6e5, 1e6)])
def test_linearising_gives_laplaces_evidence_from_any_guess(clicks, trials):
    mode = brentq(lambda x: clicks - trials * expit(x) - (x + 3) / 0.2, -9, 9, xtol=1e-14)
    weight = trials * expit(mode) * expit(-mode)
    evidence = clicks * mode - trials * np.logaddexp(0, mode)
    evidence -= ((mode + 3) ** 2 / 0.2 + np.log1p(0.2 * weight)) / 2
    for away in (-6, -0.9, -0.0049, 0, 0.0049, 0.3, 6):
        found = kernel.linearise(-3.0, 0.2, clicks, trials, mode + away)
        assert found[1] == pytest.approx(1 / weight, rel=1e-7)
        assert found[2] == pytest.approx(evidence, rel=0, abs=1e-7)


def test_the_evidence_is_close_to_the_integral():
    grid = np.linspace(-8, 0, 4001)
    integrand = norm.pdf(grid, -4, 0.5) * expit(grid) ** 25 * expit(-grid) ** 975
    evidence = kernel.linearise(-4.0, 0.25, 25.0, 1000.0, -4.0)[2]
    assert evidence == pytest.approx(np.log(np.trapezoid(integrand, grid)), abs=0.01)
