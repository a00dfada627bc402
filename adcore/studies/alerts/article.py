"""The article's rule: a Poisson test of each ad's last N impressions, made at every look."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammainccinv

from adcore.studies.alerts.detector import episodes
from adcore.studies.alerts.looks import Looks


@dataclass(frozen=True, eq=False)
class Windows:
    """For each look: the fewest whole looks up to it that hold N impressions, or all of its ad's.

    A window begins at the look `start`, and has `counts[codes]` clicks where `due` were expected.
    """

    looks: Looks
    start: np.ndarray
    due: np.ndarray
    codes: np.ndarray
    counts: np.ndarray


def find_windows(looks: Looks, ads: int, size: int) -> Windows:
    def running(counts: np.ndarray) -> np.ndarray:
        sums = np.zeros(len(counts) + 1)
        np.cumsum(counts, out=sums[1:])
        return sums

    served, seen, due = map(running, (looks.impressions, looks.clicks, looks.expected))
    start = np.searchsorted(served, served[1:] - size, side="right") - 1
    np.maximum(start, looks.bounds(ads)[looks.ad], out=start)
    return Windows(looks, start, due[1:] - due[start], *pd.factorize(seen[1:] - seen[start]))


def find_runs(windows: Windows, scale: np.ndarray, significance: float) -> pd.DataFrame:
    """Each run of looks at which the rule alerts, as a spell that began with its first window."""
    looks, start = windows.looks, windows.start
    # The p-value falls as the mean grows, so each count has one mean past which it is too few.
    critical = gammainccinv(np.floor(windows.counts) + 1, significance)
    low = scale[looks.ad] * windows.due > critical[windows.codes]
    firsts = np.flatnonzero(looks.starts(low))
    lasts = np.r_[firsts, len(looks)][1:] - 1
    alert, end = firsts[low[firsts]], lasts[low[firsts]]
    goes_on = end + 1 == looks.bounds(len(scale))[looks.ad[end] + 1]
    return episodes(looks, start[alert], alert, end, np.where(goes_on, -1, end + 1))
