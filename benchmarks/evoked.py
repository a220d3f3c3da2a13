"""Planted effects, from simulated raw BIDS through the fitted models to the group's tests.

python benchmarks/evoked.py [PARTICIPANTS]
"""

import sys
import tempfile
from pathlib import Path

import heartlock
from heartlock.analysis.eeg.evoked import evoked_responses
from heartlock.analysis.eeg.group import Group
from heartlock.analysis.eeg.settings import EegSettings
from heartlock.analysis.steps.group import evoked
from heartlock.simulation.cohort import simulate_cohort
from heartlock.simulation.effects import Effects
from heartlock.simulation.head import CAP

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.planted import recovered, significant

COHORTS = (
    ("coins", 600, "planted", Effects()),
    ("coins", 240, "null", Effects.null()),
    ("weather", 180, "planted", Effects()),
    ("weather", 120, "null", Effects.null()),
)


def main(participants=32):
    for seed, (task, trials, kind, effects) in enumerate(COHORTS):
        with tempfile.TemporaryDirectory() as name:
            bids, channels = Path(name), [*CAP[:26], "POz", "A1", "A2"]
            simulate_cohort(
                *(bids, task, participants),
                effects=effects,
                trials=trials,
                channels=channels,
                seed=seed,
                sfreq=100,
                jobs=1,
            )
            responses = []
            for number in range(1, participants + 1):
                cleaned = heartlock.read_cleaned(bids, f"{number:02d}")
                reference = "earlobes" if task == "coins" else "average"
                accuracy = cleaned.outcomes["correct"].mean()
                responses.append(evoked_responses(cleaned, EegSettings(), reference, accuracy))
            print(f"\n{task}, {kind}: {participants} participants, {trials} trials")
            if kind == "planted":
                print(recovered(Group(responses), task, bids).round(2).to_string())
            found = significant(evoked(responses, task, EegSettings()))
            print("Significant after correction:", *(found or ["nothing"]), sep="\n  ", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
