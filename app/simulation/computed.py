"""An MNE Raw whose samples come from a function, a stretch at a time."""

from collections.abc import Callable
from typing import Any

import mne
import numpy as np
from numpy.typing import NDArray

Reader = Callable[[int, int], NDArray[np.floating[Any]]]
_VALUES_AT_ONCE = 2**20


class ComputedRaw(mne.io.BaseRaw):  # type: ignore[misc]
    """``read(start, stop)`` gives channels by samples, in MNE's units, whenever they are wanted."""

    def __init__(self, info: mne.Info, n_times: int, read: Reader) -> None:
        extras = {"read": read, "step": max(1, _VALUES_AT_ONCE // info["nchan"])}
        super().__init__(info, last_samps=[n_times - 1], raw_extras=[extras], verbose=False)

    # This is the method that MNE has each of its readers supply.
    def _read_segment_file(
        self, data: Any, idx: Any, fi: int, start: int, stop: int, cals: Any, mult: Any
    ) -> None:
        read, step = self._raw_extras[fi]["read"], self._raw_extras[fi]["step"]
        for low in range(start, stop, step):
            high = min(low + step, stop)
            block = read(low, high)[idx]
            data[:, low - start : high - start] = block if mult is None else mult @ block
