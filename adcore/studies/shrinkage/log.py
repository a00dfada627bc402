"""From rows to counts by cell, each split into a training and a held-out part."""

from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from adcore.errors import InputError
from adcore.studies.shrinkage.counts import Counts, Feature, cross, sorting, thin
from adcore.tables import Intake, Role, Table, ads

MOST_FEATURES = 30
FEATURES = Role("features", "features", "columns that could group the ads", required=False)
ROLES = (
    ads.AD,
    ads.CLICKS,
    ads.IMPRESSIONS,
    replace(ads.TIME, required=False, gaps=True),
    ads.PCTR,
    FEATURES,
)


@dataclass(frozen=True, eq=False)
class Log:
    table: Table
    intake: Intake
    ads: pd.Index
    features: dict[str, Feature]
    counts: Counts
    training: Counts
    held_out: Counts
    timed: np.ndarray  # whether each ad was split by time, rather than thinned
    pctr: np.ndarray | None  # each cell's mean, or NaN
    opening_pctr: np.ndarray | None  # each ad's mean at its first time, or NaN

    def groups(self, names: tuple[str, ...]) -> np.ndarray:
        """Each cell's group under a grouping."""
        codes = [self.features[name].codes for name in names]
        return cross(*codes) if codes else np.zeros(len(self.counts.ad), np.int64)


def feature_fields(table: Table) -> dict[str, str]:
    return table.fields(FEATURES) if "features" in table.roles else {}


def pctr_sums(prefix: str, among: nw.Expr | None = None) -> dict[str, nw.Expr]:
    """Columns whose sums give a mean pCTR. A row with no impressions yet counts as one."""
    pctr, weight = nw.col("pctr"), nw.col("impressions").clip(lower_bound=1.0)
    known = pctr.is_between(0, 1) if among is None else pctr.is_between(0, 1) & among
    return {
        f"{prefix}_sum": nw.when(known).then(pctr * weight).otherwise(0.0),
        f"{prefix}_weight": nw.when(known).then(weight).otherwise(0.0),
    }


def mean_pctr(sums: pd.DataFrame, prefix: str) -> np.ndarray:
    weight = sums[f"{prefix}_weight"]
    return (sums[f"{prefix}_sum"] / weight.where(weight > 0)).to_numpy(float)


def in_order(
    groups: pd.DataFrame, fields: dict[str, str]
) -> tuple[pd.DataFrame, pd.Index, dict[str, Feature]]:
    """Code the ads and features of tallied groups, and sort them, so that a seed repeats a run."""
    ad, names = pd.factorize(groups.pop("ad"), sort=True)
    exact = {name: _factorised(groups.pop(field)) for field, name in fields.items()}
    times = [groups["time"].to_numpy(float)] if "time" in groups else []
    moments = [np.unique(time, return_inverse=True)[1] for time in times]
    order = sorting(ad, *moments, *(codes for codes, _ in reversed(exact.values())))
    features = {name: Feature.of(codes[order], labels) for name, (codes, labels) in exact.items()}
    return groups.assign(ad=ad).take(order), names, features


def _factorised(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    codes, labels = pd.factorize(values, sort=True)
    return codes.astype(np.int32), labels


def read(table: Table, seed: int) -> Log:
    table, fields = ads.counted(table), feature_fields(table)
    if len(fields) > MOST_FEATURES:
        raise InputError(f"features names {len(fields)} columns. The limit is {MOST_FEATURES}.")
    has_time, has_pctr = "time" in table.roles, "pctr" in table.roles
    if has_pctr:
        pctr = nw.col("pctr")
        fix = "Give pctr as a fraction, not a percentage."
        table = table.set_aside("pctr outside 0 to 1", (pctr < 0) | (pctr > 1), fix)

    rows, sums = _halves(table) if has_time else (table.rows, {})
    if has_pctr:
        sums |= pctr_sums("pctr")
    if has_pctr and has_time:
        sums |= pctr_sums("opening", nw.col("time") == nw.col("_start"))
    tally = replace(table, rows=rows.with_columns(**sums) if sums else rows).tally(
        {name: nw.col(name) for name in ("ad", *fields)},
        **{name: nw.col(name).sum() for name in ("clicks", "impressions", *sums)},
    )
    intake = tally.account()
    if not tally.groups["impressions"].sum() > 0:
        raise InputError(
            f"No ad in {table.name} has an impression yet, so there is no CTR to borrow. "
            "Add some ads that have been served."
        )
    cells, names, features = in_order(tally.groups, fields)
    pa.default_memory_pool().release_unused()  # the labels' memory, which NumPy cannot reuse
    counts = Counts(*(cells[name].to_numpy() for name in ("ad", "clicks", "impressions")))
    held_out, timed = _hold_out(counts, cells, seed)
    opening = (
        cells.filter(like="opening").groupby(counts.ad).sum() if "opening_sum" in sums else None
    )
    return Log(
        table=table,
        intake=intake,
        ads=names,
        features=features,
        counts=counts,
        training=counts.minus(held_out),
        held_out=held_out,
        timed=timed,
        pctr=mean_pctr(cells, "pctr") if has_pctr else None,
        opening_pctr=None if opening is None else mean_pctr(opening, "opening"),
    )


def _halves(table: Table) -> tuple[nw.LazyFrame[Any], dict[str, nw.Expr]]:
    """Mark the later half of each ad's own life.

    One cut for all ads would hide a feature whose values are short-lived, such as a campaign.
    """
    time = nw.col("time")
    served = table.used.filter(nw.col("impressions") > 0)
    lives = served.group_by("ad").agg(_start=time.min(), _end=time.max())
    late = time > (nw.col("_start") + nw.col("_end")) / 2
    sums = {
        f"late_{name}": nw.when(late).then(nw.col(name)).otherwise(0.0)
        for name in ("clicks", "impressions")
    }
    return table.rows.join(lives, on="ad", how="left"), sums


def _hold_out(counts: Counts, cells: pd.DataFrame, seed: int) -> tuple[Counts, np.ndarray]:
    """The later half of an ad seen at several times, and a random half of any other."""
    held = thin(counts.clicks, counts.impressions, 0.5, np.random.default_rng(seed))
    if "late_clicks" not in cells:
        return Counts(counts.ad, *held), np.zeros(counts.ads, bool)
    late = cells["late_clicks"].to_numpy(float), cells["late_impressions"].to_numpy(float)
    timed = counts.per_ad(late[1]) > 0
    return Counts(counts.ad, *np.where(timed[counts.ad], late, held)), timed
