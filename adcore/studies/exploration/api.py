"""`exploration.allocate` and `exploration.audit`: from the data to a result."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, ParamSpec, Unpack

from pydantic import Field

from adcore import tables
from adcore.parameters import Column, Currency, Duration, Identifier, Level, Method, Seed, checked
from adcore.studies.exploration.beliefs import learn
from adcore.studies.exploration.log import ROLES, read
from adcore.studies.exploration.outlook import look_ahead
from adcore.studies.exploration.planning import plan
from adcore.studies.exploration.result import AllocationResult, AuditResult, Terms
from adcore.studies.exploration.waste import examine
from adcore.threads import one_blas_thread

P = ParamSpec("P")
Batch = Annotated[int, Field(ge=1, le=10**15)] | None
Lifetime = Annotated[float, Field(gt=0, le=100_000)] | Duration | None
Epsilon = Annotated[float, Field(ge=0, le=1)]
Threshold = Annotated[float, Field(ge=0)] | None


@checked
@one_blas_thread()
def allocate(
    data: Any,
    *,
    ad: Identifier = None,
    clicks: Column = None,
    impressions: Column = None,
    time: Identifier = None,
    explored: Column = None,
    bid: Column = None,
    batch: Batch = None,
    lifetime: Lifetime = None,
    absence: Duration = "2d",
    method: Method = "recommended",
    compare: bool = False,
    epsilon: Epsilon = 0.1,
    impression_threshold: Threshold = None,
    click_threshold: Threshold = None,
    currency: Currency = "",
    level: Level = 0.95,
    seed: Seed = 0,
    **reading: Unpack[tables.Reading],
) -> AllocationResult:
    """Split the next impressions between ads that compete for the same traffic.

    Args:
        data: A path, pattern or URL, or a frame. List a new ad in a row with no impressions.
        ad, clicks, impressions, time, explored, bid: The column for each role. Unset, it is found
            by name. An optional role set to "" is not looked for.
        batch: The impressions to be served before the next split. Unset, one period's traffic.
        lifetime: How much longer an ad can expect to run: a duration, or a number of batches.
            Unset, it is read from the turnover in the log.
        absence: An ad with no row for this long has left, and gets no share.
        method, compare: Which method gives the split, and whether to tabulate both.
        epsilon, impression_threshold, click_threshold: The article's share for exploration, and
            its exit rule. With neither threshold: 100 clicks, or the impressions that earn them.
        currency: The sign or code of the bids.
        level: The coverage of the intervals, and the confidence that settles a loser.
        seed: Fixes the draws behind `chance_best`. The split itself is not random.

    Raises:
        InputError: The data or a parameter is wrong. The message says how to fix it.
    """
    columns = {"ad": ad, "clicks": clicks, "impressions": impressions, "time": time}
    log = read(tables.load(data, ROLES, columns | {"explored": explored, "bid": bid}, **reading))
    outlook = look_ahead(log, batch, lifetime, absence)
    terms = Terms(method, level, currency, log.period_name, outlook.basis, epsilon, compare, seed)
    return plan(learn(log, outlook), terms, (impression_threshold, click_threshold))


def _after(first: Callable[P, AllocationResult]) -> Callable[P, AuditResult]:
    """`audit` takes the parameters of `allocate`, which so stand once."""

    def audit(*args: P.args, **kwargs: P.kwargs) -> AuditResult:
        """Find where a log's exploration went, and how much of it to ads that had already lost.

        Without an `explored` column, all traffic is audited. The parameters are those of
        `allocate`, and the result holds its tables too.
        """
        return examine(first(*args, **kwargs))

    signature = inspect.signature(first).replace(return_annotation=AuditResult)
    vars(audit)["__signature__"], audit.__qualname__ = signature, "audit"
    return audit


audit = _after(allocate)


@checked
def with_thresholds(
    result: AllocationResult,
    *,
    impression_threshold: Threshold = None,
    click_threshold: Threshold = None,
) -> AuditResult:
    """The audit of the same log under another exit rule, without reading the log again."""
    return examine(plan(result.beliefs, result.terms, (impression_threshold, click_threshold)))
