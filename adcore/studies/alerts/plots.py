"""The figures of the alerts study."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.ticker import PercentFormatter

from adcore import style
from adcore.errors import InputError, suggest
from adcore.formats import shortened
from adcore.studies.alerts.log import Log

if TYPE_CHECKING:
    from adcore.studies.alerts.result import AlertsResult

MOST_ADS = 16
MOST_PLACEMENTS = 4
MOST_COLUMNS = 400
LEAST_EXPECTED = 3  # a day with fewer expected clicks would show only chance
SHADES = LinearSegmentedColormap.from_list("floor", [style.LOSS, "white", style.OBSERVED])


def overview(result: "AlertsResult", ax: Axes | None = None) -> Axes:
    """Each day's CTR over the floor for the most pressing ads, with their first alerts."""
    log, shown = result.watch.log, result.ranked[:MOST_ADS]
    cells = result.watch.day_cells
    daily = cells.take(cells.of_ads(shown.index.to_numpy())).daily()
    scale = result.watch.factor[daily.ad] * result.terms.floor_scale
    # Days are pooled where there are very many, or too few clicks to show in one.
    typical = max(float(np.median(scale * daily.expected)), 1e-9) if len(daily) else 1.0
    width = max(-(-log.days // MOST_COLUMNS), min(7, int(np.ceil(2 * LEAST_EXPECTED / typical))))
    step = max(1, int(np.gcd.reduce(daily.hour // 24)))  # 7 for weekly totals
    width = step * -(-width // step)
    edges = np.arange(0, log.days + width, width)
    place = shown.index.get_indexer(daily.ad), daily.hour // 24
    seen, due = (
        np.histogram2d(*place, [np.arange(len(shown) + 1), edges], weights=counts)[0]
        for counts in (daily.clicks, scale * daily.expected)
    )
    ratio = seen / np.where(due >= LEAST_EXPECTED, due, np.nan)

    own_figure = ax is None
    with style.axes(ax) as ax:
        if own_figure and (figure := ax.get_figure(root=True)):
            figure.set_figheight(max(3.4, 2.0 + 0.17 * len(shown)))
        rows = np.arange(len(shown))
        x, y = log.clock.moments(log.start_of(edges)), np.arange(len(shown) + 1) - 0.5
        mesh = ax.pcolormesh(x, y, ratio, cmap=SHADES, norm=Normalize(0.3, 1.7))
        ax.patch.set(hatch="////", edgecolor=style.FAINT)  # shows through where there is no ratio
        ax.hlines(y, x[0], x[-1], color="white", lw=1.5)
        bar = ax.figure.colorbar(mesh, ax=ax, extend="both", format=PercentFormatter(1), aspect=30)
        bar.set_label("CTR over floor")
        _mark_events(ax, shown, rows)
        labels = [
            shortened(row.ad, 26) + f" ({row.status})" * (row.status not in ("ok", "placement"))
            for row in shown.itertuples()
        ]
        ax.set_yticks(rows, labels, fontsize=9)
        ax.set_ylim(len(shown) - 0.5, -0.5)
        ax.grid(False)
        some = f", {len(shown)} of {len(result.ads):,} ads" * (len(shown) < len(result.ads))
        ax.set_title(f"CTR against the floor{some}")
        _time_axis(ax, log)
    return ax


def history(result: "AlertsResult", ad: Any, ax: Axes | None = None) -> Axes:
    """One ad's daily CTR over its floor: in all, and on its largest placements."""
    watch, log = result.watch, result.watch.log
    row = result.ads[result.ads["ad"] == ad]
    if row.empty:
        raise InputError(f"There is no ad {ad!r}. {suggest(str(ad), map(str, log.ads), 'ads')}")
    cells = watch.day_cells.take(watch.day_cells.ad == row.index[0])
    due = cells.expected * watch.factor[row.index[0]] * result.terms.floor_scale
    frame = pd.DataFrame({"place": cells.placement, "day": cells.hour // 24})
    frame = frame.assign(seen=cells.clicks, due=due)

    def draw(ax: Axes, part: pd.DataFrame, **line: Any) -> None:
        days = part.groupby("day").sum()
        ratio = days["seen"] / days["due"].where(
            days["due"] >= min(LEAST_EXPECTED, days["due"].median())
        )
        ax.plot(log.clock.moments(log.start_of(days.index.to_numpy() + 0.5)), ratio, **line)

    with style.axes(ax) as ax:
        largest = frame.groupby("place")["due"].sum().nlargest(MOST_PLACEMENTS).index
        colours = style.OTHERS
        for place, colour in zip(largest if len(largest) > 1 else (), colours, strict=False):
            label = f"On {shortened(log.placements[place], 20)}"
            draw(ax, frame[frame["place"] == place], color=colour, lw=1, label=label)
        draw(ax, frame, color=style.OBSERVED, lw=2.6, marker=".", label="In all")
        ax.axhline(1, color=style.DECISION, ls="-.", lw=1.3, label="Floor")
        _mark_events(ax, row, np.ones(1))
        ax.set(ylabel="CTR as a share of the floor", ylim=(0, min(3.0, max(1.2, ax.get_ylim()[1]))))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set_title(f"Daily CTR of {shortened(ad, 32)}, against its floor")
        _time_axis(ax, log, columns=3)
    return ax


def _mark_events(ax: Axes, ads: pd.DataFrame, heights: np.ndarray) -> None:
    events = (
        ("first_alert", "v", style.DECISION, "First alert"),
        ("recovered_at", "^", style.OTHERS[1], "Recovery"),
    )
    for column, marker, face, label in events:
        if (known := ads[column].notna().to_numpy()).any():
            times = ads[column][known]
            x = times.dt.tz_localize(None) if times.dtype.kind == "M" else times.astype(float)
            ax.plot(
                x, heights[known], marker, label=label, clip_on=False, c="white", mfc=face, ms=9
            )


def _time_axis(ax: Axes, log: Log, columns: int = 2) -> None:
    if log.time_unit is None:
        style.date_axis(ax)
    ax.set_xlabel("Date" if log.time_unit is None else log.time_unit.capitalize())
    if ax.get_legend_handles_labels()[0]:
        style.legend_below(ax, columns)
