"""Covariate adjustment: take out of the outcome what was predictable before assignment."""

import itertools
from dataclasses import dataclass, replace

import narwhals as nw
import numpy as np

from adcore.errors import InputError
from adcore.studies.lift.experiment import COVARIATES, Experiment
from adcore.tables import collect, distinct

MOST_TERMS = 40
FEWEST_ROWS_PER_TERM = 10


@dataclass(frozen=True, eq=False)
class Adjustment:
    """The share of variance removed, and each covariate's widest gap between the arms, as a z."""

    terms: int
    variance_removed: float
    gaps: dict[str, float]
    prediction: nw.Expr


def adjust(experiment: Experiment) -> tuple[Experiment, Adjustment]:
    """Subtract a linear prediction from each outcome.

    The slopes of each arm are weighted by the other arm's share, which makes the difference in
    adjusted means equal to Lin's estimate from the fully interacted regression.
    """
    terms = _terms(experiment)
    moments, rows = _moments(experiment, [term for _, term in terms])
    if rows.min() < FEWEST_ROWS_PER_TERM * len(terms):
        raise InputError(
            f"The covariates make {len(terms)} terms, too many for an arm of {rows.min():,} rows. "
            f"Give fewer covariates: each term needs {FEWEST_ROWS_PER_TERM} rows in each arm."
        )
    totals = moments[:, 0, 0]
    means = moments[:, 0, 1:] / totals[:, None]
    covariance = moments[:, 1:, 1:] / totals[:, None, None] - means[:, :, None] * means[:, None, :]
    inputs, targets = covariance[:, :-1, :-1], covariance[:, :-1, -1]
    slopes = np.einsum("aij,aj->ai", np.linalg.pinv(inputs, 1e-9, hermitian=True), targets)
    slope = totals[::-1] @ slopes / totals.sum()
    centre = totals @ means[:, :-1] / totals.sum()

    prediction = nw.sum_horizontal(
        term * float(weight) for (_, term), weight in zip(terms, slope, strict=True)
    ) - float(slope @ centre)
    outcome, users = experiment.outcome, experiment.users
    adjusted = replace(
        experiment,
        outcome=outcome - users * prediction,
        square=experiment.square + prediction * (users * prediction - 2 * outcome),
    )

    explained = totals @ (2 * targets @ slope - inputs @ slope @ slope)
    error = np.sqrt(np.einsum("aii,a->i", inputs, 1 / rows).clip(1e-18))
    gaps = (means[1, :-1] - means[0, :-1]) / error
    # The first term is the score, whose balance has a check of its own.
    named: dict[str, float] = {}
    for (name, _), gap in zip(terms[1:], np.abs(gaps[1:]), strict=True):
        named[name] = max(named.get(name, 0.0), float(gap))
    removed = explained / max(totals @ covariance[:, -1, -1], 1e-300)
    return adjusted, Adjustment(len(terms), removed, named, prediction)


def _terms(experiment: Experiment) -> list[tuple[str, nw.Expr]]:
    """Standardised numbers and indicators of categories. A gap is a category of its own.

    The score is a term too, so that no covariate is credited with what the score explains.
    """
    table = experiment.table
    fields = {"score": str(table.roles["score"])} | table.fields(COVARIATES)
    terms: list[tuple[str, nw.Expr]] = []
    for field, name in fields.items():
        if table.schema[field] == nw.String:
            terms += _indicators(experiment, field, name)
        else:
            terms += _standardised(experiment, field, name)
        if len(terms) > MOST_TERMS:
            raise InputError(
                f"With {name!r}, the covariates make over {MOST_TERMS} terms (one per number and "
                "per category). Leave it out, or merge its rare categories."
            )
    return terms


def _indicators(experiment: Experiment, field: str, name: str) -> list[tuple[str, nw.Expr]]:
    value = nw.col(field).fill_null("").str.strip_chars().str.to_lowercase()
    values = distinct(experiment.table.used.select(value), field).head(MOST_TERMS + 2)
    levels = sorted(collect(values, experiment.table.name)[field])
    return [(name, (value == level).cast(nw.Float64)) for level in levels[1:]]


def _standardised(experiment: Experiment, field: str, name: str) -> list[tuple[str, nw.Expr]]:
    column = nw.col(field)
    known = nw.when(column.is_finite()).then(column)
    query = experiment.table.used.select(known).select(
        mean=column.mean(), spread=column.std(ddof=0), gaps=column.null_count()
    )
    mean, spread, gaps = collect(query, experiment.table.name).fillna(0).iloc[0].astype(float)
    terms: list[tuple[str, nw.Expr]] = [(name, ((known - mean) / (spread or 1.0)).fill_null(0.0))]
    return terms + [(name, known.is_null().cast(nw.Float64))] * bool(gaps)


def _moments(experiment: Experiment, terms: list[nw.Expr]) -> tuple[np.ndarray, np.ndarray]:
    """Each arm's weighted cross-products of (1, terms, outcome), and its number of rows."""
    columns = [nw.lit(1.0), *terms, experiment.outcome / experiment.users]
    rows = experiment.table.used.with_columns(
        arm=experiment.treated,
        mass=experiment.weight * experiment.users,
        **{f"v{i}": column for i, column in enumerate(columns)},
    )
    pairs = list(itertools.combinations_with_replacement(range(len(columns)), 2))
    products = {
        f"{i} {j}": (nw.col("mass") * nw.col(f"v{i}") * nw.col(f"v{j}")).sum() for i, j in pairs
    }
    sums = collect(rows.group_by("arm").agg(rows=nw.len(), **products), experiment.table.name)
    sums = sums.set_index("arm").reindex([False, True], fill_value=0)
    moments = np.empty((2, len(columns), len(columns)))
    for i, j in pairs:
        moments[:, i, j] = moments[:, j, i] = sums[f"{i} {j}"]
    return moments, sums["rows"].to_numpy()
