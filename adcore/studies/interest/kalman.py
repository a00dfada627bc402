"""A Kalman filter and smoother for levels with velocities, over many series and many models."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from adcore.threads import in_threads

UPDATES = ("pull", "precision", "reading", "noise_share", "sampling", "surprise", "jump")
SIDE_BY_SIDE = 32
CACHE_LINE = 8


@dataclass(frozen=True, eq=False)
class Models:
    """State-space models of one shape, stacked along the first axis.

    The state is `pairs` levels, then their velocities, then anything else. A step adds each
    velocity to its level, multiplies the state by `persistence`, and adds noise whose covariance
    is `shocks`. `start` is the state one step before the first reading.

    With `jump_rate`, row j must read level j with a weight of 1. The jump of a level below `twin`
    moves the level `twin` places on as well.
    """

    pairs: int
    start: np.ndarray
    start_covariance: np.ndarray
    persistence: np.ndarray
    shocks: np.ndarray
    noise_scale: np.ndarray | float = 1.0
    jump_rate: np.ndarray | float = 0.0
    twin: int = 0

    @cached_property
    def plain(self) -> tuple[Any, ...]:
        """As the kernel takes them."""
        arrays = map(_plain, (self.start, self.start_covariance, self.persistence, self.shocks))
        return *arrays, _plain(self.jump_rate, self.start.shape[:1]), self.pairs, self.twin


@dataclass(frozen=True, eq=False)
class Readings:
    """Arrays by series, step and row. A value of NaN is missing.

    A row reads `design @ state`, with the last states weighted by `regressors`, plus noise of
    variance `noise`. With `trials`, that reading plus `offset` is the log-odds of a binomial
    count. `weights` multiply each row's part in the likelihood.
    """

    design: np.ndarray
    values: np.ndarray
    noise: np.ndarray | float
    trials: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 0)))
    offset: np.ndarray | float = 0.0
    regressors: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 0, 0)))
    weights: np.ndarray | float = 1.0

    @cached_property
    def plain(self) -> tuple[np.ndarray, ...]:
        """As the kernel takes them. The same readings are filtered under many models."""
        shape = self.values.shape
        return (
            _plain(self.design),
            _plain(self.regressors),
            _plain(self.values),
            _plain(self.trials),
            _plain(self.noise, shape),
            _plain(self.offset, self.trials.shape),
            _plain(self.weights, shape[2:]),
        )


@dataclass(frozen=True, eq=False)
class Filtered:
    """Arrays by model, series and step. `scores` and `information` turn them into smoothed ones."""

    likelihood: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    stacked_updates: np.ndarray
    scores: np.ndarray
    information: np.ndarray

    @property
    def updates(self) -> dict[str, np.ndarray]:
        return dict(zip(UPDATES, self.stacked_updates, strict=True))

    def read(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of `rows @ state`, given the readings so far."""
        mean = np.einsum("...rn,...n->...r", rows, self.means)
        return mean, _dot(rows @ self.covariances, rows)

    def with_constants_known(self, first: int) -> "Filtered":
        """Treat the states from `first` on, which never move, as parameters of the whole series.

        The covariances are those of the new means' errors. This needs the smoother's pass.
        """
        cross = self.covariances[..., first:]
        slopes = cross @ np.linalg.inv(cross[..., first:, :])
        learnt = self.means[:, :, -1:, first:] - self.means[..., first:]
        means = self.means + (slopes @ learnt[..., None])[..., 0]
        revision = self.covariances @ (self.information @ cross)
        gained = (revision - slopes @ revision[..., first:, :] / 2) @ slopes.mT
        covariances = self.covariances - gained - gained.mT
        return replace(self, means=means, covariances=covariances)

    def read_smoothed(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same, given all the readings."""
        mean, variance = self.read(rows)
        spread = rows @ self.covariances
        shift = np.einsum("...rn,...n->...r", spread, self.scores)
        return mean + shift, variance - _dot(spread @ self.information, spread)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...n,...n->...", first, second)


def _plain(values: np.ndarray | float, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Writable, contiguous floats: any other kind of array would compile the kernel again."""
    array = np.asarray(values, float, "C")
    if array.flags.writeable and shape in (None, array.shape):
        return array
    copy = np.empty(shape or array.shape)
    copy[...] = array
    return copy


def _aligned(*shape: int) -> np.ndarray:
    """Room for runs side by side. A vector that straddles two cache lines is loaded twice."""
    if shape[-1] < CACHE_LINE:
        return np.zeros(shape)
    room = np.zeros(math.prod(shape) + CACHE_LINE)
    skip = -room.ctypes.data // room.itemsize % CACHE_LINE
    return room[skip : skip - CACHE_LINE].reshape(shape)


def _width(runs: int, threads: int) -> int:
    """How many runs go side by side. Beyond a few, padding to whole vectors is faster."""
    if runs <= CACHE_LINE // 2:
        return max(runs, 1)
    return min(math.ceil(runs / threads / CACHE_LINE) * CACHE_LINE, SIDE_BY_SIDE)


def run(
    models: Models, readings: Readings, *, keep: bool = True, smooth: bool = False, threads: int = 1
) -> Filtered:
    """Filter each series under each model. Without `keep`, only the likelihood is stored."""
    import adcore.studies.interest.kernel as kernel

    (count, n), shape = models.start.shape, readings.values.shape
    runs, width = (count, *shape[:2]), _width(count * shape[0], threads)
    kept, traced = runs if keep else (0, 0, 0), runs if smooth else (0, 0, 0)
    likelihood, means, covariances = np.zeros(runs), np.empty((*kept, n)), np.empty((*kept, n, n))
    gains, updates = np.zeros((*traced, shape[2], n)), np.zeros((len(UPDATES), *traced, shape[2]))
    given = *models.plain, _plain(models.noise_scale, (count, shape[2])), *readings.plain
    wanted = likelihood, means, covariances, gains, updates

    def forward(share: int) -> None:
        work = _aligned(2, n, n, width), _aligned(5, n, width), np.empty((5, width))
        places = np.empty((2, width), np.int64)
        arguments: tuple[Any, ...] = *given, *work, places, *wanted, share, threads
        kernel.forward(*arguments)

    in_threads(forward, range(threads))
    scores, information = np.zeros((*traced, n)), np.zeros((*traced, n, n))
    if smooth:
        persistence, work = _plain(models.persistence), np.zeros((2, n))
        design, regressors = readings.plain[:2]
        kernel.backward(
            persistence, models.pairs, design, regressors, gains, updates, work, scores, information
        )
    return Filtered(likelihood, means, covariances, updates, scores, information)
