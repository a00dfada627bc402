"""One look for every figure, and one meaning for each colour.

The colours are Okabe and Ito's and Paul Tol's, which suit colour-blind readers.
"""

import functools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.text import Text

from adcore.formats import shortened

RECOMMENDED = "#0072B2"  # blue
ARTICLE = "#D55E00"  # orange
DECISION = "#009E73"  # green: a threshold, cap, floor or choice
OBSERVED = "#6B7280"  # grey: raw data, and the naive reading of them
TRUTH = "#111111"  # black: what only a simulator knows
LOSS = "#882255"  # wine: what is wasted, worn out or harmful
FAINT = "#C4C9D1"  # pale grey: background
# Ads, brands, teachers and rival methods, which must not be taken for any of the above.
OTHERS = ("#AA4499", "#DDAA33", "#332288", "#66CCEE", "#999933", "#EE99AA")
BY_HAND = OTHERS[0]  # purple: what a lesson builds, beside what adcore gives

METHODS = {
    "recommended": ("Recommended method", RECOMMENDED),
    "article": ("The article's method", ARTICLE),
}

CJK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK KR", "Hiragino Sans", "Apple SD Gothic Neo"),
    *("Yu Gothic", "Malgun Gothic"),
)


@functools.cache
def _settings() -> dict[Any, Any]:
    # Matplotlib complains of each listed font that is not installed.
    installed = set(font_manager.get_font_names())
    return {
        "font.family": ["DejaVu Sans", *(font for font in CJK_FONTS if font in installed)],
        "font.size": 11,
        "text.parse_math": False,  # a column may be called "$5_$9"
        "figure.figsize": (6.8, 4.4),
        "figure.constrained_layout.use": True,
        "axes.prop_cycle": f"cycler(color={[RECOMMENDED, ARTICLE, DECISION, OBSERVED]})",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 12,
        "axes.titleweight": "bold",
        "axes.grid": True,
        "axes.grid.axis": "y",
        "axes.axisbelow": True,
        "grid.color": "#E5E7EB",
        "legend.fontsize": 10,
        "legend.frameon": False,
    }


def use() -> None:
    """Apply the style to every later figure, as a notebook does."""
    mpl.rcParams.update(_settings())


@contextmanager
def axes(ax: Axes | None = None) -> Iterator[Axes]:
    """Draw in the style, on the given axes or new ones, without changing the caller's settings."""
    import matplotlib.pyplot as plt

    if ax is None:
        # This loads the backend. Jupyter's turns on the display of figures as it loads, which the
        # context below would undo.
        plt.draw_if_interactive()
    with mpl.rc_context(_settings()):
        ax = plt.subplots()[1] if ax is None else ax
        before = {text: text.get_text() for text in ax.findobj(Text)}
        yield ax
        # A caller's axes came with labels that read "$5_$9" as a formula.
        for text, wording in before.items():
            if text.get_text() != wording:
                text.set_parse_math(False)


def legend_below(ax: Axes, columns: int = 2) -> None:
    """Put the legend where it can hide no data."""
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.19), ncols=columns, borderaxespad=0)


def date_axis(ax: Axes) -> None:
    """A few short dates along the bottom."""
    locator = AutoDateLocator(minticks=3, maxticks=8)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))


def name_rows(ax: Axes, names: Iterable[object], width: int = 32) -> np.ndarray:
    """Give each name a row, the first on top, and return the rows' positions."""
    labels = [shortened(name, width) for name in names]
    rows = np.arange(len(labels))
    ax.set_yticks(rows, labels, fontsize=10)
    ax.set_ylim(max(len(rows), 1) - 0.4, -0.6)
    ax.grid(False, axis="y")
    ax.grid(True, axis="x")
    return rows
