"""The figures of both text studies."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from adcore import style
from adcore.formats import shortened
from adcore.studies.text.teaching import ARTICLES, PLAIN

if TYPE_CHECKING:
    from adcore.studies.text.distillation.result import DistillationResult
    from adcore.studies.text.headlines.result import HeadlinesResult

MOST_BARS = 20


def _colour(model: str, method: str) -> str:
    """Where both methods are shown, the article's models say so in their names."""
    if model.startswith(ARTICLES):
        return style.ARTICLE
    return {"s": style.METHODS[method][1], "t": style.OTHERS[1]}.get(model[0], style.OBSERVED)


def _unprefixed(terms: Any) -> str:
    """The method of the models that have no prefix."""
    return "recommended" if terms.compare else terms.method


@contextmanager
def _panels(columns: int, height: float, title: str) -> Iterator[list[Axes]]:
    with style.axes() as first:
        figure = first.get_figure(root=True)
        assert figure is not None
        figure.clear()
        figure.set_figheight(height)
        figure.suptitle(title, x=0.01, ha="left", fontsize=12, fontweight="bold")
        yield list(figure.subplots(1, columns, squeeze=False)[0])


def gains(result: "HeadlinesResult", ax: Axes | None = None) -> Axes:
    rows, words = result.evaluation, result.words
    with style.axes(ax) as ax:
        for place, row in zip(
            style.name_rows(ax, rows["model"], 40), rows.itertuples(), strict=True
        ):
            colour = _colour(row.model, _unprefixed(result.terms))
            chosen = row.model == result.terms.chosen
            ax.plot([row.ctr_gain_lower, row.ctr_gain_upper], [place] * 2, color=colour)
            ax.plot(row.ctr_gain, place, "o", color=colour, markersize=9 if chosen else 6)
            ax.get_yticklabels()[place].set_fontweight("bold" if chosen else "normal")
        if rows.empty:
            ax.text(0.5, 0.5, "Too little data", ha="center", transform=ax.transAxes)
        ax.axvline(0, color=style.OBSERVED, lw=0.8)
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.set(xlabel=f"CTR of the pick, above its {words.group}'s mean")
        ax.set_title(f"Each model's pick in {words.held_out}")
    return ax


def overfitting(areas: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The article's own measure, in training and on held-out texts."""
    with style.axes(ax) as ax:
        places = style.name_rows(ax, areas["model"], 40)
        ax.hlines(places, areas["held_out_auc"], areas["training_auc"], color=style.FAINT)
        ax.plot(areas["training_auc"], places, "o", color=style.OBSERVED, label="Training texts")
        ax.plot(areas["held_out_auc"], places, "o", color=style.ARTICLE, label="Held-out texts")
        ax.axvline(0.5, color=style.OBSERVED, lw=0.8, ls=":", label="Guessing")
        ax.set(xlabel="AUC for a CTR in the top quarter")
        ax.set_title("The article's models, in and after training")
        style.legend_below(ax, 3)
    return ax


def word_effects(result: "HeadlinesResult", ax: Axes | None = None, most: int = 8) -> Axes:
    effects = result.word_effects
    rows = pd.concat([effects.query("adds > 0").head(most), effects.query("adds < 0").tail(most)])
    with style.axes(ax) as ax:
        colours = np.where(rows["adds"] > 0, style.RECOMMENDED, style.LOSS)
        ax.barh(
            style.name_rows(ax, rows["word"]), np.expm1(rows["adds"].to_numpy(float)), color=colours
        )
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.set(xlabel="Change in predicted CTR, on average where the word occurs")
        ax.set_title("The words that help and hurt most")
    return ax


def roc(result: "DistillationResult", ax: Axes | None = None) -> Axes:
    sizes = result.confusion.groupby("label")["texts"].sum()
    sought = f"“{shortened(sizes.idxmin(), 20)}”" if len(sizes) == 2 else "a class"
    with style.axes(ax) as ax:
        auc = result.evaluation.set_index("model")["auc"]
        curves(result.roc, auc, sought, _unprefixed(result.terms), ax)
        ax.set_title("ROC curves on held-out texts" + ", mean over classes" * (len(sizes) > 2))
    return ax


def curves(
    table: pd.DataFrame,
    auc: pd.Series,
    sought: str,
    method: str = "recommended",
    ax: Axes | None = None,
) -> Axes:
    """Each model's ROC curve for finding what is `sought`."""
    dashes = itertools.cycle(["--", "-.", (0, (5, 1, 1, 1, 1, 1))])
    with style.axes(ax) as ax:
        for model, curve in table.groupby("model", sort=False):
            line: Any = next(dashes) if "teacher" in model else ":" if PLAIN in model else "-"
            rates = curve["false_positive_rate"], curve["true_positive_rate"]
            name = f"{shortened(model, 40)}: {auc[model]:.3f}"
            ax.plot(*rates, linestyle=line, color=_colour(model, method), label=name)
        ax.plot([0, 1], [0, 1], color=style.FAINT, lw=0.8)
        ax.legend(title="AUC", loc="lower right", alignment="left", frameon=True, edgecolor="none")
        ax.set(xlabel=f"Share of other texts taken for {sought}", ylabel=f"Share of {sought} found")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
    return ax


def confusion(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Of the commonest classes, if they are many. The shade is the share of the true class."""
    counts = table.pivot_table("texts", "label", "predicted", aggfunc="sum")
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    kept = counts.sum(axis=1).nlargest(12).sort_index().index
    counts, shares = counts.loc[kept, kept].to_numpy(), shares.loc[kept, kept].to_numpy()
    own_figure, names = ax is None, [shortened(name, 16) for name in kept]
    with style.axes(ax) as ax:
        if own_figure and (figure := ax.get_figure(root=True)):
            figure.set_figheight(min(1.6 + 0.45 * len(kept), 5.5))
        ax.imshow(shares, cmap="Greys", vmin=0, vmax=1.2, aspect="auto")
        for (row, column), texts in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.6 else style.TRUTH
            ax.text(column, row, f"{texts:,}", ha="center", va="center", color=colour)
        slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if len(kept) > 4 else {}
        ax.set_xticks(range(len(kept)), names, **slant)
        ax.set_yticks(range(len(kept)), names)
        ax.grid(False)
        ax.set(xlabel="The student's likeliest class", ylabel="True class")
        ax.set_title("Held-out texts by true and predicted class")
    return ax


def sweep(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    with style.axes(ax) as ax:
        for (ids, rate), rows in table.groupby(["teacher_ids", "learning_rate"]):
            whose = "Own ids" if ids == "own" else "The student's ids"
            ax.plot(
                rows["temperature"],
                rows["auc"],
                "o-" if rate == table["learning_rate"].max() else "s--",
                color=style.OTHERS[2] if ids == "own" else style.ARTICLE,
                label=f"{whose}, rate {rate:g}",
            )
        ax.set(xscale="log", xlabel="Temperature", ylabel="Held-out AUC")
        ax.set_xticks(heats := table["temperature"].unique(), [f"{heat:g}" for heat in heats])
        ax.set_title("The article's student, by temperature and learning rate")
        style.legend_below(ax)
    return ax


def labels(table: pd.DataFrame) -> Axes:
    """Rows by label and, where they are known, clicks and CTR."""
    rows = table.nlargest(MOST_BARS, "rows")
    shown = {"rows": "Rows", "clicks": "Clicks", "ctr": "CTR"}
    shown = {column: name for column, name in shown.items() if column in rows}
    with _panels(len(shown), 1.5 + 0.25 * len(rows), "The texts of each label") as panels:
        for ax, (column, name) in zip(panels, shown.items(), strict=True):
            colours = np.where(rows["used"], style.OBSERVED, style.FAINT)
            ax.barh(style.name_rows(ax, rows["label"]), rows[column], color=colours)
            ax.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], prune="lower"))
            ax.xaxis.set_major_formatter(PercentFormatter(1) if column == "ctr" else "{x:,.0f}")
            ax.tick_params(labelleft=ax is panels[0])
            ax.set(xlabel=name)
    return panels[0]


def lengths(table: pd.DataFrame) -> Axes:
    with _panels(2, 2.8, "The lengths of the texts") as panels:
        for ax, unit in zip(panels, ("characters", "words"), strict=True):
            low, high = table[unit].agg(["min", "max"])
            step = (high - low) // 30 + 1
            edges = np.arange(low - 0.5, high + step, step).tolist()
            ax.hist(table[unit], edges, weights=table["texts"], color=style.OBSERVED)
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            mean = np.average(table[unit], weights=table["texts"])
            ax.set(xlabel=f"{unit.capitalize()} (mean {mean:.0f})", ylabel="Texts")
    return panels[0]


def common_words(table: pd.DataFrame, most: int = 12) -> Axes:
    """The commonest words of each group of texts, side by side."""
    groups = list(table.groupby("group", sort=False))
    with _panels(max(len(groups), 1), 4.0, "The commonest words") as panels:
        for ax, (group, rows) in zip(panels, groups, strict=False):
            places = style.name_rows(ax, rows["word"][:most], 16)
            ax.barh(places, rows["texts"][:most], color=style.OBSERVED)
            ax.set(xlabel="Texts with the word")
            ax.set_title(group.capitalize(), fontsize=11, fontweight="normal")
    return panels[0]
