"""The least acceptable CTR: given, or learnt from early days."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from adcore.errors import InputError, quoted
from adcore.studies.alerts.log import UNKNOWN, Log
from adcore.studies.alerts.looks import Looks
from adcore.studies.alerts.noise import Noise
from adcore.studies.alerts.terms import Terms

LEAST_CLICKS = 20  # learning goes on until it has seen these
LEAST_PEERS = 10  # fewer ads cannot say what an ordinary start is


@dataclass(frozen=True, eq=False)
class Floors:
    """For each placement: its CTR before any scaling, and the first hour that is judged by it."""

    ctr: np.ndarray
    ready: np.ndarray


def placement_floors(log: Log, days: Looks, terms: Terms) -> Floors:
    places, floor = log.placements, terms.floor
    if floor is None:
        early = _early(days, days.placement, terms.learning_days).reindex(range(len(places)))
        ctr = (early["clicks"] / early["impressions"]).fillna(0).to_numpy()
        return Floors(ctr, early["ready"].fillna(0).to_numpy(np.int32))
    if not isinstance(floor, dict):
        return Floors(np.full(len(places), floor), np.zeros(len(places), np.int32))
    if not log.has_placements:
        raise InputError(
            f"floor is given by placement, but {log.intake.source} has no placement column. Name "
            "one with placement=COLUMN, or give floor as one number."
        )
    names = [str(place) for place in places]
    if missing := [name for name in names if name not in floor]:
        raise InputError(
            f"floor has no value for the placement{'s' * (len(missing) > 1)} {quoted(missing)}"
            f"{', which stands for rows that name none' * (missing[-1] == UNKNOWN)}. It has "
            f"{quoted(floor)}. Add what is missing, or leave floor unset to learn all of them."
        )
    return Floors(np.array([floor[name] for name in names]), np.zeros(len(places), np.int32))


def _early(cells: Looks, group: np.ndarray, days: int) -> pd.DataFrame:
    """Each group's totals over its first days, and the hour at which those end."""
    counts = {name: getattr(cells, name) for name in ("impressions", "clicks", "expected")}
    frame = pd.DataFrame({"group": group, "day": cells.hour // 24, **counts}, copy=False)
    daily = frame.groupby(["group", "day"], as_index=False).sum()
    by_group = daily.groupby("group")
    young = daily["day"] - by_group["day"].transform("min") < days
    short = by_group["clicks"].cumsum() - daily["clicks"] < LEAST_CLICKS
    early = daily[young | short].groupby("group")
    return early[list(counts)].sum().assign(days=early.size(), ready=24 * (early["day"].max() + 1))


def ad_floors(daily: Looks, noise: Noise, ads: int, terms: Terms) -> tuple[np.ndarray, np.ndarray]:
    """For each ad: the factor on its placements' floors, and the first hour that is judged.

    An early CTR is itself uncertain, so it is taken one standard error low.
    """
    factor, ready = np.ones(ads), np.zeros(ads, np.int32)
    if terms.floor is not None or not len(daily):
        return factor, ready
    early = _early(daily, daily.ad, terms.learning_days)
    seen, ad = early["clicks"].to_numpy() + 0.5, early.index.to_numpy()
    level = np.log(seen / (early["expected"].to_numpy() + 0.5))
    doubt = 1 / seen + noise.of_mean(early["days"].to_numpy(), ad)
    if terms.reference == "own":
        factor[ad], ready[ad] = np.exp(level - np.sqrt(doubt)), early["ready"]
        return factor, ready

    # An ad that was always a little weak has not worn out, so it is held to its own start.
    highest = -np.sqrt(np.sum((seen / seen.sum()) ** 2 * doubt))
    own, lowest = level - np.sqrt(doubt), -np.inf
    if (known := seen > LEAST_CLICKS).sum() >= LEAST_PEERS:
        centre = np.median(level[known])
        scatter = (1.48 * np.median(np.abs(level[known] - centre))) ** 2
        spread = max(0.0, scatter * (1 + 2 / np.sqrt(known.sum())) - np.median(doubt[known]))
        trust = spread / (spread + doubt)
        own = centre + trust * (level - centre) - np.sqrt(trust * doubt)
        lowest = centre - 3 * np.sqrt(spread)  # no allowance for a start far under every other
    factor[ad] = np.exp(np.maximum(own, lowest).clip(max=highest))
    return factor, ready
