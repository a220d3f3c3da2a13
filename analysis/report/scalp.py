"""Drawing EEG: maps of the scalp, and all channels over time."""

from collections.abc import Sequence

import mne
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage

from heartlock.analysis.report.style import BLUE, GREY
from heartlock.arrays import Floats

FEWEST_FOR_MAP = 8


def can_map(positions: Floats | None) -> bool:
    return positions is not None and len(positions) >= FEWEST_FOR_MAP


def draw_map(axes: Axes, values: Floats, positions: Floats | None, limit: float) -> AxesImage:
    """The scalp from above with the nose up: red is positive, and blue negative."""
    assert positions is not None
    known = np.isfinite(values)
    image, _ = mne.viz.plot_topomap(
        values[known],
        _flat(positions)[known],
        axes=axes,
        vlim=(-limit, limit),
        cmap="RdBu_r",
        sphere=1.0,
        res=40,
        contours=0,
        sensors=False,
        show=False,
    )
    assert isinstance(image, AxesImage)
    for outline in axes.lines:
        outline.set_linewidth(0.6)
    return image


def draw_maps(
    row: Sequence[Axes], maps: Floats, titles: Sequence[str], positions: Floats | None, unit: str
) -> None:
    """Maps on one colour scale."""
    limit = float(np.nanmax(np.abs(maps))) or 1.0
    for axes, values, title in zip(row, maps, titles, strict=True):
        image = draw_map(axes, values, positions, limit)
        axes.set_title(title, fontsize=8)
    bar = row[-1].figure.colorbar(image, cax=row[-1].inset_axes((1.08, 0.15, 0.06, 0.7)))
    bar.ax.set_title(unit, fontsize=7)
    bar.ax.tick_params(labelsize=7)


def draw_channels(axes: Axes, times: Floats, microvolts: Floats, positions: Floats | None) -> None:
    """Every channel against milliseconds. Colour runs from the back of the head to the front."""
    lines = LineCollection([np.c_[1000 * times, row] for row in microvolts], linewidths=0.6)
    if positions is None:
        lines.set_color(BLUE)
    else:
        lines.set(array=positions[:, 1], cmap="viridis")
    axes.add_collection(lines)
    axes.axvline(0, color=GREY, lw=0.6)
    axes.autoscale_view()
    axes.margins(x=0)


def _flat(positions: Floats) -> Floats:
    """Distance from the centre is the angle from the vertex; the ears' plane is at 1."""
    x, y, z = positions.T
    radius = np.arctan2(np.hypot(x, y), z) / (np.pi / 2)
    radius /= max(1.0, radius.max() / 1.15)
    return np.column_stack([radius * np.sin(np.arctan2(x, y)), radius * np.cos(np.arctan2(x, y))])
