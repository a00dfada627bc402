"""The e-detector: evidence that an ad has fallen under its floor, valid at every look.

For each size of drop, a stake is placed every hour on the drop having just begun, and is then
multiplied by the likelihood ratio of each look. An ad at or above its floor cannot expect any
stake to grow, so its evidence reaches `HORIZON / rate` within `HORIZON` hours with a chance of at
most `rate`. That bound is loose, because evidence jumps past the threshold and does not just touch
it. Stakes are raised to win back part of the expected overshoot, by Siegmund's approximation.
"""

import math

import numpy as np
import pandas as pd

from adcore.studies.alerts.compiled import loop
from adcore.studies.alerts.dating import date_spells
from adcore.studies.alerts.looks import Looks
from adcore.studies.alerts.vectormath import exp, log
from adcore.threads import in_threads

HORIZON = 30 * 24
DROPS = np.array([0.18, 0.34, 0.53, 0.85])
WEIGHTS = np.array([0.46, 0.19, 0.34, 0.01])
OVERSHOOT = 0.5  # to first order, 0.583 would win back all of it
RECOVERY_ODDS = 100.0
MOST_SHARPENING = 5.0
LEAST_VARIANCE = 1e-8
LOOKS_PER_TASK = 250_000
STEPS_PER_LOOK = 15
LANES = 32  # ads that are scanned side by side, so that vector instructions apply


def find_episodes(
    looks: Looks,
    scale: np.ndarray,
    variance: np.ndarray,
    persistence: float,
    rate: float,
    turn: int = 0,
) -> pd.DataFrame:
    """Each spell under the floor. `scale` multiplies an ad's expected clicks."""
    bounds = looks.bounds(len(scale))
    arrays = looks.hour, looks.clicks, looks.expected, bounds, scale, variance
    lengths = np.diff(bounds)
    served = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    scan, settings = loop(_scan, STEPS_PER_LOOK * len(looks)), (float(persistence), HORIZON / rate)
    tasks = np.array_split(served, max(1, len(looks) // LOOKS_PER_TASK))
    spells = np.vstack(in_threads(lambda ads: scan(ads, *arrays, *settings, turn), tasks))
    spells = spells[np.argsort(spells[:, 1])]
    dating = loop(date_spells, 2 * int(lengths[looks.ad[spells[:, 1]]].sum()))
    onset, end, lasting = dating(spells, looks.ad, *arrays[:-1])
    ad, alert, recovery = looks.ad[spells[:, 1]], spells[:, 1], spells[:, 2]
    # A spell with no lasting recovery goes on, into the ad's next spell or to its last look.
    end, recovery = np.where(lasting, end, bounds[ad + 1] - 1), np.where(lasting, recovery, -1)
    closes = lasting | (ad != np.r_[ad[1:], -1])
    opens = np.roll(closes, 1)
    return episodes(looks, onset[opens], alert[opens], end[closes], recovery[closes])


def episodes(
    looks: Looks, onset: np.ndarray, alert: np.ndarray, end: np.ndarray, recovery: np.ndarray
) -> pd.DataFrame:
    """Spells, from the positions of their looks. `recovery` is -1 for a spell that goes on."""
    return pd.DataFrame(
        {
            "ad": looks.ad[alert],
            "first_hour": looks.hour[onset],
            "alert_hour": looks.hour[alert],
            "last_hour": looks.hour[end],
            "began": looks.time[onset],
            "alerted": looks.time[alert],
            "recovered": np.where(recovery < 0, np.nan, looks.time[recovery]),
        }
    )


def _scan(
    ads: np.ndarray,
    hours: np.ndarray,
    clicks: np.ndarray,
    expected: np.ndarray,
    bounds: np.ndarray,
    scale: np.ndarray,
    variance: np.ndarray,
    persistence: float,
    threshold: float,
    turn: int,
) -> np.ndarray:
    """A row per spell: the earliest look at which it can have begun, its alert and its recovery.

    `ads` are in order of their number of looks, the most first. Spells come in no order.
    """
    most = 0
    for ad in ads:
        most += (bounds[ad + 1] - bounds[ad] + 1) // 2
    spells, count = np.empty((most, 3), np.int64), 0
    first, previous = np.empty(LANES, np.int64), np.empty(LANES, np.int64)
    earliest, alert = np.empty(LANES, np.int64), np.empty(LANES, np.int64)
    seen, due, waited = np.empty(LANES), np.empty(LANES), np.empty(LANES)
    usual, sharpness, evidence = np.empty(LANES), np.empty(LANES), np.empty(LANES)
    # Today's factor is believed to be gamma, with this shape. Its mean is `level` if the ad is at
    # its floor, and one of `levels` if it has dropped.
    spread, shape, level = np.empty(LANES), np.empty(LANES), np.empty(LANES)
    levels, stakes = np.empty((len(DROPS), LANES)), np.empty((len(DROPS), LANES))

    for block in range(0, len(ads), LANES):
        lanes = min(LANES, len(ads) - block)
        for k in range(lanes):
            ad = ads[block + k]
            look = first[k] = earliest[k] = bounds[ad]
            gap = min(24, hours[look + 1] - hours[look]) if bounds[ad + 1] > look + 1 else 1
            previous[k], alert[k] = hours[look] - gap, -1
            spread[k] = max(variance[ad], LEAST_VARIANCE)
            shape[k], level[k] = 1 / spread[k], 1.0
            for i in range(len(DROPS)):
                levels[i, k], stakes[i, k] = 1.0, 0.0

        step = 0
        while lanes:
            for k in range(lanes):
                look = first[k] + step
                nights = (hours[look] - turn) // 24 - (previous[k] - turn) // 24
                if step and nights:
                    kept = persistence**nights
                    mean_shift = exp(kept * (1 - kept) * (spread[k] - 1 / shape[k]) / 2)
                    shape[k] = 1 / (kept * kept / shape[k] + (1 - kept * kept) * spread[k])
                    level[k] = level[k] ** kept * mean_shift
                    for i in range(len(DROPS)):
                        levels[i, k] = levels[i, k] ** kept * mean_shift
                waited[k], previous[k] = min(hours[look] - previous[k], 7 * 24), hours[look]
                seen[k], due[k] = clicks[look], expected[look] * scale[ads[block + k]]
            for k in range(lanes):
                # A fall from above the floor down to it is no evidence, hence the cap.
                usual[k], evidence[k] = due[k] * min(level[k], 1.0), 0.0
                sharpness[k] = math.sqrt(due[k] * shape[k] / (due[k] + shape[k]))
            for i in range(len(DROPS)):
                drop, weight = DROPS[i], WEIGHTS[i]
                for k in range(lanes):
                    fresh = waited[k] * weight * (1 + OVERSHOOT * min(drop * sharpness[k], 4.0))
                    stake, sharper = stakes[i, k] + fresh, shape[k] + seen[k]
                    mean = (stakes[i, k] * levels[i, k] + fresh * level[k]) / stake
                    dropped = due[k] * (1 - drop) * mean
                    ratio = seen[k] * log(dropped / usual[k])
                    ratio += sharper * log((shape[k] + usual[k]) / (shape[k] + dropped))
                    stake *= exp(ratio if dropped < usual[k] else 0.0)
                    stakes[i, k], levels[i, k] = stake, mean * sharper / (shape[k] + dropped)
                    evidence[k] += stake
            for k in range(lanes):
                level[k] *= (shape[k] + seen[k]) / (shape[k] + due[k] * level[k])
                # However many clicks a morning has, it never fixes the afternoon's CTR exactly.
                shape[k] = min(shape[k] + seen[k], MOST_SHARPENING / spread[k])

            for k in range(lanes):
                look = first[k] + step
                if evidence[k] >= threshold:
                    # Evidence beyond the threshold would only delay the sight of a recovery.
                    for i in range(len(DROPS)):
                        stakes[i, k] *= threshold / evidence[k]
                    alert[k] = look if alert[k] < 0 else alert[k]
                elif alert[k] >= 0 and evidence[k] < threshold / RECOVERY_ODDS:
                    spells[count, 0], spells[count, 1] = earliest[k], alert[k]
                    spells[count, 2], earliest[k], alert[k] = look, look + 1, -1
                    count += 1
            step += 1
            while lanes and first[lanes - 1] + step == bounds[ads[block + lanes - 1] + 1]:
                lanes -= 1
                if alert[lanes] >= 0:
                    spells[count, 0], spells[count, 1] = earliest[lanes], alert[lanes]
                    spells[count, 2], count = -1, count + 1
    return spells[:count]
