"""Which group should a new ad borrow from? Held-out log loss decides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from adcore.studies.shrinkage.counts import cross
from adcore.studies.shrinkage.log import Log
from adcore.studies.shrinkage.model import Model, refine

NO_GROUPING = "(none)"
MOST_PAIRED = 8
# Nats that a layer must gain on the training part. A useless feature then ties with leaving it
# out, and cannot win on the held-out part by luck. Pairs are many, so they face a higher bar.
SINGLE_GAIN, PAIR_GAIN = 2.0, 4.0

Names = tuple[str, ...]


def title(names: Names) -> str:
    return " + ".join(names) or NO_GROUPING


@dataclass(frozen=True, eq=False)
class Choice:
    candidates: list[Names]  # best first, as are the table's rows
    table: pd.DataFrame
    order: Names  # the best candidate, in the order of its layers
    model: Model  # the best candidate, fitted on the training part


def build(log: Log, root: Model, names: Names, least_gain: float = 0.0) -> Model:
    """The model of one grouping, with a layer for each feature and one for their combination."""
    if not names:
        return root
    first = refine(root, log.features[names[0]].codes, True, least_gain)
    return _add_second(log, first, names, least_gain) if len(names) == 2 else first


def _add_second(log: Log, model: Model, pair: Names, least_gain: float) -> Model:
    second, both = log.features[pair[1]], log.groups(pair)
    if not _contains(log, *pair):
        model = refine(model, second.codes, model.layers == 0, least_gain)
    return refine(model, both, True, least_gain)


def _contains(log: Log, outer: str, inner: str) -> bool:
    """Whether each value of `inner` has one value of `outer`, as campaigns have one advertiser."""
    codes = log.features[inner].codes
    return bool(cross(codes, log.features[outer].codes).max() == codes.max())


def _candidates(log: Log, root: Model) -> Iterator[tuple[Names, Model]]:
    yield (), root
    singles = {name: build(log, root, (name,), SINGLE_GAIN) for name in log.features}
    yield from (((name,), model) for name, model in singles.items())
    ranked = sorted(singles, key=lambda name: -singles[name].score)
    for better, worse in combinations(ranked[:MOST_PAIRED], 2):
        # The better feature goes first, unless the other is useful and holds it.
        coarser = singles[worse] is not root and _contains(log, worse, better)
        pair = (worse, better) if coarser else (better, worse)
        model = _add_second(log, singles[pair[0]], pair, PAIR_GAIN)
        if coarser and model.score < singles[better].score + PAIR_GAIN:
            model = singles[better]
        yield pair, model


def choose(log: Log, root: Model) -> Choice:
    """Score each grouping on held-out impressions, with every ad treated as new.

    An ad's held-out impressions are predicted one after another, from a prior that only the other
    ads' training parts have shaped. So the score is that of an ad's whole youth.
    """
    held, baseline = log.held_out, root.evidence(log.held_out)
    total = held.impressions.sum() or np.nan
    rows, candidates = [], []
    best: tuple[float, Names, Model] = (0.0, (), root)
    # A candidate whose layers were dropped shares the model of a simpler one.
    judged = WeakKeyDictionary({root: (0.0, 0.0)})
    for order, model in _candidates(log, root):
        if model not in judged:
            gains = model.evidence(held) - baseline
            judged[model] = gains.sum(), gains.std() * np.sqrt(len(gains))
        gain, gain_se = judged[model]
        names = _as_given(order, list(log.features))
        candidates.append(names)
        rows.append(
            {
                "features": title(names),
                "groups": int(log.groups(names).max()) + 1,
                "log_loss": -(baseline.sum() + gain) / total,
                "gain": gain,
                "gain_se": gain_se,
                "converged": model.converged,
            }
        )
        if gain > best[0]:
            best = gain, order, model
    # Candidates come simplest first, and a stable sort keeps that order among ties.
    table = pd.DataFrame(rows).sort_values("gain", ascending=False, kind="stable")
    return Choice([candidates[i] for i in table.index], table.reset_index(drop=True), *best[1:])


def _as_given(names: Names, given: Sequence[str]) -> Names:
    return tuple(sorted(names, key=given.index))
