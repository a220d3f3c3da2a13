"""The controlled tests for any paradigm, with the published method beside them."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sized

import mne
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from heartlock.analysis.eeg.heartbeat.checking import checked_recording
from heartlock.analysis.eeg.heartbeat.measures import Measures, fit_model, measure, published_tests
from heartlock.analysis.eeg.heartbeat.pooling import pool
from heartlock.analysis.eeg.heartbeat.recording import (
    Recording,
)
from heartlock.analysis.eeg.heartbeat.settings import HeartbeatSettings
from heartlock.analysis.statistics.group import FEWEST_FOR_T
from heartlock.errors import HeartlockError
from heartlock.online.cardiac.settings import CardiacSettings
from heartlock.progress import progress

HEADLINE_TESTS = ("surprise", "timing", "phase")


def heartbeat_effects(
    recordings: Iterable[tuple[mne.io.BaseRaw, ArrayLike, pd.DataFrame]],
    *,
    systole_s: float = CardiacSettings().systole_s,
    seed: int = 0,
) -> pd.DataFrame:
    """Test whether the first heartbeat after an outcome depends on surprise and on cardiac phase.

    Parameters
    ----------
    recordings
        For each participant: a cleaned Raw, the times of all its R-peaks, and a table of outcomes
        with the columns ``onset``, ``block``, ``absolute_pe`` and ``correct``. Times are in
        seconds from the Raw's first sample. Bad channels, ``BAD_`` spans and outcomes with a
        missing value are left out. A generator keeps one recording in memory at a time.
    systole_s
        How long systole lasts after an R-peak.
    seed
        For the sign flips.

    Returns
    -------
    pandas.DataFrame
        The columns ``test`` (``surprise``, ``timing`` or ``phase``), ``method`` (``controlled``
        or ``published``), ``estimate`` and ``p``. Rely on the controlled rows: the published
        method also fires when only the outcome's own response varies. Controlled estimates are
        in standard deviations of a single trial's noise, per standard deviation of surprise or
        for diastole less systole. The published ones are Az, and diastole less systole as z
        scores. A test that the design cannot support has NaN.
    """
    if not 0 < systole_s < 1:
        raise HeartlockError(f"systole_s is in seconds, between 0 and 1, and not {systole_s}.")
    settings, cohort = HeartbeatSettings(), []
    total = len(recordings) if isinstance(recordings, Sized) else None
    for number, given in enumerate(progress(recordings, "Heartbeat effects", total), start=1):
        try:
            measures = _measured(checked_recording(given, systole_s), settings)
        except HeartlockError as error:
            raise HeartlockError(f"Recording {number}: {error}") from None
        if measures is None:
            fewest = settings.fewest_trials
            message = f"Recording {number} is left out: it has under {fewest} usable outcomes."
            warnings.warn(message, stacklevel=2)
        else:
            cohort.append(measures)
    if len(cohort) < FEWEST_FOR_T:
        raise HeartlockError(
            f"The tests are across participants, and need at least {FEWEST_FOR_T} with "
            f"{settings.fewest_trials} usable outcomes each; there are {len(cohort)}."
        )
    names = Counter(name for one in cohort for name in one.evidence.channels)
    if any(all(names[name] == 1 for name in one.evidence.channels) for one in cohort):
        raise HeartlockError(
            "A recording shares no channel name with any other. Rename them alike."
        )
    methods = {
        "controlled": pool([one.evidence for one in cohort], settings, seed).tests,
        "published": published_tests(cohort),
    }
    return pd.DataFrame(
        {"test": test, "method": method, "estimate": tests[test].mean, "p": tests[test].p}
        for test in HEADLINE_TESTS
        for method, tests in methods.items()
    )


def _measured(recording: Recording, settings: HeartbeatSettings) -> Measures | None:
    # On matrices this small, threads mostly wait for each other.
    with threadpool_limits(1):
        model = fit_model(recording, settings)
        return measure(recording, model, settings) if model else None
