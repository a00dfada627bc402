"""Two filters for one user's interests, which fade towards the crowd's between impressions."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, roots_hermitenorm

from adcore.studies.interest.kernel import compiled, linearise

NODES, WEIGHTS = roots_hermitenorm(9)
WEIGHTS /= WEIGHTS.sum()


@dataclass(frozen=True, eq=False)
class Events:
    """In order of user and time. `gap` is the time since the user's last one: infinite at first."""

    gap: np.ndarray
    ad: np.ndarray
    clicks: np.ndarray
    impressions: np.ndarray


@dataclass(frozen=True, eq=False)
class Tastes:
    """An ad's log-odds are `base` plus `loadings` times interests of deviation `spread`."""

    base: np.ndarray
    loadings: np.ndarray
    spread: float
    half_life: float


@dataclass(frozen=True, eq=False)
class Tracked:
    """By event: the CTR expected before it, and its log evidence. By user: the last interests."""

    predicted: np.ndarray
    evidence: np.ndarray
    level: np.ndarray
    sd: np.ndarray

    @classmethod
    def empty(cls, events: Events, tastes: Tastes) -> "Tracked":
        users = (int(np.isinf(events.gap).sum()), tastes.loadings.shape[1])
        return cls(*np.empty((2, len(events.gap))), *np.empty((2, *users)))


def by_quadrature(events: Events, tastes: Tastes) -> Tracked:
    """Keep a normal belief, and match its mean and variance after each event."""
    out, k = Tracked.empty(events, tastes), tastes.loadings.shape[1]
    _match_moments(
        np.isinf(events.gap),
        0.5 ** (events.gap / tastes.half_life),
        np.array(events.ad, np.int64),
        np.array(events.clicks, float),
        np.array(events.impressions, float),
        np.array(tastes.base, float),
        np.array(tastes.loadings, float, order="C"),
        float(tastes.spread) ** 2,
        np.zeros((2, k)),
        np.zeros((k, k)),
        out.predicted,
        out.evidence,
        out.level,
        out.sd,
    )
    return out


@compiled
def _match_moments(
    first: np.ndarray,
    kept: np.ndarray,
    ads: np.ndarray,
    clicks: np.ndarray,
    shown: np.ndarray,
    base: np.ndarray,
    loadings: np.ndarray,
    crowd: float,
    work: np.ndarray,
    p: np.ndarray,
    predicted: np.ndarray,
    evidence: np.ndarray,
    levels: np.ndarray,
    sds: np.ndarray,
) -> None:
    k, x, spread, user = p.shape[0], work[0], work[1], -1
    for i in range(len(ads)):
        user += first[i]
        ad, fade = ads[i], kept[i]
        mean, variance = base[ad], 1e-12
        for a in range(k):
            x[a] *= fade
            for b in range(k):
                p[a, b] *= fade * fade
            p[a, a] += crowd * (1.0 - fade * fade)
            spread[a] = 0.0
            for b in range(k):
                spread[a] += p[a, b] * loadings[ad, b]
            mean += loadings[ad, a] * x[a]
            variance += loadings[ad, a] * spread[a]

        # The nodes follow the posterior, which many impressions can put far from the prior.
        reading, sampling, laplace = linearise(mean, variance, clicks[i], shown[i], mean)
        gain = variance / (variance + sampling)
        centre, width = gain * (reading - mean), math.sqrt(gain * sampling)
        mass = shift = square = rate = 0.0
        for node in range(len(NODES)):
            z = NODES[node]
            rate += WEIGHTS[node] / (1.0 + math.exp(-mean - math.sqrt(variance) * z))
            away = centre + width * z
            fit = clicks[i] * (mean + away) - shown[i] * math.log1p(math.exp(mean + away))
            weight = WEIGHTS[node] * math.exp(fit - laplace + 0.5 * (z * z - away**2 / variance))
            mass += weight
            shift += weight * away
            square += weight * away * away
        shift /= mass
        narrowing = (variance - square / mass + shift * shift) / variance**2
        predicted[i] = rate
        evidence[i] = laplace + math.log(mass * width / math.sqrt(variance))
        for a in range(k):
            x[a] += spread[a] * shift / variance
            for b in range(k):
                p[a, b] -= spread[a] * spread[b] * narrowing
            levels[user, a], sds[user, a] = x[a], math.sqrt(p[a, a])


def by_particles(events: Events, tastes: Tastes, count: int, seed: int) -> Tracked:
    """The bootstrap particle filter, which is exact in the limit of many particles."""
    out, rng = Tracked.empty(events, tastes), np.random.default_rng(seed)
    cloud, even = np.zeros((count, tastes.loadings.shape[1])), np.full(count, -np.log(count))
    users, log_weights = np.isinf(events.gap).cumsum() - 1, even
    last = np.diff(users, append=-1) != 0
    for i, fade in enumerate(0.5 ** (events.gap / tastes.half_life)):
        weights = np.exp(log_weights)
        if weights @ weights > 2 / count or np.isinf(events.gap[i]):
            marks = (np.arange(count) + rng.random()) / count
            cloud = cloud[np.searchsorted(weights.cumsum()[:-1], marks)]
            log_weights, weights = even, np.exp(even)
        cloud = fade * cloud + rng.normal(0, tastes.spread * np.sqrt(1 - fade**2), cloud.shape)
        log_odds = tastes.base[events.ad[i]] + cloud @ tastes.loadings[events.ad[i]]
        out.predicted[i] = weights @ expit(log_odds)
        fit = events.clicks[i] * log_odds - events.impressions[i] * np.logaddexp(0, log_odds)
        fit += log_weights
        out.evidence[i] = (top := fit.max()) + np.log(np.exp(fit - top).sum())
        log_weights = fit - out.evidence[i]
        if last[i]:
            weights = np.exp(log_weights)
            out.level[users[i]] = mean = weights @ cloud
            out.sd[users[i]] = np.sqrt(weights @ (cloud - mean) ** 2)
    return out
