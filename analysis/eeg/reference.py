"""From the good channels to the result's: bad ones filled in, and all on one reference."""

import mne
import numpy as np

from heartlock.analysis.eeg.layout import Layout, eeg_info
from heartlock.analysis.eeg.settings import CleaningSettings
from heartlock.arrays import Bools, Floats
from heartlock.errors import HeartlockError

FEWEST_FOR_AVERAGE = 4


def projection(
    layout: Layout, good: Bools, task: str, settings: CleaningSettings, notes: list[str]
) -> tuple[Floats, str]:
    """The matrix from the good channels to the result's, and the name of its reference."""
    on_scalp, ears = good[: len(layout.scalp)], int(good[len(layout.scalp) :].sum())
    if layout.positions is None:
        filled = np.eye(on_scalp.sum())
        notes.append(
            "The channels have no known positions, so there are no maps, and bad channels are "
            "dropped instead of interpolated. Use 10-05 names, or add an electrodes.tsv "
            "and a coordsystem.json."
        )
    else:
        filled = _interpolation(layout.positions, on_scalp)
    if settings.reference == "earlobes" or (settings.reference == "paper" and task == "coins"):
        if ears and ears == len(layout.ears):
            return np.hstack([filled, np.full((len(filled), ears), -1 / ears)]), "earlobes"
        missing = f"The earlobe channels ({', '.join(settings.earlobes)}) are missing or bad"
        if settings.reference == "earlobes":
            raise HeartlockError(f"{missing}. See eeg.cleaning.earlobes and .reference.")
        notes.append(f"{missing}, so they are not the reference.")
    filled = np.pad(filled, ((0, 0), (0, ears)))
    if len(filled) < FEWEST_FOR_AVERAGE:
        return filled, "as recorded"
    return filled - filled.mean(axis=0), "average"


def _interpolation(positions: Floats, good: Bools) -> Floats:
    """The spherical-spline matrix from the good channels to all channels."""
    identity = np.eye(len(good))[:, good]
    if good.all():
        return identity
    info = eeg_info([str(index) for index in range(len(good))], positions, 1.0)
    info["bads"] = [str(index) for index in np.flatnonzero(~good)]
    # Standard positions lie around the origin; measured ones around a centre above the ears.
    centred = np.ptp(np.linalg.norm(positions, axis=1)) < 1e-3
    raw = mne.io.RawArray(identity, info, verbose="error")
    raw.interpolate_bads(origin=(0, 0, 0 if centred else 0.04), verbose="error")
    return np.asarray(raw.get_data())
