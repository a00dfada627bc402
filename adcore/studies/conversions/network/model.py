"""A trained pCVR model. Loading it and scoring with it need no torch."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adcore import models, tables
from adcore.durations import DAY, HOUR
from adcore.errors import InputError
from adcore.parameters import Columns, Moment, seconds
from adcore.studies.conversions.clicks import CLICKED_AT, CONVERTED_AT
from adcore.studies.conversions.network import article
from adcore.studies.conversions.network.encoding import Encoder
from adcore.studies.conversions.network.features import FEATURES, fields
from adcore.studies.conversions.network.learning import Learnt
from adcore.studies.conversions.network.timing import KINDS
from adcore.tables import Role, Table
from adcore.tables.columns import FILLERS, FILTERED

KIND = "conversions"
KEEP = Role("keep", "categories", "columns to copy beside the scores", required=False)
CHUNK = 500_000
# These rows keep their place and get no score. An empty one may be a click with no known feature.
NO_CLICKS = [1 + FILLERS.index(kind) for kind in ("total row", "repeated header", "footnote")]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts conversion within `horizon` seconds of a click, from the `columns` it learnt on."""

    method: str
    columns: dict[str, str | list[str]]
    header: Any
    horizon: float
    conversion_dates: bool
    encoder: Encoder
    learnt: Learnt
    ad_statistics: pd.DataFrame | None

    def __repr__(self) -> str:
        return f"<pCVR model, {self.method}: {list(fields(self.columns, *FEATURES).values())}>"

    def predict(self, data: Any, **reading: Unpack[tables.Reading]) -> np.ndarray:
        """Each row's chance of converting, in the order given. Only the features are needed."""
        return self.apply(self._rows(self._open(data, (), {}, reading)))[0]

    def still_converts(
        self, data: Any, elapsed: str | ArrayLike, **reading: Unpack[tables.Reading]
    ) -> np.ndarray:
        """The chance that a click still converts, if it has not after `elapsed`.

        `elapsed` is a duration such as "36h", or hours: one number, or one for each row.
        """
        rows = self._rows(self._open(data, (), {}, reading))
        try:
            age = seconds(elapsed) if isinstance(elapsed, str) else np.multiply(elapsed, HOUR)
            ages = np.broadcast_to(np.asarray(age, float), len(rows))
        except (ValueError, TypeError):
            ages = np.array([-1.0])
        if not (ages >= 0).all():
            raise InputError(
                'elapsed should be a duration such as "36h", or hours of 0 or more: one number, '
                f"or one for each of the {len(rows):,} rows."
            )
        return self.pending(*self.apply(rows), ages)

    def scores(
        self,
        data: Any,
        *,
        keep: Columns = None,
        as_of: Moment = None,
        **reading: Unpack[tables.Reading],
    ) -> pd.DataFrame:
        """The `row` of each click from 1, the columns in `keep`, its features and its `pcvr`.

        Where the data have both time columns, `still_converts` is the chance of a conversion after
        `as_of`, which unset is their last time.
        """
        times = [self._time_role(role, as_of is not None) for role in (CLICKED_AT, CONVERTED_AT)]
        shown = fields(self.columns, *FEATURES)
        keep = [name for name in keep or () if name not in shown.values()]
        table = self._open(data, (*times, KEEP), {"keep": keep}, reading)
        rows = self._rows(table)
        rate, outputs = self.apply(rows)
        shown = fields(table.roles, KEEP) | shown
        scores = pd.DataFrame({"row": rows.index + 1})
        for field, name in shown.items():
            taken = name in ("row", "pcvr", "still_converts")
            scores[f"{name} (input)" if taken else name] = rows[field].array
        scores["pcvr"] = rate
        if all(role.name in table.roles for role in times):
            now, age = self._ages(table, rows, as_of)
            waiting = self.pending(rate, outputs, age)
            scores["still_converts"] = np.where(
                rows["converted_at"].astype(float) <= now, 0, waiting
            )
        return scores

    def _time_role(self, role: Role, required: bool) -> Role:
        names = self.columns[role.name]
        alias = names if isinstance(names, str) else " + ".join(names)
        return replace(role, required=required, gaps=True, aliases=(alias,))

    def _ages(self, table: Table, rows: pd.DataFrame, as_of: Moment) -> tuple[float, np.ndarray]:
        """The moment to score at, and each click's age then, on the clock that training used."""
        times = rows[["clicked_at", "converted_at"]].astype(float)
        now = times.max().max() if as_of is None else table.clock.parse(as_of, "as_of")
        if self.conversion_dates:
            times, now = times // DAY * DAY, (now // DAY + (as_of is None)) * DAY - 1e-3
        return now, (now - times["clicked_at"]).clip(lower=0).to_numpy()

    def apply(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The chance of converting and the delay head's outputs, for rows under their fields."""
        found = []
        for start in range(0, max(len(rows), 1), CHUNK):
            part = rows[start : start + CHUNK]
            if self.ad_statistics is not None:
                part = article.with_statistics(part, self.ad_statistics)
            found.append(self.learnt.predict(self.encoder.encode(part)))
        rates, outputs = zip(*found, strict=True)
        no_click = rows["_filler"].isin(NO_CLICKS) if "_filler" in rows else False
        return np.where(no_click, np.nan, np.concatenate(rates)), np.concatenate(outputs)

    def pending(self, rate: np.ndarray, outputs: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        by_now = rate * self.learnt.timing.seen(outputs, elapsed)
        ended = (elapsed >= self.horizon) & (self.method != "article")
        return np.where(ended, 0.0, (rate - by_now) / (1 - by_now))

    def _open(
        self, data: Any, roles: Sequence[Role], given: dict[str, Any], reading: tables.Reading
    ) -> Table:
        features = [role for role in FEATURES if role.name in self.columns]
        # A model with no features still needs a column to count the rows by.
        roles = [*features, *roles] or [replace(CLICKED_AT, gaps=True)]
        given = given | {role.name: self.columns[role.name] for role in features or roles[:1]}
        try:
            return tables.load(data, roles, given, **reading)
        except InputError:
            if not self.header or reading.get("header") or not isinstance(data, str | os.PathLike):
                raise
        reading["header"] = self.header
        return tables.load(data, roles, given, **reading)

    @staticmethod
    def _rows(table: Table) -> pd.DataFrame:
        """Every row that `where` admits, however empty, so that scores line up with the data."""
        rows = tables.collect(table.rows, table.name)
        if table.source.rejected is not None and (lines := len(table.source.rejected)):
            raise InputError(
                f"In {table.name}, {lines:,} lines have the wrong number of fields, so the scores "
                "would not line up with its rows. Correct or remove them."
            )
        return rows[rows["_filler"] != FILTERED] if "_filler" in rows else rows

    def save(self, folder: str | os.PathLike[str]) -> None:
        learnt, statistics = self.learnt, self.ad_statistics
        plain = ("method", "columns", "header", "horizon", "conversion_dates")
        config = {name: getattr(self, name) for name in plain} | {
            "encoder": asdict(self.encoder),
            "timing": type(learnt.timing).__name__,
            "trust": learnt.trust,
            "losses": [loss for loss in learnt.losses if np.isfinite(loss)],
            "ads": None if statistics is None else statistics.index.tolist(),
        }
        parts = {"layout": learnt.layout, "weights": learnt.weights, "timing": vars(learnt.timing)}
        arrays = {f"{part}/{name}": x for part in parts for name, x in parts[part].items()}
        arrays["effects"] = learnt.effects
        if statistics is not None:
            arrays["ad_statistics"] = statistics.to_numpy()
        models.save(folder, KIND, config, arrays)


def load(folder: str | os.PathLike[str]) -> Model:
    """Bring back a model that `Model.save` or `adcore run pcvr` wrote."""
    saved = models.read(folder, KIND)
    config, arrays = dict(saved.config), saved.arrays

    def part(name: str) -> dict[str, np.ndarray]:
        return {key.split("/")[1]: x for key, x in arrays.items() if key.startswith(f"{name}/")}

    try:
        encoder, ads = Encoder.restore(config.pop("encoder")), config.pop("ads")
        timing = KINDS[config.pop("timing")](**part("timing"))
        network = part("layout"), part("weights"), float(config.pop("trust"))
        learnt = Learnt(encoder.sizes, arrays["effects"], *network, timing, config.pop("losses"))
        if sum(encoder.sizes) != len(learnt.layout["rows"]):
            raise ValueError
        statistics = ads and pd.DataFrame(arrays["ad_statistics"], ads, article.STATISTICS)
        return Model(**config, encoder=encoder, learnt=learnt, ad_statistics=statistics)
    except (KeyError, TypeError, ValueError, IndexError):
        raise InputError(
            f"The model in {folder} is damaged: {models.MANIFEST} does not describe its weights. "
            "Copy or train it again."
        ) from None
