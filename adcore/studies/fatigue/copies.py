"""Rows that were logged twice, told from real impressions that share a time.

A copy repeats its row's click. A real impression at the same time is clicked no more often than
the chain's others. So the clicks show which a log has, whether its times are seconds or days.
"""

from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy.special import bdtrc

from adcore.studies.fatigue.chains import Chains
from adcore.studies.fatigue.log import CHAIN, Log, by_label, count_campaigns
from adcore.tables import distinct
from adcore.tables.table import MOST_LISTED

COPY = "a copy of another row"
ALIKE = [*CHAIN, "time", "clicks", "impressions"]
SURPRISE_P = 0.001
# Neighbours in a chain are more alike than its ends, so twins may be this much commoner than that.
ALLOWANCE = 1.5
# So many distinct rows of one time do not all come twice by chance.
FEWEST_RELOADED = 10


@dataclass(frozen=True)
class Company:
    """How many other rows share a row's chain and time, on average: copies, and real ones."""

    copies: float = 0.0
    real: float = 0.0


def measure(moments: pd.DataFrame, chains: Chains) -> Company:
    """No copies are counted unless clicks come in twins clearly more often than chance allows."""
    tied = moments[moments["rows"] > 1]
    rows, clicked = tied["rows"].to_numpy(float), tied["clicked_rows"].to_numpy(float)
    if not (twins := int((clicked > 1).sum())):
        return Company()
    chance = 1 - (1 - _ctr_elsewhere(chains)) ** (tied["impressions"].to_numpy() / rows)
    expected = min(ALLOWANCE * np.mean(1 - (1 - chance) ** (rows - 1)), 1)
    if bdtrc(twins - 1, len(tied), expected) > SURPRISE_P:
        return Company()
    real = np.minimum((rows - clicked) / np.maximum(1 - chance, 0.01), rows - 1)
    return Company(*np.array([rows - 1 - real, real]) @ clicked / moments["clicked_rows"].sum())


def _ctr_elsewhere(chains: Chains) -> float:
    """The CTR of a clicked chain's impressions at other times than the click's."""
    clicks, depth = chains.clicks, chains.impressions.shape[1]
    others = np.minimum(chains.length[clicks.chain], depth) - clicks.tied
    in_chain, in_moment = (np.bincount(key)[key] for key in (clicks.chain, clicks.moment))
    return float(((in_chain - in_moment).sum() + 1) / (others.sum() + 2))


def set_aside(log: Log, company: Company) -> Log:
    """The log without the copies that can be told from real rows. It is the same log if none can.

    Where copies far outnumber real ties, one of each set of equal rows stays. Otherwise a copy is
    known only where every row of the log, or of one time in it, comes the same number of times.
    """
    pctr = {"pctr": nw.col("pctr").mean()} if "pctr" in log.intake.roles else {}
    alike = log.rows.group_by(ALIKE).agg(seen=nw.len(), **pctr)
    seen, fold = nw.col("seen"), nw.col("fold")
    whole = int(np.gcd.reduce(log.collect(distinct(alike, "seen"))["seen"]))
    if whole > 1:
        alike = alike.with_columns(kept=seen / whole)
    elif company.copies > 2 * company.real:
        alike = alike.with_columns(kept=nw.lit(1.0))
    else:
        alike = alike.join(_reloaded(alike), on="time", how="left")
        alike = alike.with_columns(kept=seen / fold.fill_null(1))

    copies = alike.filter(seen > nw.col("kept")).with_columns(extra=seen - nw.col("kept"))
    if not (extra := int(log.collect(copies.select(nw.col("extra").sum()))["extra"].sum())):
        return log
    intake = replace(
        log.intake,
        rows_used=log.intake.rows_used - extra,
        set_aside=log.intake.set_aside | {COPY: extra},
        listing=pd.concat([log.intake.listing, _listed(log, copies)], ignore_index=True),
    )
    rows = alike.select(*CHAIN, "time", *pctr, nw.col("clicks", "impressions") * nw.col("kept"))
    campaigns = by_label(count_campaigns(rows, intake.source))
    return replace(log, rows=rows, campaigns=campaigns, intake=intake, one_each=False)


def _reloaded(alike: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
    """The times, such as days on which two exports overlap, at which all rows come `fold` times."""
    seen, fold = nw.col("seen"), nw.col("fold")
    kinds = alike.group_by("time", "seen").agg(kinds=nw.len())
    kinds = kinds.with_columns(fold=seen.min().over("time")).with_columns(odd=seen % fold)
    times = kinds.group_by("time", "fold").agg(nw.col("kinds", "odd").sum())
    is_reloaded = (nw.col("odd") == 0) & (nw.col("kinds") >= FEWEST_RELOADED)
    return times.filter(is_reloaded).select("time", "fold")


def _listed(log: Log, copies: nw.LazyFrame[Any]) -> pd.DataFrame:
    """Equal rows cannot be told apart, so they are listed by their values and have no number."""
    found = log.collect(copies.sort("time", *CHAIN, "clicks", "impressions").head(MOST_LISTED))
    found = found.loc[found.index.repeat(found["extra"].astype(int))].head(MOST_LISTED)
    found["time"] = log.clock.restore(found["time"])
    listing = pd.DataFrame({"file": None, "row": pd.NA, "reason": COPY}, found.index)
    for role in (role for role in log.intake.roles if role in found):
        names = log.intake.roles[role]
        column = names if isinstance(names, str) else " / ".join(names)
        listing[f"{column} (input)" if column in listing else column] = found[role]
    return listing.astype({"row": "Int64"})
