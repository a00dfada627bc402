"""Poisson regression with a free level per stratum, on counts by stratum, state and position.

Both estimators and both tests are this one model: clicks = level * baseline * exp(x @ beta).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

# Precisions of priors on the coefficients. They keep a fit finite where a position has no clicks.
SLOPE_PRIOR = 1e-4
CURVE_PRIOR = 0.25


@dataclass(frozen=True, eq=False)
class Counts:
    """Clicks, and the clicks that the baseline expects, by stratum, state and position."""

    clicks: np.ndarray
    baseline: np.ndarray

    def plus(self, other: "Counts", factor: float) -> "Counts":
        return Counts(self.clicks + factor * other.clicks, self.baseline + factor * other.baseline)


@dataclass(frozen=True, eq=False)
class Fit:
    """Covariates have the axes of the counts, of length 1 where they do not vary, and one more."""

    counts: Counts
    x: np.ndarray
    beta: np.ndarray
    prior: float

    @cached_property
    def _levels(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Which strata have a baseline, the clicks per unit of it, and the log likelihood."""
        predictor = self.x @ self.beta
        predictor = predictor - predictor.max(axis=(1, 2), keepdims=True)
        shape = np.exp(np.maximum(predictor, -500))
        total = (self.counts.baseline * shape).sum(axis=(1, 2), keepdims=True)
        usable = total > 0
        clicks, total = self.counts.clicks * usable, np.where(usable, total, 1)
        rate = clicks.sum(axis=(1, 2), keepdims=True) * shape / total
        return usable, rate, float((clicks * (predictor - np.log(total))).sum())

    @property
    def rate(self) -> np.ndarray:
        return self._levels[1]

    @cached_property
    def expected(self) -> np.ndarray:
        return self.counts.baseline * self.rate

    def centred(self, z: np.ndarray) -> np.ndarray:
        """Covariates less their mean in each stratum, whose level takes that up."""
        weights = self.expected[..., None]
        total = weights.sum(axis=(1, 2), keepdims=True)
        mean = (weights * z).sum(axis=(1, 2), keepdims=True) / np.where(total > 0, total, 1)
        return (z - mean) * np.broadcast_to(self._levels[0][..., None], weights.shape)

    def score(self, z: np.ndarray) -> np.ndarray:
        return np.tensordot(self.counts.clicks - self.expected, self.centred(z), 3)

    def information(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        weighted = self.centred(first) * self.expected[..., None]
        return np.tensordot(weighted, self.centred(second), ((0, 1, 2), (0, 1, 2)))

    @cached_property
    def precision(self) -> np.ndarray:
        return self.information(self.x, self.x) + self.prior * np.eye(len(self.beta))

    @property
    def loss(self) -> float:
        return self.prior * float(self.beta @ self.beta) / 2 - self._levels[2]

    def explained(self, z: np.ndarray) -> np.ndarray:
        """The coefficients of further covariates on the model's own."""
        return np.linalg.solve(self.precision, self.information(self.x, z))


def fit(counts: Counts, x: np.ndarray, prior: float, start: np.ndarray | None = None) -> Fit:
    """Maximise the likelihood, with the levels profiled out."""
    scale = max(counts.clicks.sum(), 1)

    def loss(beta: np.ndarray) -> tuple[float, np.ndarray]:
        at = Fit(counts, x, beta, prior)
        return at.loss / scale, (prior * beta - at.score(x)) / scale

    def curvature(beta: np.ndarray) -> np.ndarray:
        return Fit(counts, x, beta, prior).precision / scale

    start = np.zeros(x.shape[-1]) if start is None else start
    best = minimize(loss, start, jac=True, hess=curvature, method="trust-exact", tol=1e-7).x
    # The loss is too flat to resolve the last digits, which one Newton step gives.
    return Fit(counts, x, best - np.linalg.solve(curvature(best), loss(best)[1]), prior)


def line(depth: int) -> np.ndarray:
    """The covariate of a steady change per exposure."""
    return np.arange(depth, dtype=float).reshape(1, 1, depth, 1)


def bend(depth: int) -> np.ndarray:
    """The covariates of a change that may fade or quicken."""
    steps = line(depth)
    return np.concatenate([steps, np.log1p(steps)], axis=-1) if depth > 2 else steps


def steps(depth: int) -> np.ndarray:
    """The covariates of a free level at each position after the first."""
    return np.eye(depth)[None, None, :, 1:]


@dataclass(frozen=True, eq=False)
class Panel:
    """What each chain adds to the counts, as matrices of chains by flattened cell.

    A chain's baseline is the same at every position, so `reach` stores it once, at the last.
    """

    shape: tuple[int, int, int]
    clicks: sparse.csr_array
    reach: sparse.csr_array

    @cached_property
    def counts(self) -> Counts:
        last = self.reach.sum(axis=0).reshape(self.shape)
        baseline = last[..., ::-1].cumsum(axis=-1)[..., ::-1]
        # Entries that cancel leave rounding error, which must not pass for a baseline.
        baseline[baseline < 1e-9 * np.abs(last).max()] = 0
        return Counts(self.clicks.sum(axis=0).reshape(self.shape), baseline)

    def plus(self, other: "Panel", factor: float) -> "Panel":
        return Panel(
            self.shape, self.clicks + factor * other.clicks, self.reach + factor * other.reach
        )

    def by_user(self, user: np.ndarray) -> "Panel":
        """A row per user, for `scores`. Chains are in order of user, so no entry is copied."""
        bounds = np.append(0, np.bincount(user).cumsum())
        clicks, reach = (
            sparse.csr_array((m.data, m.indices, m.indptr[bounds]), (len(bounds) - 1, m.shape[1]))
            for m in (self.clicks, self.reach)
        )
        return Panel(self.shape, clicks, reach)

    def expected(self, fitted: Fit, value: np.ndarray) -> np.ndarray:
        """For each chain, a value of the cells summed over the clicks that the fit expects."""
        return self.reach @ (fitted.rate * value).cumsum(axis=-1).ravel()

    def scores(self, fitted: Fit, z: np.ndarray) -> np.ndarray:
        """Each chain's part in the score of one covariate."""
        centred = fitted.centred(z)[..., 0]
        return self.clicks @ centred.ravel() - self.expected(fitted, centred)


def entries(
    chains: int,
    shape: tuple[int, int, int],
    chain: np.ndarray,
    cell: tuple[np.ndarray | int, ...],
    weight: np.ndarray,
) -> sparse.csr_array:
    """One matrix of a panel. A cell is a stratum, a state and a position."""
    at = chain.astype(np.int32), np.ravel_multi_index(cell, shape).astype(np.int32)
    return sparse.csr_array((weight, at), shape=(chains, int(np.prod(shape))))
