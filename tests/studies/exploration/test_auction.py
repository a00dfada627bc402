"""The simulator against a plain one, and the policies against its truth."""

import numpy as np
import pandas as pd
import pytest

from adcore import beta_binomial
from adcore.studies import exploration
from adcore.studies.exploration import auction, budget, policies


def world(**settings):
    return exploration.simulate(**settings).world


def test_fatigue_equals_that_of_visits_played_one_by_one():
    rng, visits = np.random.default_rng(0), 100_000
    shares = rng.dirichlet([3, 1, 1], len(auction.VISIT))
    shown = np.array([rng.multinomial(1, row, visits) for row in shares])
    left = shown * 0.7 ** (shown.cumsum(axis=0) - shown)
    total, freshness = auction._over_a_visit(shares[:, None], wear_out=0.3)
    np.testing.assert_allclose((total * freshness)[0], auction.VISIT @ left.mean(axis=1), atol=2e-3)


def test_the_best_server_rotates_its_ads():
    seen, values, earned = np.zeros(3), np.array([1.0, 0.8, 0.1]), []
    for _ in auction.VISIT:
        earned.append((offers := values * 0.7**seen).max())
        seen[offers.argmax()] += 1
    assert auction._best(values[None], world(wear_out=0.3)) == pytest.approx(auction.VISIT @ earned)


def test_ads_arrive_as_described_and_alike_for_every_policy():
    settings = world(ad_days=4, n_days=20, updates_per_day=2)
    greedy, even = (
        list(auction.play(settings, policies.epsilon_greedy(rate), 50, seed=3)) for rate in (0, 1)
    )
    np.testing.assert_array_equal(greedy[-1].true_ctr, even[-1].true_ctr)
    assert (even[-1].ads.max(axis=1) - 39).mean() == pytest.approx(40 * 19.5 / 4, rel=0.05)
    assert np.log(even[-1].true_ctr).std() == pytest.approx(0.5, rel=0.05)
    assert np.mean([r.clicks.sum() / r.impressions.sum() for r in even]) == pytest.approx(
        0.01, 0.03
    )


@pytest.mark.parametrize("daily", [48_000, 480_000])
def test_trial_budgets_beat_every_other_policy(daily):
    settings = world(daily_impressions=daily, wear_out=0, bid_spread=0.2)
    rivals = policies.lineup(0.1, 1000, 15, settings.relative_ctr)
    regret = exploration.race(settings, rivals, runs=10).set_index("policy")["regret"]
    assert regret.idxmin() == policies.RECOMMENDED
    assert regret[policies.RECOMMENDED] < 0.6 * regret["Epsilon-greedy"]
    assert regret["Thompson, learnt prior"] < regret["Thompson, flat prior"]


def test_the_policy_in_the_auction_is_what_allocate_does():
    counts = pd.DataFrame({"clicks": [300.0, 20, 1, 0], "impressions": [20_000.0, 2000, 150, 0]})
    server = auction.Server(world(n_ads=4), np.ones((1, 4)), np.random.default_rng(0))
    server.clicks[0], server.impressions[0] = counts.to_numpy().T
    result = exploration.allocate(counts.assign(ad=range(4)), batch=8000, lifetime=14 * 6)
    split = result.allocation.sort_values("ad")["share"]
    np.testing.assert_allclose(
        policies.trial_budgets(server)[0], split, rtol=0.03
    )  # its prior is rounded
    prior = beta_binomial.fit(*counts.to_numpy().T)
    exact = budget.split(prior, *counts.to_numpy().T, np.ones(4), 8000, 14 * 48_000)
    np.testing.assert_allclose(exact, split)


def test_a_log_sets_up_an_auction_like_its_own():
    truth = exploration.simulate(wear_out=0, bid_spread=0.3, ad_days=8, n_days=60, seed=2)
    found = exploration.audit(truth.rows).world(world())
    assert found.daily_impressions == 48_000
    assert 40 <= found.n_ads <= 60  # those that left in the last two days still count
    for name in ("mean_ctr", "ctr_spread", "bid_spread", "ad_days"):
        assert getattr(found, name) == pytest.approx(getattr(truth.world, name), rel=0.3), name


def test_a_race_gives_each_policy_the_regret_that_it_has_alone():
    settings = world(n_ads=8, n_days=4)
    rivals = policies.lineup(0.1, 1000, 15, settings.relative_ctr)
    alone = [policies.regrets(settings, policy, 3, seed=5).mean() for policy in rivals.values()]
    assert exploration.race(settings, rivals, runs=3, seed=5)["regret"].tolist() == alone
