"""The passes over the rows, which reduce a log to blocks: impressions that share their positions.

A chain is one user's impressions of one campaign, in order of time. Each query has one large
step. With two, the engine cannot stay within its memory limit.
"""

from typing import Any

import narwhals as nw
import pandas as pd

from adcore.studies.fatigue.log import CHAIN, Log
from adcore.tables import distinct

PERIODS = 40
LONGEST = 30_000
PREDICTIONS = ["scored", "scored_clicks", "predicted"]
SPAN = ["campaign", "before", "end", "period"]
MOMENT = [
    "number",
    "campaign",
    "before",
    "period",
    "impressions",
    "clicks",
    "wait",
    "rows",
    "clicked_rows",
]

_TIME, _SIZE, _CLICKED = nw.col("time"), nw.col("impressions"), nw.col("clicks") > 0


def reduce(log: Log, depth: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The blocks of all chains, and the moments (a chain and a time) that have a click.

    A row of blocks stands for `count` of them, which fill the positions from `before` up to `end`.
    Putting rows in order is the costly step. Only the multipliers need that of every chain.
    """
    if "pctr" in log.intake.roles:
        found = _ordered(log, log.rows, depth)
        blocks = found.groupby(SPAN, as_index=False)[["count", *PREDICTIONS]].sum()
        return blocks, found.loc[found["clicks"] > 0, MOMENT]
    clicked = log.rows.filter(_CLICKED).select(CHAIN)
    found = _ordered(log, log.rows.join(clicked, on=CHAIN, how="semi"), depth)
    whole = _whole(log, log.rows, CHAIN, depth).group_by("campaign", "end", "period")
    blocks = log.collect(whole.agg(count=nw.len()))
    blocks = blocks.assign(campaign=log.codes(blocks["campaign"]), before=0)
    return blocks, found.loc[found["clicks"] > 0, MOMENT]


def chains_of_clickers(log: Log) -> pd.DataFrame:
    """A row per chain of each user who clicked, with the periods of its start and its `last` time.

    `end` is its length, up to LONGEST.
    """
    rows = log.rows.join(_clickers(log), on="user")
    found = log.collect(_whole(log, rows, ["number", "campaign"], LONGEST))
    return found.assign(campaign=log.codes(found["campaign"]))


def _clickers(log: Log) -> nw.LazyFrame[Any]:
    return _numbered(log.rows.filter(_CLICKED), "user", "number")


def _numbered(rows: nw.LazyFrame[Any], label: str, name: str) -> nw.LazyFrame[Any]:
    """The distinct labels, numbered from 0.

    The order is that of text, so ties fall alike whether ids come as numbers or from a CSV file.
    """
    number = nw.col(label).cast(nw.String).rank("dense") - 1
    return distinct(rows, label).with_columns(number.cast(nw.Int32).alias(name))


def _period(log: Log, time: nw.Expr = _TIME) -> nw.Expr:
    period = (PERIODS * (time - log.start) / (log.end - log.start or 1)).floor()
    return period.clip(0, PERIODS - 1).cast(nw.Int8)


def _whole(log: Log, rows: nw.LazyFrame[Any], chain: list[str], most: int) -> nw.LazyFrame[Any]:
    chains = rows.group_by(chain).agg(_SIZE.sum(), _TIME.min(), last=_TIME.max())
    end = _SIZE.clip(upper_bound=most).cast(nw.Int16)
    return chains.select(*chain, end=end, period=_period(log), last=_period(log, nw.col("last")))


def _ordered(log: Log, rows: nw.LazyFrame[Any], depth: int) -> pd.DataFrame:
    """Blocks with a click keep their user's `number`. The others are merged across users.

    `period` is known for those and for the blocks that begin a chain. PREDICTIONS are per position.
    """
    before, size = nw.col("before"), nw.col("through") - nw.col("before")
    shares = {name: nw.col(name) / size for name in PREDICTIONS if "pctr" in log.intake.roles}
    keys = {
        "campaign": nw.col("campaign"),
        "user": nw.when(_CLICKED).then("user"),
        "before": before,
        "end": nw.col("through").clip(upper_bound=depth),
        "period": nw.when(_CLICKED | (before == 0)).then("period").otherwise(0),
    }
    sums = shares | {
        "count": nw.when(nw.col("time").is_null()).then("rows").otherwise(1),
        "impressions": size,
        "wait": (_TIME - nw.col("previous")).fill_null(0),
        **{name: nw.col(name) for name in ("clicks", "rows", "clicked_rows")},
    }
    # Sorting by a small integer takes a third less time than by a name.
    codes = _numbered(log.rows, "campaign", "code")
    coded = rows.join(codes, on="campaign").drop("campaign").rename({"code": "campaign"})
    blocks = _placed(log, coded, depth).filter(_CLICKED | (before < depth)).select(**keys, **sums)
    merged = blocks.group_by(*keys).agg(nw.col(*sums).sum()).rename({"campaign": "code"})
    numbered = (
        merged.join(codes, on="code")
        .join(_clickers(log), on="user", how="left")
        .drop("user", "code")
    )
    narrowed = numbered.with_columns(
        nw.col("before", "end").clip(upper_bound=depth).cast(nw.Int8),
        nw.col("period").cast(nw.Int8),
        nw.col("rows", "clicked_rows").cast(nw.Float32),
        nw.col("count").cast(nw.Int64),
        nw.col("number").fill_null(-1).cast(nw.Int32),
    )
    found = log.collect(narrowed)
    return found.assign(campaign=log.codes(found["campaign"]))


def _in_sequence(log: Log, rows: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
    """Each row with its chain's impressions `through` it, and its neighbours' times."""
    running = {"through": _SIZE.cum_sum(), "previous": _TIME.shift(1), "next": _TIME.shift(-1)}
    if log.one_each:  # narrower rows sort in less time and memory
        rows = rows.drop("impressions").with_columns(nw.col("clicks").cast(nw.Int8))
        running["through"] = nw.col("clicks").cum_count()
    rows = rows.with_columns(
        **{name: value.over(CHAIN, order_by="time") for name, value in running.items()}
    )
    if log.one_each:
        counts = nw.col("clicks", "through").cast(nw.Float64)
        rows = rows.with_columns(counts, impressions=nw.lit(1.0, nw.Float64))
    return rows


def _placed(log: Log, rows: nw.LazyFrame[Any], depth: int) -> nw.LazyFrame[Any]:
    """Sums over rows that fill the same positions, from `before` up to `through`.

    Tied rows come in no set order, and any tie-break could favour clicks, so they are merged. Only
    they and clicks are grouped by chain and time: grouping all rows so costs as much as the sort.
    """
    rows = _in_sequence(log, rows)
    tied = (nw.col("previous") == _TIME) | (nw.col("next") == _TIME)
    rows = rows.with_columns(before=nw.col("through") - _SIZE, own=tied.fill_null(False) | _CLICKED)
    before, own = nw.col("before"), nw.col("own")
    keys = {
        "campaign": nw.col("campaign"),
        **{name: nw.when(own).then(name) for name in ("user", "time")},
        "slot": nw.when(~own).then(before),
        "size": nw.when(~own).then(_SIZE),
        "period": nw.when(own | (before == 0)).then(_period(log)),
    }
    sums = {"clicks": nw.col("clicks"), "clicked_rows": _CLICKED.cast(nw.Int32)}
    if "pctr" in log.intake.roles:
        values = (_SIZE, nw.col("clicks"), nw.col("pctr") * _SIZE)
        for name, value in zip(PREDICTIONS, values, strict=True):
            sums[name] = nw.when(nw.col("pctr").is_null()).then(0.0).otherwise(value)
    rows = rows.filter(own | (before < depth)).select(before, "through", "previous", **keys, **sums)
    return rows.group_by(*keys).agg(
        nw.col("before", "previous").min(),
        nw.col("through").max(),
        nw.col(*sums).sum(),
        rows=nw.len(),
    )
