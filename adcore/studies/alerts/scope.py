"""Whether an ad fell everywhere, or one placement explains its spell under the floor."""

import numpy as np
import pandas as pd

from adcore.studies.alerts.looks import Looks

BEFORE_HOURS = 14 * 24
LEAST_CLICKS_BEFORE = 20
_PAIR = 2**32  # a spell times this, plus a placement, is a quicker index than a MultiIndex


def culprits(
    cells: Looks, kept: np.ndarray | None, spells: pd.DataFrame, scale: np.ndarray
) -> np.ndarray:
    """For each spell, the placement that explains it or that set off its alert, or -1."""
    ad, first, last = (spells[column].to_numpy() for column in ("ad", "first_hour", "last_hour"))
    soon = np.minimum(last, spells["alert_hour"].to_numpy() + 24)

    def between(since: np.ndarray, until: np.ndarray) -> pd.DataFrame:
        totals = cells.over_spans(ad, since, until, apart=True, kept=kept)
        return _against_the_rest(totals, scale[ad])

    before = between(first - BEFORE_HOURS, first - 1)
    before = before[np.minimum(before["seen"], before["rest_seen"]) >= LEAST_CLICKS_BEFORE]
    whole = _explaining(between(first, last), before, len(ad), least_z=2)
    at_first = _explaining(between(first, soon), before, len(ad), least_z=3.5)
    return np.where(whole >= 0, whole, at_first)


def _explaining(
    during: pd.DataFrame, before: pd.DataFrame, spells: int, least_z: float
) -> np.ndarray:
    """A placement that is clearly further under its floor than the others together.

    Their shortfall must be under a third of its own, and they must not have fallen as it has.
    """
    during = during[during["rest_due"] > 1e-9 * during["due"]]

    def ratios(counts: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        return counts["seen"] / counts["due"], counts["rest_seen"] / counts["rest_due"]

    (here, rest), (was_here, was_rest) = ratios(during), ratios(before.reindex(during.index))
    common = (during["seen"] + during["rest_seen"]) / (during["due"] + during["rest_due"])
    z = (rest - here) / np.sqrt(common * (1 / during["due"] + 1 / during["rest_due"]))
    fall, rest_fall = 1 - here / was_here, 1 - rest / was_rest
    fell_too = (fall > 0.1) & (rest_fall > fall / 2)
    explains = z[(z > least_z) & (1 - rest < (1 - here) / 3) & ~fell_too].sort_index()

    found = np.full(spells, -1)
    clearest = explains.groupby(explains.index // _PAIR).idxmax()
    found[clearest.index] = clearest.to_numpy() % _PAIR
    return found


def _against_the_rest(totals: Looks, scale: np.ndarray) -> pd.DataFrame:
    """A row for each spell and placement, with the spell's counts there and elsewhere."""
    spell = totals.ad.astype(np.int64)
    counts = {"seen": totals.clicks, "due": totals.expected * scale[spell]}
    rests = {f"rest_{name}": np.bincount(spell, x)[spell] - x for name, x in counts.items()}
    return pd.DataFrame(counts | rests, index=spell * _PAIR + totals.placement)


def covered(cells: Looks, spells: pd.DataFrame) -> np.ndarray:
    """Marks the cells of each spell on the placement that explains it."""
    ad, first, last = (spells[column].to_numpy() for column in ("ad", "first_hour", "last_hour"))
    entries, spell = cells.within(ad, first, last)
    marked = np.zeros(len(cells), bool)
    marked[entries[cells.placement[entries] == spells["placement"].to_numpy()[spell]]] = True
    return marked
