import numpy as np
import pytest
from scipy import optimize, stats

from adcore import beta_binomial
from adcore.beta_binomial import Prior, fit
from adcore.errors import InputError
from adcore.threads import ELEMENTS_PER_TASK


def draw(seed, ads=3000, mean=0.02, strength=300, size=2000):
    rng = np.random.default_rng(seed)
    rates = rng.beta(mean * strength, (1 - mean) * strength, ads)
    impressions = rng.integers(0, size, ads)
    return rng.binomial(impressions, rates), impressions, rates


@pytest.mark.parametrize(
    ("mean", "strength", "size"), [(0.02, 300, 2000), (0.7, 5, 50), (1e-4, 2e4, 10**10)]
)
def test_the_true_prior_is_recovered_and_its_intervals_cover(mean, strength, size):
    clicks, impressions, rates = draw(0, mean=mean, strength=strength, size=size)
    prior = fit(clicks, impressions)
    assert prior.mean == pytest.approx(mean, rel=0.04)
    assert prior.strength == pytest.approx(strength, rel=0.12)
    lower, upper = prior.posterior(clicks, impressions).interval(0.95)
    assert 0.935 < np.mean((lower <= rates) & (rates <= upper)) < 0.965


def test_many_ads_give_the_maximum_of_scipys_likelihood():
    clicks, impressions, _ = draw(1)
    best = optimize.minimize(
        lambda x: -stats.betabinom.logpmf(clicks, impressions, *np.exp(x)).sum(),
        [1, 5],
        method="Nelder-Mead",
    )
    prior = fit(clicks, impressions)
    assert [prior.alpha, prior.beta] == pytest.approx(np.exp(best.x), rel=0.005)


def test_the_distribution_agrees_with_scipy():
    prior = Prior(0.02, 150.0)
    after, expected = prior.posterior(4, 50), stats.beta(3 + 4, 147 + 46)
    assert (after.mean, after.variance) == pytest.approx(expected.stats())
    assert after.interval(0.9) == pytest.approx(expected.interval(0.9))
    assert after.mean == pytest.approx(0.02 * prior.weight(50) + 0.08 * (1 - prior.weight(50)))
    assert 50 * np.exp(prior.log_evidence(1, 50)) == pytest.approx(
        stats.betabinom.pmf(1, 50, 3, 147)
    )


def test_no_data_give_a_vague_prior():
    for prior in (fit([], []), fit([0, 0], [0, 0])):
        assert prior.mean == pytest.approx(0.5)
        assert prior.strength < 2


def test_no_clicks_give_a_low_mean_that_one_click_overturns():
    prior = fit([0] * 10, [100] * 10)
    assert 1e-4 < prior.mean < 1e-3
    assert prior.posterior(1, 10).mean > 2 * prior.mean


def test_one_ad_does_not_pin_down_the_next():
    lower, upper = fit([1000], [100_000]).interval(0.95)
    assert lower < 0.005 and upper > 0.02


def test_identical_ads_give_a_strong_but_finite_prior():
    assert 1e4 < fit([100] * 200, [10_000] * 200).strength < 1e8


def test_awkward_counts_always_fit_in_any_order():
    rng = np.random.default_rng(2)
    for _ in range(150):
        ads = rng.integers(1, 30)
        impressions = (10 ** rng.uniform(-1, rng.uniform(0, 11), ads)).astype(int)
        clicks = rng.binomial(impressions, rng.beta(*10 ** rng.uniform(-2, 4, 2), ads))
        prior, reverse = fit(clicks, impressions), fit(clicks[::-1], impressions[::-1])
        assert 0 < prior.mean < 1 and 0 < prior.strength < np.inf
        assert reverse.mean == pytest.approx(prior.mean, rel=0.01)


@pytest.mark.parametrize("counts", [([2], [1]), ([-1], [1]), ([np.nan], [1]), ([1], [2, 3])])
def test_impossible_counts_are_refused(counts):
    with pytest.raises(InputError):
        fit(*counts)


def test_an_unconverged_fit_is_never_returned(monkeypatch):
    minimize = optimize.minimize
    monkeypatch.setattr(
        optimize, "minimize", lambda *a, **k: minimize(*a, **k | {"options": {"maxiter": 1}})
    )
    with pytest.raises(beta_binomial.ConvergenceError):
        fit(*draw(3)[:2])


def test_the_intervals_of_many_ads_agree_with_scipy():
    clicks, impressions, _ = draw(4, ads=3 * ELEMENTS_PER_TASK + 1)
    after = Prior(0.02, 300.0).posterior(clicks, impressions)
    expected = stats.beta(after.alpha, after.beta).interval(0.9)
    np.testing.assert_allclose(after.interval(0.9), expected)
