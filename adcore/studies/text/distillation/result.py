"""The result of a distillation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from adcore.results import Result
from adcore.studies.text.model import Classifier

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from adcore.studies.text.distillation.wording import Wording
    from adcore.studies.text.torch_teacher import Teacher


@dataclass(frozen=True)
class Terms:
    """`chosen` is the row of the evaluation that stands for the model."""

    level: float
    method: str
    compare: bool
    chosen: str


@dataclass(frozen=True, repr=False, eq=False)
class DistillationResult(Result):
    """The tables and metrics are described in docs/distillation.md."""

    evaluation: pd.DataFrame
    roc: pd.DataFrame
    confusion: pd.DataFrame
    sweep: pd.DataFrame
    labels: pd.DataFrame
    lengths: pd.DataFrame
    common_words: pd.DataFrame
    word_effects: pd.DataFrame
    parts: pd.DataFrame
    model: Classifier
    teachers: tuple["Teacher", ...]
    """The recommended method's, as they stand at the end."""
    terms: Terms

    @property
    def words(self) -> "Wording":
        """The findings as sentences and rounded tables."""
        from adcore.studies.text.distillation.wording import Wording

        return Wording(self)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each model's ROC curve on the held-out texts."""
        from adcore.studies.text import plots

        return plots.roc(self, ax)
