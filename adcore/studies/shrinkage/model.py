"""The prior mean of every ad, learnt from the other ads, one layer of groups at a time.

A cell's CTR is the overall mean times a factor for each layer. An ad's own clicks are left out of
the factors that it borrows, so they count once, and the fit is judged on ads it has not seen.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from adcore import beta_binomial
from adcore.beta_binomial import LOG_LIKENESS_BOUNDS, Prior, log_hyperprior
from adcore.studies.shrinkage.counts import Counts, cross, one_of_each

RATE_BOUNDS = (1e-12, 0.999)


@dataclass(frozen=True, eq=False)
class Model:
    counts: Counts  # what it was fitted to
    fitted: np.ndarray  # each cell's rate, from all ads
    borrowed: np.ndarray  # each cell's rate, from the other ads
    doubt: np.ndarray  # the relative variance of each ad's borrowed mean
    likeness: float
    layers: int = 0
    converged: bool = True

    def mean(self, counts: Counts) -> np.ndarray:
        """Each ad's prior mean: that of its groups, weighted by its impressions in `counts`."""
        return counts.average(self.borrowed).clip(*RATE_BOUNDS)

    def prior(self, counts: Counts) -> Prior:
        return Prior.from_likeness(self.mean(counts), self.likeness, self.doubt)

    def evidence(self, counts: Counts) -> np.ndarray:
        return self.prior(counts).log_evidence(counts.ad_clicks, counts.ad_impressions)

    @cached_property
    def score(self) -> float:
        return float(self.evidence(self.counts).sum() + log_hyperprior(np.log(self.likeness)))


def _loss(counts: Counts, mean: np.ndarray, doubt: np.ndarray, log_likeness: float) -> float:
    """Of the panel's ads, which `mean` and `doubt` describe."""
    prior = Prior.from_likeness(mean.clip(*RATE_BOUNDS), np.exp(log_likeness), doubt)
    panel = counts.panel
    evidence = prior.log_evidence(counts.ad_clicks[panel], counts.ad_impressions[panel])
    return -float(evidence.sum() + log_hyperprior(log_likeness))


def pooled(counts: Counts, shape: np.ndarray) -> Model:
    """One group for all ads. `shape` is each cell's rate up to a factor, as a pCTR gives it."""
    from scipy.optimize import minimize_scalar

    panel, clicks, impressions = counts.panel, counts.ad_clicks, counts.ad_impressions
    start = beta_binomial.fit(clicks[panel], impressions[panel]).mean
    rates = shape * start / np.average(shape, weights=counts.mix)
    mean = counts.average(rates)
    expected = impressions * mean

    def overall(log_likeness: float) -> tuple[float, np.ndarray, np.ndarray]:
        # However many impressions an ad has, it is one draw from the group, so it is discounted.
        discount = 1 / (1 + expected * np.exp(-log_likeness))
        # Half a click in one impression is Jeffreys' prior.
        seen, due = discount @ clicks + 0.5, discount @ expected + start
        others = (seen - discount * clicks).clip(0.5)
        return seen / due, others / (due - discount * expected).clip(start), 1 / others

    def loss(log_likeness: float) -> float:
        _, factor, doubt = overall(log_likeness)
        return _loss(counts, (mean * factor)[panel], doubt[panel], log_likeness)

    found = minimize_scalar(loss, bounds=LOG_LIKENESS_BOUNDS, options={"xatol": 0.01})
    whole, factor, doubt = overall(found.x)
    fitted, borrowed = rates * whole, rates * factor[counts.ad]
    return Model(counts, fitted, borrowed, doubt, np.exp(found.x), converged=found.success)


class Layer:
    """A factor for each group, on top of a parent model. A unit is one ad within one group.

    `nested` says that each group lies inside one group of every earlier layer.
    """

    def __init__(self, parent: Model, group: np.ndarray, nested: bool) -> None:
        self.counts = counts = parent.counts
        self.parent, self.nested, self.cell_group = parent, nested, group
        self.unit = counts.ad if len(group) == counts.ads else cross(counts.ad, group)
        self.ad, self.group = one_of_each(self.unit, counts.ad), one_of_each(self.unit, group)
        self.clicks = np.bincount(self.unit, counts.clicks)
        self.expected = np.bincount(self.unit, counts.impressions * parent.fitted)

    def _sums(self, likeness: float) -> tuple[np.ndarray, np.ndarray]:
        """Discounted clicks, seen and due: of each group, and of the other ads in each unit's."""
        own = np.array([self.clicks, self.expected], float)
        own /= 1 + self.expected / likeness
        whole = np.array([np.bincount(self.group, row) for row in own])
        others = whole.take(self.group, axis=1)
        others -= own
        return whole, others.clip(0, out=others)

    def signal(self) -> float:
        """A z-score for ads of one group erring the same way. It is far cheaper than a fit."""
        errors = (self.clicks - self.expected) / (1 + self.expected / self.parent.likeness)
        squared = errors**2
        total, squares = np.bincount(self.group, errors), np.bincount(self.group, squared)
        variance = 2 * np.sum(squares**2 - np.bincount(self.group, squared**2))
        return float(np.sum(total**2 - squares) / np.sqrt(variance)) if variance > 1e-12 else 0.0

    def fit(self) -> Model:
        """Choose how alike the groups are, and how alike the ads within them."""
        point = np.log([4.0, 2 * self.parent.likeness]).clip(*LOG_LIKENESS_BOUNDS)
        shift = self._shift()
        # The discounts depend on the answer, but so weakly that a second pass settles them.
        for step in (0.7, 0.2):
            whole, others = self._sums(np.exp(point[1]))
            others[1] *= shift
            point, converged = self._maximise(others, point, step)
        pull, likeness = np.exp(point)
        _, doubt = self._borrow(self.ad, self._part, others, self.parent.doubt, pull)
        return replace(
            self.parent,
            fitted=self.parent.fitted * ((pull + whole[0]) / (pull + whole[1]))[self.cell_group],
            borrowed=self.parent.borrowed * ((pull + others[0]) / (pull + others[1]))[self.unit],
            doubt=doubt,
            likeness=likeness,
            layers=self.parent.layers + 1,
            converged=self.parent.converged and converged,
        )

    def _shift(self) -> np.ndarray | float:
        """Leaving an ad out of the earlier layers moves what its nested neighbours are due."""
        if not self.nested:
            return 1.0
        ratio = self.parent.borrowed / self.parent.fitted
        return np.bincount(self.unit, ratio) / np.bincount(self.unit)

    @cached_property
    def _part(self) -> np.ndarray:
        """What each unit adds to its ad's prior mean under the parent."""
        return np.bincount(self.unit, self.counts.mix * self.parent.borrowed)

    def _borrow(
        self, ad: np.ndarray, part: np.ndarray, others: np.ndarray, doubt: np.ndarray, pull: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ads' prior means and the doubt in them, from their units and the parent's doubt."""
        seen, due = pull + others
        part = part * seen / due
        mean = np.bincount(ad, part)
        share = part / mean[ad]
        if self.nested:  # a well-known group corrects the error of the layers that hold it
            doubt = doubt * np.bincount(ad, share * pull / seen) ** 2
        return mean, doubt + np.bincount(ad, share**2 / seen)

    def _maximise(
        self, others: np.ndarray, start: np.ndarray, step: float
    ) -> tuple[np.ndarray, bool]:
        from scipy.optimize import minimize

        panel = self.counts.panel
        units = np.flatnonzero(np.isin(self.ad, panel, kind="table"))
        ad = np.searchsorted(panel, self.ad[units])
        of_panel = ad, self._part[units], others.take(units, axis=1), self.parent.doubt[panel]

        def loss(point: np.ndarray) -> float:
            mean, doubt = self._borrow(*of_panel, np.exp(point[0]))
            return _loss(self.counts, mean, doubt, point[1]) - log_hyperprior(point[0])

        simplex = start - step * np.array([[0, 0], [1, 0], [0, 1]])
        options = {"initial_simplex": simplex, "xatol": 0.05, "fatol": np.inf}
        bounds = [LOG_LIKENESS_BOUNDS] * 2
        found = minimize(loss, start, method="Nelder-Mead", bounds=bounds, options=options)
        return found.x, bool(found.success)


def refine(parent: Model, group: np.ndarray, nested: bool, least_gain: float) -> Model:
    """Add a layer, unless it improves the log evidence by less than `least_gain`."""
    layer = Layer(parent, group, nested)
    if layer.signal() <= least_gain / 2:
        return parent
    model = layer.fit()
    return model if model.score - parent.score > least_gain else parent
