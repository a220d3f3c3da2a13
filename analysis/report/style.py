"""The look that all figures share."""

from typing import Any

from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct under the common forms of colour blindness.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
SKY = "#56B4E9"
PURPLE = "#CC79A7"
GREY = "#7F7F7F"
SYSTOLE, DIASTOLE = VERMILION, BLUE


def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (3.2, 2.6), **options: Any
) -> tuple[Figure, Any]:
    """A figure, with no pyplot state, and its grid of axes. ``size`` is one panel's, in inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    for panel in figure.axes:
        for side in {"top", "right"} & set(panel.spines):
            panel.spines[side].set_visible(False)
    return figure, axes
