"""The policies that the auction can run, and the race between them."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field
from scipy.special import stdtrit

from adcore.beta_binomial import Prior
from adcore.parameters import Level, Seed, checked
from adcore.studies.exploration import article, budget
from adcore.studies.exploration.auction import VISIT, Policy, Server, World, play
from adcore.studies.exploration.thompson import chance_best
from adcore.threads import one_blas_thread

RECOMMENDED = "Trial budgets"
ARTICLES = ("Epsilon-greedy", "With the exit rule", "With the dynamic epsilon")
THOMPSON_DRAWS = 100


def epsilon_greedy(
    epsilon: float = 0.1,
    impression_threshold: float = np.inf,
    click_threshold: float = np.inf,
    relative_ctr: ArrayLike | None = None,
    smoothing: float = 100,
) -> Policy:
    """Thresholds add the exit rule. A fatigue curve, by exposure, makes epsilon dynamic."""
    rule = article.ExitRule(impression_threshold, click_threshold)
    rate = np.asarray(epsilon)
    if relative_ctr is not None:
        curve = np.asarray(relative_ctr, float)
        curve = curve[np.minimum(np.arange(len(VISIT)), len(curve) - 1)]
        rate = article.dynamic_epsilon(epsilon, curve)[:, None, None]

    def policy(server: Server) -> np.ndarray:
        pool = ~rule.known(server.clicks, server.impressions)
        return article.split(server.bids * server.pctr(smoothing), pool, rate)

    return policy


def thompson_flat(server: Server) -> np.ndarray:
    return _thompson(server, Prior(0.5, 2.0))


def thompson_learnt(server: Server) -> np.ndarray:
    return _thompson(server, server.prior)


def _thompson(server: Server, prior: Prior) -> np.ndarray:
    posterior = prior.posterior(server.clicks, server.impressions)
    return chance_best(posterior, server.bids, THOMPSON_DRAWS, server.rng)


def trial_budgets(server: Server) -> np.ndarray:
    """What `allocate` does."""
    counts, world = (server.clicks, server.impressions), server.world
    return budget.split(server.prior, *counts, server.bids, world.batch, world.horizon)


def lineup(
    epsilon: float,
    impression_threshold: float,
    click_threshold: float,
    relative_ctr: Sequence[float] | np.ndarray,
) -> dict[str, Policy]:
    """The article's three policies, Thompson sampling with two priors, and the recommended one."""
    rule = epsilon, impression_threshold, click_threshold
    steps = epsilon_greedy(epsilon), epsilon_greedy(*rule), epsilon_greedy(*rule, relative_ctr)
    return {
        **dict(zip(ARTICLES, steps, strict=True)),
        "Thompson, flat prior": thompson_flat,
        "Thompson, learnt prior": thompson_learnt,
        RECOMMENDED: trial_budgets,
    }


def regrets(world: World, policy: Policy, runs: int, seed: int = 0) -> np.ndarray:
    """For each run, the share of the best possible value that the policy lost."""
    earned, best = np.sum([(r.earned, r.best) for r in play(world, policy, runs, seed)], axis=0)
    return 1 - earned / best


def _regrets_of_all(world: World, policies: list[Policy], runs: int, seed: int) -> np.ndarray:
    """Thompson sampling spends its time in draws that release the GIL, so it plays alongside.

    The others take turns, since a caller's policies may share state.
    """
    with ThreadPoolExecutor() as pool:
        aside = {
            i: pool.submit(regrets, world, policy, runs, seed)
            for i, policy in enumerate(policies)
            if policy in (thompson_flat, thompson_learnt)
        }
        lost = {i: regrets(world, p, runs, seed) for i, p in enumerate(policies) if i not in aside}
    return np.array([aside[i].result() if i in aside else lost[i] for i in range(len(policies))])


@checked
@one_blas_thread()
def race(
    world: World,
    policies: Mapping[str, Policy],
    *,
    runs: Annotated[int, Field(ge=2, le=1000)] = 12,
    level: Level = 0.95,
    seed: Seed = 0,
) -> pd.DataFrame:
    """Each policy's mean regret over runs with the same ads, and an interval for that mean."""
    lost = _regrets_of_all(world, list(policies.values()), runs, seed)
    mean = lost.mean(axis=1)
    margin = stdtrit(runs - 1, (1 + level) / 2) * lost.std(axis=1, ddof=1) / np.sqrt(runs)
    bounds = {"lower": np.maximum(mean - margin, 0), "upper": mean + margin}
    return pd.DataFrame({"policy": list(policies), "regret": mean, **bounds})
