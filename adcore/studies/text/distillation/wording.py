"""A distillation in words and rounded tables, for a reader who is not a statistician."""

import pandas as pd

from adcore.formats import number, stated
from adcore.studies.text.distillation.checks import NO_EVIDENCE
from adcore.studies.text.distillation.result import DistillationResult
from adcore.studies.text.teaching import ARTICLES, BY_ARTICLE, DISTILLED, PLAIN

CLOSE = 0.01  # in AUC


class Wording:
    def __init__(self, result: DistillationResult) -> None:
        self.result, self.metrics, self.terms = result, result.metrics, result.terms
        self.rows = result.evaluation.set_index("model")
        self.prefix = ARTICLES * (self.terms.compare and self.terms.method == "article")
        teachers = self.rows[self.rows.index.str.startswith(f"{self.prefix}teacher")]
        self.teacher = teachers.loc[teachers["auc"].idxmax()]
        self.best = "best " * (len(teachers) > 1)

    def summary(self) -> str:
        return self._finding() + BY_ARTICLE * (self.terms.method == "article")

    def _finding(self) -> str:
        if self.result.model.caution:
            return f"There is {NO_EVIDENCE}. {self.result.checks[0].message}"
        return f"{self.skill()} {self.distillation()} {self.advice()}"

    def skill(self) -> str:
        metrics = self.metrics
        return (
            f"A student of {number(metrics['megabytes'], 2)} MB gives {metrics['accuracy']:.0%} of "
            f"held-out texts the right one of {len(self.result.model.classes)} labels. Its AUC, "
            f"from 0.5 for guessing to 1 for a perfect ranking, is {metrics['auc']:.3f} "
            f"({stated(self.terms.level)} interval {metrics['auc_lower']:.3f} to "
            f"{metrics['auc_upper']:.3f}), beside {self.teacher['auc']:.3f} for its {self.best}"
            f"teacher of {number(self.teacher['megabytes'], 2)} MB."
        )

    def distillation(self) -> str:
        plain, distilled = (self.rows["auc"][self.prefix + name] for name in (PLAIN, DISTILLED))
        change = f"from {plain:.3f} to {distilled:.3f}"
        if self.metrics["distillation_gain_lower"] > 0:
            text = f"Distillation helped: it took the student {change}."
        elif self.metrics["distillation_gain_upper"] < 0:
            text = f"Distillation hurt: it took the student {change}."
        else:
            text = f"Distillation took the student {change}, which could be chance."
        kept_plain = self.terms.chosen.endswith(PLAIN)
        return text + " The model is the student without teachers." * kept_plain

    def advice(self) -> str:
        if self.metrics["mean_recall"] < 0.8 * self.metrics["accuracy"]:
            return "It misses many texts of the rarer classes, so use its chances, not its labels."
        if self.teacher["auc"] > max(self.metrics["auc_upper"], self.metrics["auc"] + CLOSE):
            return "The teacher is clearly better: add unlabelled texts to close the gap."
        return "Use the student in the teacher's place."

    def evaluation(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "Model": row.model,
                "AUC": f"{row.auc:.3f} ({row.auc_lower:.3f} to {row.auc_upper:.3f})",
                "Accuracy": f"{row.accuracy:.1%}",
                "Mean recall": f"{row.mean_recall:.0%}",
                "Texts a second": f"{float(f'{row.texts_per_second:.1g}'):,.0f}",
                "MB": number(row.megabytes, 2),
            }
            for row in self.result.evaluation.itertuples()
        )
