"""How much of the eyes and the heart cleaning removes, and how much of the brain it keeps.

    python benchmarks/artefacts.py [FILE]

HEARTLOCK_REFERENCE_DATA names the folder that holds ecg/mitdb. With FILE, a real recording that
has an EOG channel, only its blinks are scored.
"""

import os
import sys
from pathlib import Path

import mne
import numpy as np
import pandas as pd

from heartlock.analysis.eeg.settings import CleaningSettings
from heartlock.simulation.effects import Effects
from heartlock.simulation.recorded_heart import RealEcg

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.cleaning_score import cleaned, joined, score, simulate
from support.ecg_records import read_leads

SECONDS = 600
# The records in sinus rhythm with few ectopic beats, like a study's participants.
RECORDS = ("101", "112", "115", "122", "205", "209", "220", "230")


def scores(ecgs, strength=1, **settings):
    rows = [
        score(
            simulate(SECONDS, seed, sfreq=125, ecg=ecg, effects=Effects(cardiac=strength)),
            settings=CleaningSettings(**settings),
        )
        for seed, ecg in enumerate(ecgs)
    ]
    return (100 * pd.DataFrame(rows)).agg(["mean", "min"]).round(1).to_string()


def real_blinks(file):
    raw = mne.io.read_raw(file, verbose="error").pick(["eeg", "eog"])
    recording = joined(raw)
    before, eog = recording.data[: len(recording.layout.scalp)], recording.data[-1]
    # The EOG is the judge, so cleaning does not see it.
    result, cleaning = cleaned(raw.pick("eeg"), np.array([]))
    left, whole = (
        np.sum((eeg @ eog) ** 2) for eeg in (1e6 * result.get_data(), before - before.mean(axis=0))
    )
    components = cleaning.removal.components
    print(f"Bad channels: {cleaning.bad_channels}")
    print(f"Components removed: {list(components['label'][components['removed']])}")
    print(f"Variance that follows the EOG: {1 - left / whole:.1%} removed (target: 90%)")


def main():
    folder = Path(os.environ["HEARTLOCK_REFERENCE_DATA"], "ecg", "mitdb")
    records = [read_leads(str(folder / record)) for record in RECORDS]
    real = [RealEcg(leads[0, : round(SECONDS * sfreq)], sfreq) for leads, sfreq in records]
    print("Percent of artefact variance removed, and of response amplitude kept (targets: 90)")
    for title, ecgs, options in (
        ("Real ECG", real, {}),
        ("The field four times as strong", real[:3], {"strength": 4}),
        (
            "The same, always removing cardiac components",
            real[:3],
            {"strength": 4, "heart_components": "always"},
        ),
        ("Synthetic heart, whose T wave points away from the lead", [None] * 3, {}),
    ):
        print(f"\n{title}, {len(ecgs)} people\n{scores(ecgs, **options)}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        real_blinks(sys.argv[1])
    else:
        main()
