"""`alerts.monitor`: from the data to a result."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Unpack

import pandas as pd
from pydantic import BeforeValidator, Field

from adcore import tables
from adcore.durations import DAY
from adcore.errors import InputError
from adcore.parameters import (
    Column,
    Duration,
    Identifier,
    Level,
    Method,
    Moment,
    Seed,
    Share,
    checked,
    seconds,
    spelt_mapping,
)
from adcore.studies.alerts import digest
from adcore.studies.alerts.checks import run_checks
from adcore.studies.alerts.log import ROLES, TimeUnit, read
from adcore.studies.alerts.result import AlertsResult
from adcore.studies.alerts.terms import Reference, Terms
from adcore.studies.alerts.watch import prepare
from adcore.threads import one_blas_thread

LEARNT_FLOOR_SCALE = 0.9
LEARNING_DAYS = 7


def _as_mapping(value: Any) -> Any:
    """Accept floors as the command line spells them, `{feed: 0.01}`, or as a Series."""
    value = spelt_mapping(value, "{feed: 0.01, sidebar: 0.004}")
    if isinstance(value, Mapping | pd.Series):
        return {str(placement): floor for placement, floor in value.items()}
    return value


def _not_percent(value: Any) -> Any:
    for floor in value.values() if isinstance(value, dict) else [value]:
        if str(floor).endswith("%") or (isinstance(floor, int | float) and floor >= 1):
            raise ValueError("should be a fraction: a CTR of 1.5% is written 0.015")
    return value


Rate = Annotated[float, Field(ge=1e-9, lt=1)]
Floor = Annotated[
    Rate | dict[str, Rate] | None, BeforeValidator(_not_percent), BeforeValidator(_as_mapping)
]


@checked
@one_blas_thread()
def monitor(
    data: Any,
    *,
    time: Identifier = None,
    ad: Identifier = None,
    clicks: Column = None,
    impressions: Column = None,
    placement: Identifier = None,
    time_unit: TimeUnit | None = None,
    floor: Floor = None,
    reference: Reference = "placement",
    learning: Duration | None = None,
    floor_scale: Annotated[float, Field(ge=0.01, le=100)] | None = None,
    false_alarm_rate: Annotated[float, Field(ge=1e-9, le=0.5)] = 0.05,
    daily_noise: Annotated[float, Field(ge=0, le=3)] | None = None,
    persistence: Annotated[float, Field(ge=0, le=0.95)] | None = None,
    cut: Moment = None,
    wanted_share: Share | None = None,
    method: Method = "recommended",
    compare: bool = False,
    window: Annotated[int, Field(ge=1, le=10**15)] = 10_000,
    significance: Share = 0.05,
    level: Level = 0.95,
    seed: Seed = 0,
    **reading: Unpack[tables.Reading],
) -> AlertsResult:
    """Find the ads whose CTR has fallen under its floor across their placements.

    Args:
        data: A path, pattern, URL or frame of impressions, or of hourly or daily totals.
        time, ad, clicks, impressions, placement: The column for each role. Unset, it is found by
            name. An optional role set to "" is not looked for.
        time_unit: What times count, where they are plain numbers. Unset, it is guessed.
        floor: The least acceptable CTR: one number, or one for each placement. Unset, it is learnt.
        reference: Learn the floor from each placement's early CTR, or from each ad's "own".
        learning: How long that early period is. Unset, a week, or a third of a shorter log.
        floor_scale: Multiplies every floor. Unset, 1 for a given floor and 0.9 for a learnt one.
        false_alarm_rate: The most that the chance may be that an ad at its floor alerts in 30 days.
        daily_noise, persistence: The relative standard deviation of a day's true CTR, and its
            correlation with the day before. Unset, they are estimated.
        cut: The day from which `result.validation` holds data back. Unset, the last third.
        wanted_share: A share of ads to alert, for which `result.tuning` finds the `floor_scale`.
        method, compare: Which method gives the alerts, and whether to tabulate both.
        window, significance: The article's N and its test's significance level.
        level: The coverage of the intervals.
        seed: Accepted as in every study. Nothing here is random.
        reading: How to read the data, as in `adcore.tables.Reading`.

    Raises:
        InputError: The data or a parameter is wrong. The message says how to fix it.
    """
    if floor is not None and (reference == "own" or learning is not None):
        raise InputError(
            "floor is given, so there is none to learn. Unset floor, or reference and learning."
        )
    columns = {"time": time, "ad": ad, "clicks": clicks}
    columns |= {"impressions": impressions, "placement": placement}
    log = read(tables.load(data, ROLES, columns, **reading), time_unit)
    usual_days = min(LEARNING_DAYS, log.days // 3)
    terms = Terms(
        floor=floor,
        floor_scale=floor_scale or (LEARNT_FLOOR_SCALE if floor is None else 1.0),
        reference=reference,
        learning_days=max(1, math.ceil(seconds(learning) / DAY) if learning else usual_days),
        false_alarm_rate=false_alarm_rate,
        daily_noise=daily_noise,
        persistence=persistence,
        window=window,
        significance=significance,
        cut=None if cut is None else log.clock.parse(cut, "cut"),
        wanted_share=wanted_share,
        method=method,
        compare=compare,
        level=level,
    )
    watch = prepare(log, terms)
    ads = digest.ad_table(watch, watch.shared_spells(terms), terms)
    placements = digest.placement_table(watch, ads, terms)
    metrics = digest.metrics(watch, ads, placements, terms)
    return AlertsResult(
        metrics=metrics,
        checks=run_checks(watch, ads, placements, metrics, terms, guessed_unit=not time_unit),
        input=log.intake,
        ads=ads,
        placements=placements,
        watch=watch,
        terms=terms,
    )
