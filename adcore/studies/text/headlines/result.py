"""The result of training a headline scorer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from adcore.results import Result
from adcore.studies.text.model import Scorer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from adcore.studies.text.headlines.wording import Wording

AB_TEST = "A/B test on half the traffic"


@dataclass(frozen=True)
class Terms:
    """`chosen` is the row of the evaluation that stands for the model."""

    level: float
    method: str
    compare: bool
    randomised: bool
    by_time: bool
    chosen: str = ""


@dataclass(frozen=True, repr=False, eq=False)
class HeadlinesResult(Result):
    """The tables and metrics are described in docs/headlines.md. With too little data,
    `model` is None.
    """

    evaluation: pd.DataFrame
    ranking: pd.DataFrame
    reliability: pd.DataFrame
    word_effects: pd.DataFrame
    parts: pd.DataFrame
    article_auc: pd.DataFrame
    article_words: pd.DataFrame
    model: Scorer | None
    terms: Terms

    @property
    def has_signal(self) -> bool:
        return self.model is not None and not self.model.caution

    @property
    def words(self) -> "Wording":
        """The findings as sentences and rounded tables."""
        from adcore.studies.text.headlines.wording import Wording

        return Wording(self)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """What each model's pick gained on the held-out tests."""
        from adcore.studies.text import plots

        return plots.gains(self, ax)
