"""Assignment by cluster, where users of one store or household do not count as independent."""

from dataclasses import dataclass, replace

import narwhals as nw
import numpy as np
from scipy.special import stdtr

from adcore.errors import InputError
from adcore.studies.lift.average import Average, satterthwaite
from adcore.studies.lift.basis import even_hats
from adcore.studies.lift.experiment import Experiment
from adcore.studies.lift.scan import Reduction
from adcore.studies.lift.support import Support
from adcore.tables import collect, distinct

BUCKETS = 128
FEWEST_CLUSTERS = 3
TREND_KNOTS = 5


@dataclass(frozen=True, eq=False)
class Clusters:
    """How many clusters each arm has, how many are in both, and the size of a user's cluster."""

    counts: np.ndarray
    in_both_arms: int
    typical_size: float
    average_se: float
    degrees_of_freedom: float

    def widen(self, average: Average) -> Average:
        return replace(average, se=self.average_se, degrees_of_freedom=self.degrees_of_freedom)


def gap_between_arms(experiment: Experiment, value: nw.Expr) -> float:
    """The p-value of the difference between the arms' means of a value, allowing for clusters."""
    weight, users = experiment.weight, experiment.users
    rows = experiment.table.used.with_columns(
        arm=experiment.treated, w=weight * users, wy=weight * users * value, users=users
    )
    query = rows.group_by("arm").agg(nw.col("w", "wy", "users").sum()).sort("arm")
    totals = collect(query, experiment.table.name)
    means = (totals["wy"] / totals["w"]).to_numpy()
    sizes = totals["users"].to_numpy(dtype=float), totals["w"].to_numpy(dtype=float)
    found = measure_clusters(replace(experiment, outcome=users * value), *sizes, means)
    t = abs(means[1] - means[0]) / max(found.average_se, 1e-9 * abs(means).max(), 1e-300)
    return float(2 * stdtr(found.degrees_of_freedom, -t))


def measure_clusters(
    experiment: Experiment, users: np.ndarray, weights: np.ndarray, means: np.ndarray
) -> Clusters:
    """Bell and McCaffrey's standard error (CR2), which holds up with few or unequal clusters.

    The arrays hold each arm's number of users, total weight and mean outcome.
    """
    table = experiment.table
    per_row: dict[str, nw.Expr] = {}
    per_cluster: dict[str, nw.Expr] = {}
    sums: dict[str, nw.Expr] = {}
    for arm, inside in enumerate([~experiment.treated, experiment.treated]):
        weight = inside.cast(nw.Float64) * experiment.weight / float(weights[arm])
        residual = experiment.outcome - experiment.users * float(means[arm])
        per_row |= {f"share{arm}": weight * experiment.users, f"error{arm}": weight * residual}
        share, error = nw.col(f"share{arm}"), nw.col(f"error{arm}")
        per_cluster[f"error{arm}"] = error / (1 - share).clip(1e-12).sqrt()
        sums |= {
            f"count{arm}": (share > 0).cast(nw.Int64).sum(),
            f"variance{arm}": (error * error).sum(),
            f"squares{arm}": (share**2).sum(),
            f"fourths{arm}": (share**4).sum(),
        }
    sums["covariance"] = (nw.col("error0") * nw.col("error1")).sum()
    clusters = table.used.with_columns(**per_row).group_by("cluster").agg(nw.col(*per_row).sum())
    query = clusters.with_columns(**per_cluster).select(clusters=nw.len(), **sums)
    found = collect(query, table.name).iloc[0].astype(float)
    counts, variances, squares, fourths = (
        found[[f"{name}0", f"{name}1"]].to_numpy()
        for name in ("count", "variance", "squares", "fourths")
    )
    if counts.min() < FEWEST_CLUSTERS:
        raise InputError(
            f"Column {table.roles['cluster']!r} of {table.name} has only {counts.min():.0f} "
            f"cluster(s) in one arm, and an interval needs {FEWEST_CLUSTERS}. If users were not "
            "assigned by this column, set cluster=''."
        )
    # Unequal clusters count as fewer: between their effective number by size and by variance.
    effective = np.sqrt(squares / fourths)
    return Clusters(
        counts,
        in_both_arms=int(counts.sum() - found["clusters"]),
        typical_size=float((squares * users).mean()),
        average_se=float(np.sqrt(max(variances.sum() - 2 * found["covariance"], 0))),
        degrees_of_freedom=satterthwaite(variances + 1e-300, np.maximum(effective - 1, 1)),
    )


def cluster_errors(experiment: Experiment, reduction: Reduction, support: Support) -> np.ndarray:
    """What each bucket of whole clusters adds to the error of each mean: (buckets, 2, cells).

    Buckets are independent as clusters are, and keep the table small however many there are.
    """
    table, cells = experiment.table, support.cells
    numbers = distinct(table.used, "cluster").with_row_index("bucket", order_by="cluster")
    rows = table.used.join(numbers, on="cluster").with_columns(
        **reduction.keys,
        bucket=nw.col("bucket") % BUCKETS,
        arm=experiment.treated,
        w=experiment.weight * experiment.users,
        wy=experiment.weight * experiment.outcome,
    )
    query = rows.group_by("bucket", "arm", *reduction.keys).agg(
        nw.col("w", "wy").sum(), nw.col("score").min()
    )
    groups = collect(query, table.name)
    cell = support.into[np.searchsorted(reduction.cells.low, groups["score"], side="right") - 1]
    groups, cell = groups[cell >= 0], cell[cell >= 0]
    bucket, arm = groups["bucket"].to_numpy(dtype=int), groups["arm"].to_numpy(dtype=int)

    # Residuals are taken about a trend, since a cell's own mean may be a single cluster's.
    basis = even_hats(cells.position, TREND_KNOTS)
    trend = np.array(
        [
            basis @ np.linalg.lstsq(basis * root[:, None], mean * root)[0]
            for mean, root in zip(cells.sums.mean, np.sqrt(cells.sums.w), strict=True)
        ]
    )
    errors = np.zeros((bucket.max() + 1, *trend.shape))
    np.add.at(errors, (bucket, arm, cell), groups["wy"] - groups["w"] * trend[arm, cell])
    buckets = errors.any(axis=2).sum(axis=0).clip(2)
    return errors / cells.sums.w * np.sqrt(buckets / (buckets - 1))[:, None]
