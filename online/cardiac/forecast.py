"""When the next R-peak will come."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

ORDER = 5
MOST_BEATS = 128
# Until a person's own intervals say otherwise, the next is mostly like the last.
PRIOR = np.array([0.7, 0.0, 0.0, 0.0, 0.0])
PRIOR_BEATS = 3.0
USUAL_ERROR_S = 0.04


class Forecast(NamedTuple):
    """The next R's time, and the error that such forecasts have lately had."""

    time: float
    error_s: float


def forecast_next_r(beats: Sequence[float]) -> Forecast | None:
    """Forecast from consecutive R times, in seconds. None with fewer than two.

    The intervals follow an autoregression, which catches the swing of breathing. It is refitted
    on the recent beats and shrunk towards a prior, so that it is sound from the first few.
    """
    if len(beats) < 2:
        return None
    rr = np.diff(beats[-MOST_BEATS:])
    usual = float(np.median(rr))
    # An ectopic beat and its pause say nothing of the rhythm that follows.
    swing = np.where(np.abs(rr - usual) < 0.35 * usual, rr - usual, 0.0)
    padded = np.concatenate([np.zeros(ORDER), swing])
    lagged = padded[np.arange(len(rr) + 1)[:, None] + np.arange(ORDER - 1, -1, -1)]
    past, latest = lagged[:-1], lagged[-1]
    ridge = PRIOR_BEATS * float(swing @ swing) / len(rr) + 1e-9
    weights = np.linalg.solve(past.T @ past + ridge * np.eye(ORDER), past.T @ swing + ridge * PRIOR)
    residuals = swing - past @ weights
    variance = (residuals @ residuals + USUAL_ERROR_S**2) / max(1, len(rr) - 2)
    return Forecast(beats[-1] + usual + float(latest @ weights), float(np.sqrt(variance)))
