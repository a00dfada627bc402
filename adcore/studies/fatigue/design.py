"""A way of comparing positions, and what it estimates, with users as the clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from adcore.studies.fatigue import poisson
from adcore.studies.fatigue.poisson import Fit, Panel

FEWEST_CLICKS = 10
MOST_BLUR = 0.75


@dataclass(frozen=True, eq=False)
class Effect:
    """A log ratio of CTRs. `influence` is each user's part in its error."""

    value: float
    influence: np.ndarray
    variance: float

    @property
    def se(self) -> float:
        return float(np.sqrt(self.variance))

    @property
    def degrees_of_freedom(self) -> float:
        """Satterthwaite's: few where a few users make up the variance."""
        return max(
            self.variance**2 / max(float((self.influence**2) @ self.influence**2), 1e-300), 2
        )

    def interval(self, level: float) -> tuple[float, float]:
        reach = float(stdtrit(self.degrees_of_freedom, (1 + level) / 2)) * self.se
        return self.value - reach, self.value + reach


@dataclass(frozen=True, eq=False)
class Nuisance:
    """An estimated quantity on which a panel depends, and the panel's change per unit of it."""

    change: Panel
    effect: Effect


@dataclass(frozen=True, eq=False)
class Design:
    """`blur` sums, over the panel's clicks, the variance of positions that ties left open.

    `doubt` is the variance of a slope that comes from the calendar, and not from these clicks.
    """

    panel: Panel
    user: np.ndarray
    blur: float
    doubt: float
    nuisance: Nuisance | None = None

    @property
    def depth(self) -> int:
        return self.panel.shape[-1]

    @cached_property
    def _users(self) -> Panel:
        return self.panel.by_user(self.user)

    @cached_property
    def line(self) -> Fit:
        return poisson.fit(self.panel.counts, poisson.line(self.depth), poisson.SLOPE_PRIOR)

    @cached_property
    def bent(self) -> Fit:
        return poisson.fit(self.panel.counts, poisson.bend(self.depth), poisson.CURVE_PRIOR)

    @property
    def slope_weights(self) -> np.ndarray:
        """What turns the coefficients of a bent curve into the slope that this design would see.

        Designs weigh the positions differently, so their slopes are comparable only this way.
        """
        return self.line.explained(self.bent.x)[0]

    @cached_property
    def blurred_share(self) -> float:
        """The share of the spread of positions that lies within ties, and so shows no fatigue."""
        # A fit that ran off to infinity has no information left, so the flat one is a floor.
        flat = Fit(self.panel.counts, self.line.x, np.zeros(1), poisson.SLOPE_PRIOR)
        return self.blur / float(max(flat.precision[0, 0], self.line.precision[0, 0]))

    @property
    def has_evidence(self) -> bool:
        repeats = (self.line.expected > 0) & (np.arange(self.depth) > 0)
        users = np.count_nonzero(np.bincount(self.user, self.panel.clicks @ repeats.ravel()))
        # A slope with no precision has run off to infinity: every click is at a chain's end.
        is_finite = self.line.precision[0, 0] > 1
        return bool(users >= FEWEST_CLICKS and is_finite and self.blurred_share <= MOST_BLUR)

    @cached_property
    def slope(self) -> Effect:
        """The log of the factor by which each further exposure multiplies the CTR."""
        return self.effect(self.line, np.array([self.sharpening]))

    @property
    def sharpening(self) -> float:
        """Ties flatten a slope by their share of the information. This factor undoes that."""
        return 1 / (1 - min(self.blur / float(self.line.precision[0, 0]), MOST_BLUR))

    def effect(self, fitted: Fit, contrast: np.ndarray) -> Effect:
        """A combination of the fit's coefficients, with the sandwich variance."""
        direction = (fitted.x @ np.linalg.solve(fitted.precision, contrast))[..., None]
        influence = self._users.scores(fitted, direction)
        doubt = self.doubt * float(contrast @ fitted.explained(self.line.x)[:, 0]) ** 2
        if self.nuisance:
            source, change = self.nuisance.effect, self.nuisance.change.counts
            moved = change.clicks - change.baseline * fitted.rate
            sensitivity = float((moved * fitted.centred(direction)[..., 0]).sum())
            influence += sensitivity * source.influence
            doubt += sensitivity**2 * (source.variance - source.influence @ source.influence)
        return Effect(
            float(contrast @ fitted.beta), influence, float(influence @ influence + doubt)
        )

    def free_curve(self, level: float) -> np.ndarray:
        """Rows of the log CTR relative to the first position, its lower limit and its upper."""
        fitted = poisson.fit(self.panel.counts, poisson.steps(self.depth), poisson.CURVE_PRIOR)
        # With few clicks at a position the sandwich is too hopeful, so the model's is a floor.
        weights = self.panel.clicks.data
        floors = np.diag(np.linalg.inv(fitted.precision)) * (weights @ weights) / weights.sum()
        rows = [(0.0, 0.0, 0.0)]
        for contrast, floor in zip(np.eye(self.depth - 1), floors, strict=True):
            found = self.effect(fitted, contrast)
            found = Effect(found.value, found.influence, max(found.variance, floor))
            rows.append((found.value, *found.interval(level)))
        return self._where_seen(np.array(rows).T)

    def smooth_curve(self, level: float) -> np.ndarray:
        """The same rows for a curve of two coefficients, steady enough to set a cap by."""
        effects = (self.effect(self.bent, self.sharpening * row) for row in self.bent.x[0, 0])
        return self._where_seen(np.array([(e.value, *e.interval(level)) for e in effects]).T)

    def _where_seen(self, rows: np.ndarray) -> np.ndarray:
        return np.where(self.line.expected.sum(axis=(0, 1)) > 0, rows, np.nan)
