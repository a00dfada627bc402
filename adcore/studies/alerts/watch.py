"""From a log to spells under the floor, by either method."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from adcore.studies.alerts import article, outages, scope
from adcore.studies.alerts.detector import find_episodes
from adcore.studies.alerts.floors import Floors, ad_floors, placement_floors
from adcore.studies.alerts.hours import Hours, fit_hours
from adcore.studies.alerts.log import Log
from adcore.studies.alerts.looks import FOREVER, Looks
from adcore.studies.alerts.noise import Noise, fit_noise
from adcore.studies.alerts.terms import Terms

MOST_CULPRITS = 3  # placements that are taken out of one ad's sum, one after another


@dataclass(frozen=True, eq=False)
class Watch:
    """What is learnt before any ad is judged.

    `cells.expected` are clicks at `floors`, the placements' CTRs, and so are those of `day_cells`.
    An ad's own floor is those times its `factor` and the `floor_scale`. `ready` marks the cells
    after learning, and `judged` those of them outside an outage.
    """

    log: Log
    cells: Looks
    day_cells: Looks
    floors: np.ndarray
    factor: np.ndarray
    ready: np.ndarray
    judged: np.ndarray
    outages: pd.DataFrame
    hours: Hours
    noise: Noise
    _spells: dict[tuple[object, ...], pd.DataFrame] = field(default_factory=dict)
    _windows: dict[int, article.Windows] = field(default_factory=dict)

    @cached_property
    def plain_hours(self) -> Looks:
        """The looks of the article's rule."""
        return _hourly(self.cells, self.ready, len(self.floors))

    @cached_property
    def judged_hours(self) -> Looks:
        """The looks of the recommended method."""
        if self.outages.empty:
            return self.plain_hours
        return _hourly(self.cells, self.judged, len(self.floors))

    @cached_property
    def steady_hours(self) -> Looks:
        """Those looks as the detector takes them."""
        return self.hours.steady(self.judged_hours, len(self.factor))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Each ad with each placement that it ran on."""
        totals = self.day_cells.merged(FOREVER, apart=True)
        return pd.DataFrame({"ad": totals.ad, "placement": totals.placement})

    def spells(self, terms: Terms) -> pd.DataFrame:
        """Spells in order of ad and time. `placement` is the one that explains a spell, or -1."""
        find = self._by_article if terms.method == "article" else self._by_detector
        return find(self.factor * terms.floor_scale, terms)

    def shared_spells(self, terms: Terms) -> pd.DataFrame:
        """The same, found once for all the tables that need them."""
        knobs = terms.floor_scale, terms.false_alarm_rate, terms.window, terms.significance
        key = terms.method, *knobs
        if key not in self._spells:
            self._spells[key] = self.spells(terms)
        return self._spells[key]

    def _by_article(self, scale: np.ndarray, terms: Terms) -> pd.DataFrame:
        windows = self._windows.get(terms.window)
        if windows is None:
            self._windows.clear()  # they are as large as the log, so only the latest are kept
            windows = article.find_windows(self.plain_hours, len(scale), terms.window)
            self._windows[terms.window] = windows
        return article.find_runs(windows, scale, terms.significance).assign(placement=-1)

    def _by_detector(self, scale: np.ndarray, terms: Terms) -> pd.DataFrame:
        cells, kept, looks, settled = self.cells, self.judged, self.steady_hours, []
        for attempt in range(MOST_CULPRITS + 1):
            found = find_episodes(
                looks,
                scale,
                self.noise.variance,
                self.noise.persistence,
                terms.false_alarm_rate,
                self.hours.turn,
            ).assign(placement=-1)
            if len(self.floors) > 1 and attempt < MOST_CULPRITS and len(found):
                found["placement"] = scope.culprits(cells, kept, found, scale)
            local = found[found["placement"] >= 0]
            settled += [found[~found["ad"].isin(local["ad"])], local]
            if local.empty:
                break
            # Without that placement, is the ad still under its floor?
            entries = cells.of_ads(local["ad"].to_numpy())
            cells = cells.take(entries)
            kept = kept[entries] & ~scope.covered(cells, local)
            looks = self.hours.steady(cells.merged(1, kept=kept), len(scale))
        return pd.concat(settled).sort_values(["ad", "alerted", "placement"], ignore_index=True)


def prepare(log: Log, terms: Terms) -> Watch:
    floors = placement_floors(log, log.day_cells, terms)
    return _learn(log, _at(log.cells, floors), log.day_cells, floors, FOREVER, terms)


def rewound(watch: Watch, day: int, terms: Terms) -> Watch:
    """What the days before this one would have taught. Later `cells` remain, and are not ready."""
    log = watch.log
    days = log.day_cells.take(log.day_cells.hour < 24 * day)
    floors = placement_floors(log, days, terms)
    cells = watch.cells if np.array_equal(floors.ctr, watch.floors) else _at(log.cells, floors)
    return _learn(log, cells, days, floors, 24 * day, terms)


def _learn(log: Log, cells: Looks, days: Looks, floors: Floors, end: int, terms: Terms) -> Watch:
    ads, places, days = len(log.ads), len(floors.ctr), _at(days, floors)
    down = outages.find_outages(days, places)
    known = (cells.expected > 0) & (cells.hour < end)
    sound = known & ~outages.covered(cells, down)

    looks = _hourly(cells, sound, places)
    hours = fit_hours(looks, ads)
    steady = hours.steady(looks, ads)
    if steady is looks and not hours.turn:  # the days are added up already
        steady = days.take((days.expected > 0) & ~outages.covered(days, down))
    daily = steady.daily(hours.turn)
    noise = fit_noise(
        replace(daily, hour=daily.hour - hours.turn), ads, terms.daily_noise, terms.persistence
    )
    factor, ad_ready = ad_floors(daily, noise, ads, terms)
    ready = known & days.clicks.any()
    for first_hours, group in ((floors.ready, cells.placement), (ad_ready, cells.ad)):
        ready &= cells.hour >= (first_hours[group] if np.ptp(first_hours) else first_hours[0])
    return Watch(log, cells, days, floors.ctr, factor, ready, ready & sound, down, hours, noise)


def _at(cells: Looks, floors: Floors) -> Looks:
    """With the clicks that are expected at the placements' floors."""
    if len(floors.ctr) == 1:
        return replace(cells, expected=floors.ctr[0] * cells.impressions)
    return replace(cells, expected=floors.ctr[cells.placement] * cells.impressions)


def _hourly(cells: Looks, kept: np.ndarray, places: int) -> Looks:
    return cells if places == 1 and kept.all() else cells.merged(1, kept=kept)


def standing(spells: pd.DataFrame, ads: int) -> np.ndarray:
    """Marks the ads that are under an alert at the end of the log."""
    return np.isin(
        np.arange(ads), spells["ad"][(spells["placement"] < 0) & spells["recovered"].isna()]
    )
