"""The posterior of the model's parameters, as a few weighted draws.

A short series cannot tell how fast interest moves. Fixing the parameters at their best fit would
then give intervals that are too narrow, so the filter is averaged over them.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, softmax

from adcore.studies.interest import kalman
from adcore.studies.interest.blocks import Market
from adcore.studies.interest.dynamics import Dynamics

# Work is counted in entries of the covariance matrix touched, never in seconds, so that a result
# does not depend on the machine.
WORK_PER_LIKELIHOOD = 2e7
WORK_FOR_AVERAGING = 1e8
MOST_STEPS = 2000
PROPOSALS, MOST_DRAWS, FEWEST_DRAWS = 256, 64, 8
WORK_PER_THREAD = 2e7
STEP = 1e-4
REACH = 6.0
Sample = list[tuple[np.ndarray, kalman.Readings]]


@dataclass(frozen=True, eq=False)
class Posterior:
    """`points` and `weights` are averaged over. `spread` is a larger sample, for description."""

    points: np.ndarray
    weights: np.ndarray
    spread: np.ndarray


def _work(market: Market, ads: np.ndarray, steps: np.ndarray) -> float:
    """Of filtering one audience."""
    rows = market.served[:, steps][:, :, ads].mean() * len(ads) * (1 + market.pooled)
    return len(steps) * (rows + 3) * (market.states(ads) ** 2 + 400)


def _sample(market: Market, rng: np.random.Generator) -> Sample:
    """The readings to learn from: all of them, or random audiences and blocks if they are many."""
    active = np.flatnonzero(market.served.any(axis=(0, 2)))
    steps = np.arange(max(0, active[-1] + 1 - MOST_STEPS), active[-1] + 1)
    blocks = [market.blocks[i] for i in rng.permutation(len(market.blocks))]
    blocks.sort(key=lambda ads: not market.served[:, steps][:, :, ads].any())
    work = np.cumsum([_work(market, ads, steps) for ads in blocks[:8]])
    taken = max(1, int(np.sum(work * min(len(market.served), 3) <= WORK_PER_LIKELIHOOD)))
    count = min(len(market.served), max(3, int(WORK_PER_LIKELIHOOD / work[taken - 1])))
    sample = []
    for ads in blocks[:taken]:
        # Larger audiences say more, and are likelier to be drawn.
        size = market.shown[:, steps][:, :, ads].sum(axis=(1, 2)) ** 0.5 + 1e-9
        audiences = np.sort(rng.choice(len(size), count, replace=False, p=size / size.sum()))
        sample.append((ads, market.readings(ads, audiences, steps)))
    return sample


class _Likelihood:
    """Of a sample, as terms by audience and period, each less its value at the prior's centre."""

    def __init__(self, dynamics: Dynamics, sample: Sample) -> None:
        self.dynamics, self.sample = dynamics, sample
        self.work = [
            len(part.values) * _work(dynamics.market, ads, np.arange(part.values.shape[1]))
            for ads, part in sample
        ]
        self.baseline = self._terms(np.zeros((1, dynamics.dimensions)))
        self._known: dict[bytes, tuple[float, np.ndarray]] = {}

    def _terms(self, points: np.ndarray) -> np.ndarray:
        points, terms = points.clip(-REACH, REACH), []
        for (ads, part), work in zip(self.sample, self.work, strict=True):
            threads = min(max(int(len(points) * work / WORK_PER_THREAD), 1), os.cpu_count() or 1)
            run = kalman.run(self.dynamics.models(points, ads), part, keep=False, threads=threads)
            terms.append(run.likelihood.reshape(len(points), -1))
        return np.hstack(terms)

    def log_posterior(self, points: np.ndarray) -> np.ndarray:
        return (self._terms(points) - self.baseline).sum(axis=1) - (points**2).sum(axis=1) / 2

    def with_scores(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The log likelihood, and each term's slopes. A search ends and resumes at one point."""
        if (key := point.tobytes()) not in self._known:
            terms = self._terms(point + STEP * np.eye(len(point) + 1, len(point), -1))
            self._known = {key: (np.sum(terms[0] - self.baseline), (terms[1:] - terms[0]) / STEP)}
        return self._known[key]


def _find_mode(likelihood: _Likelihood) -> tuple[np.ndarray, np.ndarray]:
    """The posterior's mode, and a root of the covariance there."""
    from scipy.optimize import minimize

    def shape_at(point: np.ndarray) -> np.ndarray:
        """The scores' outer product stands for the information."""
        scores = likelihood.with_scores(point)[1]
        return np.linalg.inv(np.linalg.cholesky(scores @ scores.T + np.eye(len(point)))).T

    def loss(move: np.ndarray, origin: np.ndarray, root: np.ndarray) -> tuple[float, np.ndarray]:
        point = origin + root @ move
        height, scores = likelihood.with_scores(point)
        return point @ point / 2 - height, root.T @ (point - scores.sum(axis=1))

    mode = np.zeros(likelihood.dynamics.dimensions)
    root = shape_at(mode)
    # The search runs in units of the posterior's spread, which are renewed as it goes.
    for _ in range(4):
        options = {"maxfun": 10, "maxiter": 8, "gtol": 0.1, "ftol": 0}
        found = minimize(loss, 0 * mode, (mode, root), "L-BFGS-B", jac=True, options=options)
        mode = (mode + root @ found.x).clip(-REACH, REACH)
        root = shape_at(mode)
        if found.success:
            break
    return mode, root


def learn(dynamics: Dynamics, seed: int) -> Posterior:
    """Find the mode, propose around it, and weight the proposals by how well they fit."""
    market, rng = dynamics.market, np.random.default_rng(seed)
    likelihood = _Likelihood(dynamics, _sample(market, rng))
    mode, root = _find_mode(likelihood)
    points, weights = _weighted_draws(likelihood.log_posterior, mode, root, rng)
    spread = points[_resample(weights, len(points))]
    everything = np.arange(market.served.shape[1])
    work = len(market.served) * sum(_work(market, ads, everything) for ads in market.blocks)
    draws = min(MOST_DRAWS, int(WORK_FOR_AVERAGING / work))
    if min(draws, 1 / (weights @ weights)) < FEWEST_DRAWS:  # the mode is better than a stray few
        return Posterior(mode[None], np.ones(1), spread)
    chosen, repeats = np.unique(_resample(weights, draws), return_counts=True)
    return Posterior(points[chosen], repeats / draws, spread)


def _weighted_draws(
    log_posterior: Callable[[np.ndarray], np.ndarray],
    mode: np.ndarray,
    root: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Importance sampling from a split normal.

    Data often rule out a large noise and say nothing against a small one, so each side of each
    axis is scaled by how fast the posterior falls there.
    """
    heights = log_posterior(mode + 2 * np.vstack([0 * mode, root.T, -root.T]))
    falls = np.maximum(heights[0] - heights[1:], 1)
    up, down = np.sqrt(2 / falls).reshape(2, -1)
    normals = _balanced_normals(PROPOSALS, len(mode), rng)
    scales = np.where(normals > 0, up, down)
    points = (mode + (scales * normals) @ root.T).clip(-REACH, REACH)
    weights = softmax(log_posterior(points) + (normals**2 / 2 + np.log(scales)).sum(axis=1))
    # Truncation stops one lucky proposal from standing for the whole posterior.
    weights = np.minimum(weights, 1 / np.sqrt(PROPOSALS))
    return points, weights / weights.sum()


def _balanced_normals(count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """A Latin hypercube, with each draw followed by its mirror image."""
    strata = np.tile((np.arange(count // 2) + 0.5) / (count // 2), (size, 1))
    half = ndtri(rng.permuted(strata, axis=1).T)
    return np.stack([half, -half], axis=1).reshape(count, size)


def _resample(weights: np.ndarray, count: int) -> np.ndarray:
    return np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) / count)
