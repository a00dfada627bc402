"""The article's last two steps, for both methods: what came after alerts, and how to get more."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from adcore.parameters import Method
from adcore.studies.alerts.digest import LEAST_EXPECTED, times
from adcore.studies.alerts.terms import Terms
from adcore.studies.alerts.watch import Watch, rewound, standing
from adcore.threads import in_threads

METHODS: tuple[Method, ...] = get_args(Method)
VALIDATION = [
    *("method", "cut", "ever_alerted", "alerted", "others", "alerted_ctr", "others_ctr"),
    *("alerted_ratio", "others_ratio", "difference", "lower", "upper"),
]
KNOBS: dict[str, dict[str, tuple[float, ...]]] = {
    "recommended": {"false_alarm_rate": (0.01, 0.05, 0.2)},
    "article": {"window": (2000, 10_000, 50_000), "significance": (0.0001, 0.005, 0.05)},
}
FLOOR_STEPS = (0.8, 1.0, 1.2)
SCALE_RANGE = (0.05, 20.0)
HALVINGS = 10


def shares(watch: Watch, terms: Terms) -> dict[str, float]:
    """Among all ads: those under an alert at the end, and those that ever had one."""
    spells, ads = watch.shared_spells(terms), len(watch.factor)
    ever = spells["ad"][spells["placement"] < 0].nunique()
    return {"alert_share": float(standing(spells, ads).mean()), "ever_alerted_share": ever / ads}


def validate(watch: Watch, terms: Terms) -> pd.DataFrame:
    """Learn and alert on the earlier days alone, and see how the ads did in the later ones."""
    log, cells, ads = watch.log, watch.day_cells, len(watch.factor)
    first = int(watch.plain_hours.hour.min(initial=24 * log.days)) // 24
    cut = first + (log.days - first) * 2 // 3
    if terms.cut is not None:
        cut = int((terms.cut - log.origin) // (24 * log.hour_length))
    if not first < cut < log.days or not cells.clicks[cells.hour < 24 * cut].any():
        return pd.DataFrame(columns=VALIDATION)
    past = rewound(watch, cut, terms)
    later = cells.take((cells.hour >= 24 * cut) & (past.floors[cells.placement] > 0))
    due = later.total(later.impressions * past.floors[later.placement], ads)
    after = pd.DataFrame(
        {
            "impressions": later.total(later.impressions, ads),
            "clicks": later.total(later.clicks, ads),
            "due": due * past.factor * terms.floor_scale,
        }
    )
    watched = np.diff(past.plain_hours.bounds(ads)) > 0
    after = after[watched & (after["due"] >= LEAST_EXPECTED)]

    rows = []
    for method in METHODS:
        spells = past.spells(replace(terms, method=method))
        alerted = standing(spells, ads)[after.index]
        ever = int(after.index.isin(spells["ad"][spells["placement"] < 0]).sum())
        row = {"method": method, "cut": times(log, log.start_of(np.array([cut])))[0]}
        rows.append(row | {"ever_alerted": ever} | _contrast(after, alerted, terms.level))
    return pd.DataFrame(rows, columns=VALIDATION)


def _contrast(after: pd.DataFrame, alerted: np.ndarray, level: float) -> dict[str, Any]:
    """Each group's CTR, its ads' mean CTR over their floors, and Welch's interval for the gap."""
    row: dict[str, Any] = {}
    variances, sizes = np.empty(2), np.array([alerted.sum(), (~alerted).sum()])
    for i, (name, group) in enumerate((("alerted", after[alerted]), ("others", after[~alerted]))):
        ratio = group["clicks"] / group["due"]
        ctr = group["clicks"].sum() / group["impressions"].sum() if len(group) else np.nan
        row |= {name: len(group), f"{name}_ctr": ctr, f"{name}_ratio": ratio.mean()}
        variances[i] = ratio.sem() ** 2
    gap, margin = row["alerted_ratio"] - row["others_ratio"], np.nan
    if sizes.min() == 1 and np.nansum(variances) > 0:
        # A lone ad is taken to vary as those of the other group do.
        margin = stdtrit(sizes.max() - 1, (1 + level) / 2)
        margin *= np.sqrt(np.nansum(variances) * sizes.sum())
    elif variances.sum() > 0:
        freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
        margin = stdtrit(freedom, (1 + level) / 2) * np.sqrt(variances.sum())
    return row | {"difference": gap, "lower": gap - margin, "upper": gap + margin}


def tune(watch: Watch, terms: Terms) -> pd.DataFrame:
    """The share of ads alerted as each parameter moves, and the floor that gives a wanted share."""
    methods = METHODS if len(watch.plain_hours) else ()
    found = in_threads(lambda method: _tuned(watch, replace(terms, method=method)), methods)
    columns = ["method", "parameter", "value", "wanted", "alert_share", "ever_alerted_share"]
    return pd.DataFrame([row for rows in found for row in rows], columns=columns)


def _tuned(watch: Watch, terms: Terms) -> list[tuple[Any, ...]]:
    knobs = {"floor_scale": tuple(step * terms.floor_scale for step in FLOOR_STEPS)}
    knobs |= KNOBS[terms.method]
    trials = [(name, value, False) for name, values in knobs.items() for value in values]
    if terms.wanted_share is not None:
        trials.append(("floor_scale", _scale_for(watch, terms, terms.wanted_share), True))
    found = {}
    # Other windows come last, so that the rest share one set of windows.
    for trial in sorted(trials, key=lambda trial: trial[0] == "window"):
        change: dict[str, Any] = {trial[0]: trial[1]}
        found[trial] = shares(watch, replace(terms, **change))
    return [(terms.method, *trial, *found[trial].values()) for trial in trials]


def _scale_for(watch: Watch, terms: Terms, wanted: float) -> float:
    """The share is a step function of the scale, so take the nearest that a bisection meets."""
    (low, high), misses = SCALE_RANGE, {}
    for _ in range(HALVINGS):
        scale = round(float(np.sqrt(low * high)), 3)
        share = shares(watch, replace(terms, floor_scale=scale))["alert_share"]
        low, high = (scale, high) if share < wanted else (low, scale)
        misses[scale] = abs(share - wanted)
    return min(misses, key=misses.__getitem__)


def compare(watch: Watch, terms: Terms) -> pd.DataFrame:
    """Each ad's alert by both methods."""
    table, ads = pd.DataFrame({"ad": watch.log.ads}), len(watch.factor)
    for method in METHODS if terms.compare else ():
        spells = watch.shared_spells(replace(terms, method=method))
        alerts = spells[spells["placement"] < 0].groupby("ad")["alerted"]
        table[f"{method}_alert"] = standing(spells, ads)
        table[f"{method}_alerts_sent"] = alerts.size().reindex(range(ads), fill_value=0)
        table[f"{method}_first_alert"] = times(watch.log, alerts.min().reindex(range(ads)))
    return table if terms.compare else table[:0]
