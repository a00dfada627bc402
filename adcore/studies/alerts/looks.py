"""Each ad's clicks and expected clicks, in order of time."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from adcore.studies.alerts.compiled import loop

FOREVER = 2**30  # hours


@dataclass(frozen=True, eq=False)
class Looks:
    """Parallel arrays, sorted by ad and hour. Hours count from midnight before the first row.

    `ad` and `placement` are positions among the log's names, and like `hour` have 32 bits. `time`
    is that of the last row counted, on the table's clock.
    """

    ad: np.ndarray
    hour: np.ndarray
    placement: np.ndarray
    time: np.ndarray
    impressions: np.ndarray
    clicks: np.ndarray
    expected: np.ndarray

    def __len__(self) -> int:
        return len(self.ad)

    def take(self, which: np.ndarray) -> Self:
        if which.dtype == bool and which.all():
            return self
        return replace(self, **{f.name: getattr(self, f.name)[which] for f in fields(self)})

    def starts(self, *keys: np.ndarray) -> np.ndarray:
        """Marks the first of each run of one ad's entries that share the keys."""
        first = np.ones(len(self), bool)
        np.not_equal(self.ad[1:], self.ad[:-1], out=first[1:])
        for key in keys:
            first[1:] |= key[1:] != key[:-1]
        return first

    def merged(
        self, hours: int, turn: int = 0, apart: bool = False, kept: np.ndarray | None = None
    ) -> "Looks":
        """Each ad's totals over periods of so many hours, of which one begins at the hour `turn`.

        Placements are pooled unless `apart`. Only the entries marked in `kept` count. A total has
        the hour and placement of its first entry.
        """
        return self._summed(self._bounds[:-1], self._bounds[1:], hours, turn, apart, kept)

    def daily(self, turn: int = 0) -> "Looks":
        return self.merged(24, turn)

    def over_spans(
        self,
        ad: np.ndarray,
        first: np.ndarray,
        last: np.ndarray,
        apart: bool = False,
        kept: np.ndarray | None = None,
    ) -> "Looks":
        """As `merged`, over spans of ads' hours. A total's `ad` is the position of its span."""
        start, stop = self.spans(ad, first, last)
        return self._summed(start, np.maximum(start, stop), FOREVER, 0, apart, kept)

    def _summed(
        self,
        start: np.ndarray,
        stop: np.ndarray,
        hours: int,
        turn: int,
        apart: bool,
        kept: np.ndarray | None,
    ) -> "Looks":
        entries = int((stop - start).sum())
        slots = int(self.placement.max(initial=0)) + 1 if apart else 1
        kept = np.ones(len(self), bool) if kept is None else kept
        columns = (getattr(self, field.name) for field in fields(self)[1:])
        add_up = loop(_add_up, 2 * entries)
        return Looks(*add_up(start, stop, entries, hours, turn, slots, kept, *columns))

    def bounds(self, ads: int) -> np.ndarray:
        """Ad `i` has the entries from `bounds[i]` up to `bounds[i + 1]`."""
        return self._bounds.take(np.arange(ads + 1), mode="clip")

    @cached_property
    def _bounds(self) -> np.ndarray:
        ads = int(self.ad[-1]) + 1 if len(self) else 0
        return np.searchsorted(self.ad, np.arange(ads + 1, dtype=self.ad.dtype))

    def total(self, values: np.ndarray, ads: int) -> np.ndarray:
        """The sum for each ad, and 0 for ads with no entry."""
        bounds, sums = self.bounds(ads), np.zeros(ads)
        present = np.diff(bounds) > 0
        sums[present] = np.add.reduceat(values, bounds[:-1][present])
        return sums

    def ends(self, values: np.ndarray, ads: int) -> tuple[np.ndarray, np.ndarray]:
        """Each ad's first and last value, and NaN for ads with no entry."""
        bounds, found = self.bounds(ads), np.full((2, ads), np.nan)
        present = np.diff(bounds) > 0
        found[:, present] = values[bounds[:-1][present]], values[bounds[1:][present] - 1]
        return found[0], found[1]

    def spans(self, ad: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Two rows: where each span of an ad's hours, ends included, starts and stops."""
        bounds, sought = self.bounds(int(ad.max(initial=0)) + 1), np.array([first, last + 1])
        low, high = np.tile(bounds[ad], (2, 1)), np.tile(bounds[ad + 1], (2, 1))
        while (unsettled := low < high).any():  # a bisection within each ad, for all spans at once
            middle = (low + high) // 2
            later = unsettled & (self.hour.take(middle, mode="clip") < sought)
            low, high = np.where(later, middle + 1, low), np.where(later, high, middle)
        return low

    def of_ads(self, ads: np.ndarray) -> np.ndarray:
        """The entries of these ads, in order."""
        ads = np.unique(ads)
        return self.within(ads, np.zeros(len(ads), int), np.full(len(ads), FOREVER))[0]

    def within(self, ad: np.ndarray, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, ...]:
        """The entries of those spans, and which span each is in."""
        start, stop = self.spans(ad, first, last)
        sizes = np.maximum(stop - start, 0)
        entries = np.arange(sizes.sum()) + np.repeat(start - sizes.cumsum() + sizes, sizes)
        return entries, np.repeat(np.arange(len(ad)), sizes)


def _add_up(
    start: np.ndarray,
    stop: np.ndarray,
    most: int,
    hours: int,
    turn: int,
    slots: int,
    kept: np.ndarray,
    hour: np.ndarray,
    placement: np.ndarray,
    time: np.ndarray,
    impressions: np.ndarray,
    clicks: np.ndarray,
    expected: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """The columns of a `Looks` with a total for each span, period and, given slots, placement."""
    # Memory past the last total is never touched, and so costs nothing.
    spans, firsts = np.empty(most, np.int32), np.empty(most, np.int32)
    places, latest = np.empty(most, np.int32), np.empty(most)
    served, seen, due = np.empty(most), np.empty(most), np.empty(most)
    totals, n = np.empty(slots, np.int32), 0  # each slot's latest total
    totals[:] = -1
    for span in range(len(start)):
        period_end, period_first = -1, n
        for i in range(start[span], stop[span]):
            if not kept[i]:
                continue
            if hour[i] >= period_end:
                past_turn = (hour[i] - turn) % hours if hours > 1 else 0
                period_end, period_first = hour[i] - past_turn + hours, n
            slot = placement[i] if slots > 1 else 0
            j = totals[slot]
            if j < period_first:
                spans[n], firsts[n], places[n], latest[n] = span, hour[i], placement[i], time[i]
                served[n], seen[n], due[n] = impressions[i], clicks[i], expected[i]
                totals[slot], n = n, n + 1
            else:
                latest[j] = max(latest[j], time[i])
                served[j] += impressions[i]
                seen[j] += clicks[i]
                due[j] += expected[i]
    return spans[:n], firsts[:n], places[:n], latest[:n], served[:n], seen[:n], due[:n]
