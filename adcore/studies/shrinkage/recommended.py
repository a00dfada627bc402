"""Empirical Bayes from end to end: choose the grouping, fit it to all the data, and shrink."""

from dataclasses import dataclass

import numpy as np

from adcore.studies.shrinkage.counts import cross
from adcore.studies.shrinkage.grouping import Choice, Names, build, choose
from adcore.studies.shrinkage.log import Log
from adcore.studies.shrinkage.model import RATE_BOUNDS, Model
from adcore.studies.shrinkage.pctr import Hint, read_hint
from adcore.studies.shrinkage.posterior import Shrunk, shrink


@dataclass(frozen=True, eq=False)
class Fit:
    choice: Choice
    model: Model
    shrunk: Shrunk
    hint: Hint
    pctr_power: float

    @property
    def names(self) -> Names:
        return self.choice.candidates[0]

    @property
    def starts(self) -> np.ndarray:
        """Where a new ad would start, for each cell."""
        return self.model.fitted.clip(*RATE_BOUNDS)


def fit_recommended(log: Log) -> Fit:
    hint, counts = read_hint(log), log.counts
    choice = choose(log, hint.fit(log.training, lambda root: root)[0])
    model, power = hint.fit(counts, lambda root: build(log, root, choice.order))
    # An ad that spans several groups takes its likeness from the group of its largest cell.
    stratum = cross(log.groups(choice.order)[counts.largest_cells()], hint.known)
    return Fit(choice, model, shrink(counts, model, stratum), hint, power)
