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
    scan, settings = loop(_scan, STEPS_PER_LOOK * len(looks)), (float(persistence), HORIZON / rate)
    tasks = np.array_split(np.flatnonzero(lengths), max(1, len(looks) // LOOKS_PER_TASK))
    parts = in_threads(lambda ads: scan(ads, *arrays, *settings, turn), tasks)
    spells = np.array([spell for found in parts for spell in found], int).reshape(-1, 3)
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
) -> list[tuple[int, int, int]]:
    """For each spell: the earliest look at which it can have begun, its alert and its recovery."""
    spells = []
    for ad in ads:
        first, stop = bounds[ad], bounds[ad + 1]
        spread = max(variance[ad], LEAST_VARIANCE)
        # Today's factor is believed to be gamma, with this shape. Its mean is `level` if the ad
        # is at its floor, and one of `levels` if it has dropped.
        shape, level, levels = 1 / spread, 1.0, np.ones(len(DROPS))
        stakes = np.zeros(len(DROPS))
        earliest, alert = first, -1
        previous = hours[first] - (
            min(24, hours[first + 1] - hours[first]) if stop > first + 1 else 1
        )
        for look in range(first, stop):
            nights = (hours[look] - turn) // 24 - (previous - turn) // 24
            if look > first and nights:
                kept = persistence**nights
                mean_shift = math.exp(kept * (1 - kept) * (spread - 1 / shape) / 2)
                shape = 1 / (kept**2 / shape + (1 - kept**2) * spread)
                level = level**kept * mean_shift
                for i in range(len(DROPS)):
                    levels[i] = levels[i] ** kept * mean_shift
            waited, previous = min(hours[look] - previous, 7 * 24), hours[look]
            seen, due = clicks[look], expected[look] * scale[ad]
            # A fall from above the floor down to it is no evidence, hence the cap.
            usual, evidence = due * min(level, 1.0), 0.0
            sharpness = math.sqrt(due * shape / (due + shape))
            for i in range(len(DROPS)):
                fresh = waited * WEIGHTS[i] * (1 + OVERSHOOT * min(DROPS[i] * sharpness, 4.0))
                stake = stakes[i] + fresh
                mean = (stakes[i] * levels[i] + fresh * level) / stake
                remaining = due * (1 - DROPS[i])
                dropped = remaining * mean
                if dropped < usual:
                    ratio = seen * math.log(dropped / usual)
                    ratio += (shape + seen) * math.log((shape + usual) / (shape + dropped))
                    stake *= math.exp(min(ratio, 500.0))
                stakes[i], levels[i] = stake, mean * (shape + seen) / (shape + dropped)
                evidence += stake
            level *= (shape + seen) / (shape + due * level)
            # However many clicks a morning has, it never fixes the afternoon's CTR exactly.
            shape = min(shape + seen, MOST_SHARPENING / spread)

            if evidence >= threshold:
                # Evidence beyond the threshold would only delay the sight of a recovery.
                for i in range(len(DROPS)):
                    stakes[i] *= threshold / evidence
                alert = look if alert < 0 else alert
            elif alert >= 0 and evidence < threshold / RECOVERY_ODDS:
                spells.append((earliest, alert, look))
                earliest, alert = look + 1, -1
        if alert >= 0:
            spells.append((earliest, alert, -1))
    return spells
