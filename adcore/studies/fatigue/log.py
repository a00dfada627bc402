"""An impression log, with the rows that belong to no one set aside."""

from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from adcore import tables
from adcore.errors import InputError
from adcore.tables import ads

ROLES = (
    replace(ads.USER, gaps=True),
    ads.CAMPAIGN,
    ads.TIME,
    ads.CLICKS,
    ads.IMPRESSIONS,
    ads.PCTR,
)
CHAIN = ["user", "campaign"]
MOST_CAMPAIGNS = 100_000
# What a device reports when its owner has refused tracking.
ZERO_IDS = ["00000000-0000-0000-0000-000000000000", *("0" * digits for digits in (16, 32, 40))]
NO_USER = "missing user"
ZERO_USER = "the all-zero device id, which many people share"
BEGUN_EARLY = "chain began within warm_up"
_TOTALS = {
    "impressions": nw.col("impressions").sum(),
    "clicks": nw.col("clicks").sum(),
    "start": nw.col("time").min(),
    "end": nw.col("time").max(),
}


@dataclass(frozen=True, eq=False)
class Log:
    """The usable rows, and each campaign's impressions and clicks, in its label's order as text.

    With `one_each`, every row is known to be a single impression.
    """

    rows: nw.LazyFrame[Any]
    campaigns: pd.DataFrame
    start: float
    end: float
    clock: tables.Clock
    intake: tables.Intake
    one_each: bool

    def codes(self, labels: pd.Series) -> np.ndarray:
        """Each label's row in `campaigns`. Looking up only the distinct ones saves much memory."""
        codes, distinct = labels.factorize()
        return self.campaigns.index.get_indexer(distinct).astype(np.int32)[codes]

    def collect(self, query: nw.LazyFrame[Any]) -> pd.DataFrame:
        return tables.collect(query, self.intake.source)


def read(table: tables.Table, warm_up: float | None) -> Log:
    table = ads.counted(_without_anonymous(table))
    if "pctr" in table.roles:
        impossible = ~nw.col("pctr").is_between(0, 1)
        table = table.set_aside("pctr outside 0 to 1", impossible, "Give pctr as a fraction.")
    table = table.leave_out(
        "no impressions", (nw.col("impressions") == 0) & (nw.col("clicks") == 0)
    )

    tally = table.tally({"campaign": nw.col("campaign")}, **_TOTALS)
    campaigns, intake = tally.groups, tally.account()
    rows = table.rows if intake.rows_used == intake.rows_read else table.used
    if len(campaigns) > MOST_CAMPAIGNS:
        raise InputError(
            f"{table.name} has {len(campaigns):,} campaigns, and the limit is {MOST_CAMPAIGNS:,}. "
            "Check that the campaign column does not identify users or single impressions."
        )
    if warm_up:
        early = rows.filter(nw.col("time") < campaigns["start"].min() + warm_up)
        rows = rows.join(early.select(CHAIN), on=CHAIN, how="anti")
        campaigns = count_campaigns(rows, table.name)
        if not (kept := int(campaigns["rows"].sum())):
            unit = (
                "" if table.clock.is_calendar else " Times that are plain numbers count as seconds."
            )
            raise InputError(
                f"Every chain of {table.name} begins within warm_up. Shorten it.{unit}"
            )
        left_out = intake.left_out | {BEGUN_EARLY: intake.rows_used - kept}
        intake = replace(intake, rows_used=kept, left_out=left_out)

    start, end = campaigns["start"].min(), campaigns["end"].max()
    one_each = bool(campaigns["impressions"].sum() == intake.rows_used)  # no used row has none
    return Log(rows, by_label(campaigns), start, end, table.clock, intake, one_each)


def count_campaigns(rows: nw.LazyFrame[Any], source: str) -> pd.DataFrame:
    return tables.collect(rows.group_by("campaign").agg(rows=nw.len(), **_TOTALS), source)


def by_label(campaigns: pd.DataFrame) -> pd.DataFrame:
    counts = campaigns.set_index("campaign")[["impressions", "clicks"]].astype(int)
    return counts.sort_index(key=lambda labels: labels.astype(str))


def _without_anonymous(table: tables.Table) -> tables.Table:
    """Such rows are common and can be placed in no chain, so no share of them refuses the run."""
    table = table.set_aside(NO_USER, nw.col("user").is_null(), limited=False)
    if table.schema["user"] != nw.String:
        return table
    return table.set_aside(ZERO_USER, nw.col("user").is_in(ZERO_IDS), limited=False)
