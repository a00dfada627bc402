"""The tables of a result: by ad, by day and by placement."""

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from adcore.studies.alerts.detector import HORIZON
from adcore.studies.alerts.log import EVERYWHERE, Log
from adcore.studies.alerts.looks import Looks
from adcore.studies.alerts.outages import LEAST_AGREEING
from adcore.studies.alerts.scope import BEFORE_HOURS, LEAST_CLICKS_BEFORE
from adcore.studies.alerts.terms import Terms
from adcore.studies.alerts.watch import Watch, standing

LEAST_EXPECTED = 10  # with fewer expected clicks, even none at all is no alert
IDLE_HOURS = 3 * 24
LEAST_TOGETHER = 3  # fewer ads that are down together suggest no shared cause
STATUSES = ("replace", "stopped", "recovered", "placement", "ok", "too early")
TYPICAL_STAKE = 65  # the stakes, in hours, that ride on about the right drop at about its onset


def times(log: Log, seconds: pd.Series | np.ndarray) -> pd.Series:
    return pd.Series(log.clock.restore(np.asarray(seconds, float)))


def ad_table(watch: Watch, spells: pd.DataFrame, terms: Terms) -> pd.DataFrame:
    log, cells, n = watch.log, watch.day_cells, len(watch.log.ads)
    scale, every = watch.factor * terms.floor_scale, np.arange(n)
    judged = watch.judged_hours if terms.method == "recommended" else watch.plain_hours
    alerts, local = spells[spells["placement"] < 0], spells[spells["placement"] >= 0]
    latest = alerts.drop_duplicates("ad", keep="last")
    alert, ever = standing(spells, n), np.isin(every, alerts["ad"])

    culprit = _in_outage(watch) if terms.method == "recommended" else np.full(n, -1)
    going_on = local[local["recovered"].isna()].drop_duplicates("ad")
    culprit[going_on["ad"]] = going_on["placement"]
    conditions = {
        "stopped": alert & ~running(watch),
        "replace": alert,
        "recovered": ever,
        "placement": culprit >= 0,
        "too early": scale * judged.total(judged.expected, n) < LEAST_EXPECTED,
    }
    scope = pd.Series(log.placements.astype(object)[culprit], dtype=object).where(culprit >= 0)
    impressions, clicks = cells.total(cells.impressions, n), cells.total(cells.clicks, n)
    expected = scale * cells.total(cells.expected, n)
    served = np.where(impressions > 0, impressions, np.nan)
    by_ad = latest.set_index("ad").reindex(every)
    table = pd.DataFrame(
        {
            "ad": log.ads,
            "impressions": _whole(impressions),
            "clicks": _whole(clicks),
            "expected_clicks": expected,
            "alert": alert,
            "first_alert": times(log, alerts.groupby("ad")["alerted"].min().reindex(every)),
            "scope": scope.mask(ever, EVERYWHERE),
            "status": np.select(list(conditions.values()), list(conditions), "ok"),
            "ctr": clicks / served,
            "floor": np.where(expected > 0, expected / served, np.nan),
            "drop_began": times(log, by_ad["began"]),
            "recovered_at": times(log, by_ad["recovered"]),
        }
    )
    return table.join(_sizes(watch, judged, latest, scale, terms.level))


def running(watch: Watch) -> np.ndarray:
    """Marks the ads that were served in the last days of the log."""
    last_hour = watch.cells.ends(watch.cells.hour, len(watch.factor))[1]
    return np.asarray(last_hour >= np.nanmax(last_hour) - IDLE_HOURS)


def _whole(counts: np.ndarray) -> np.ndarray:
    return counts.astype(np.int64) if (counts % 1 == 0).all() and counts.max() < 2**53 else counts


def _in_outage(watch: Watch) -> np.ndarray:
    """For each ad, a placement that it runs on and that is still down, or -1."""
    found, cells = np.full(len(watch.factor), -1), watch.day_cells
    for outage in watch.outages[~watch.outages["over"]].sort_values("drop").itertuples():
        there = (cells.placement == outage.placement) & (cells.hour >= 24 * outage.first_day)
        found[cells.ad[there]] = outage.placement
    return found


def _sizes(
    watch: Watch, cells: Looks, spells: pd.DataFrame, scale: np.ndarray, level: float
) -> pd.DataFrame:
    """How far under its floor each ad ran in its spell, and how far under its earlier self."""
    ad, first, last = (spells[column].to_numpy() for column in ("ad", "first_hour", "last_hour"))

    def counts(since: np.ndarray, until: np.ndarray) -> tuple[pd.Series, pd.Series]:
        totals = cells.over_spans(ad, since, until)
        seen, due = (totals.total(x, len(ad)) for x in (totals.clicks, totals.expected))
        return pd.Series(seen, ad, float), pd.Series(due * scale[ad], ad, float)

    seen, due = counts(first, last)
    was_seen, was_due = counts(first - BEFORE_HOURS, first - 1)
    hours = last - first + 1
    noise = watch.noise.of_mean(np.ceil(hours / 24), ad) + watch.hours.variance / hours
    # Garwood's interval for a Poisson count, with the count shrunk to what it is worth in noise.
    worth, tail = 1 / (1 + noise * seen), (1 - level) / 2
    most = gammaincinv(worth * seen + 1, 1 - tail) / (worth * due)
    least = (gammaincinv(worth * seen, tail) / (worth * due)).fillna(0)
    before = (was_seen / was_due).where(was_seen >= LEAST_CLICKS_BEFORE)
    sizes = {"shortfall": 1 - seen / due, "lower": 1 - most, "upper": 1 - least}
    return pd.DataFrame(sizes | {"drop": 1 - seen / due / before, "clicks_lost": due - seen})


def day_table(watch: Watch, terms: Terms) -> pd.DataFrame:
    log, daily = watch.log, watch.day_cells.daily()
    return pd.DataFrame(
        {
            "ad": log.ads[daily.ad],
            "day": times(log, log.start_of(daily.hour // 24)),
            "impressions": _whole(daily.impressions),
            "clicks": _whole(daily.clicks),
            "expected_clicks": daily.expected * terms.floor_scale * watch.factor[daily.ad],
        }
    )


def placement_table(watch: Watch, ads: pd.DataFrame, terms: Terms) -> pd.DataFrame:
    log, cells, n = watch.log, watch.day_cells, len(watch.floors)
    impressions, clicks = (
        np.bincount(cells.placement, counts, n) for counts in (cells.impressions, cells.clicks)
    )
    latest = watch.outages.drop_duplicates("placement", keep="last").set_index("placement")
    outage = latest.astype(float).reindex(range(n))
    blamed = ads["scope"][ads["status"] == "placement"].value_counts()
    affected = np.array([int(blamed.get(name, 0)) for name in log.placements])
    # A placement that was low from the first day never falls, so it has no outage.
    low = affected >= LEAST_TOGETHER
    if low.any():
        low &= affected >= LEAST_AGREEING * np.bincount(watch.pairs["placement"], minlength=n)
    status = {"down": outage["over"] == 0, "low": low, "recovered": outage["over"] == 1}
    return pd.DataFrame(
        {
            "placement": log.placements,
            "impressions": _whole(impressions),
            "clicks": _whole(clicks),
            "ctr": clicks / impressions,
            "floor": np.where(watch.floors > 0, watch.floors * terms.floor_scale, np.nan),
            "status": np.select(list(status.values()), list(status), "ok"),
            "drop_began": times(log, log.start_of(outage["first_day"].to_numpy())),
            "drop": outage["drop"].to_numpy(),
            "ads_affected": affected,
        }
    )


def metrics(
    watch: Watch, ads: pd.DataFrame, placements: pd.DataFrame, terms: Terms
) -> dict[str, float]:
    judged = ads["status"] != "too early"
    found = {
        "ads_alerted": ads["alert"].sum(),
        "alert_share": ads["alert"].mean(),
        "clicks_lost": ads["clicks_lost"][ads["alert"]].sum(),
        "ads_recovered": (ads["status"] == "recovered").sum(),
        "placements_down": (placements["status"] == "down").sum(),
        "ever_alerted_share": ads["first_alert"].notna().mean(),
        "daily_noise": watch.noise.typical,
        "persistence": watch.noise.persistence,
        "hourly_noise": np.sqrt(watch.hours.variance),
        "visible_shortfall": _visible_shortfall(watch, ads, terms)[judged].median(),
    }
    known = {name: float(value) if judged.any() else np.nan for name, value in found.items()}
    return known | {"ads": float(len(ads)), "ads_judged": float(judged.sum())}


def _visible_shortfall(watch: Watch, ads: pd.DataFrame, terms: Terms) -> pd.Series:
    """Roughly, the shortfall that the recommended method sees within a week half of the time."""
    first, last = watch.cells.ends(watch.cells.hour, len(ads))
    weekly = ads["expected_clicks"] * 7 / (last // 24 - first // 24 + 1)
    variance = 1 / weekly + watch.noise.of_mean(np.full(len(ads), 7)) + watch.hours.variance / 168
    z = np.sqrt(2 * np.log(HORIZON / terms.false_alarm_rate / TYPICAL_STAKE))
    return 1 - (1 - z * np.sqrt(variance) / 2).clip(lower=0) ** 2
